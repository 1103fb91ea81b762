"""Times `ledger replay` on all of PQID-Bench, beside the same cells in one confined process.

python benchmarks/replay.py RELEASE_DIR [MANIFEST]
"""

import ctypes
import json
import os
import resource
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from timing import LEDGER, Timing, once, print_table

from ledger.formats.programs.program import Program
from ledger.formats.programs.release import Release
from producers.programs import evaluator
from verifier.programs import circuits
from verifier.programs.scoring import reference_programs

_SET_CHILD_SUBREAPER = 36

# Programs can touch each other here, and one endless loop would lose them all.
_ONE_PROCESS = """
import json, sys
from inside import contract
answers, sys.stdout = sys.stdout, sys.stderr
for line in sys.stdin:
    described = next(contract.lines(contract.answer_names(), *json.loads(line)))
    print(json.dumps(described), file=answers)
"""


def in_one_process(release: Release) -> int:
    """The number of cells with the target's signature."""
    panels = {model: release.responses(model) for model in release.panels}
    answers = [response for panel in panels.values() for response in panel.values()]
    references = [p for tried in reference_programs(release, panels).values() for p in tried]
    requests = [program.request for program in [Program(a.code) for a in answers] + references]
    line = evaluator.command("bubblewrap", evaluator.Confinement(), "-c", _ONE_PROCESS)
    ran = subprocess.run(line, input=b"".join(requests), capture_output=True, env={}, check=True)
    endings = map(circuits.read, ran.stdout.splitlines())
    return sum(
        circuits.judge("", answer, ending, release.prompts[answer.prompt_id].target, None).signature
        for answer, ending in zip(answers, endings, strict=False)
    )


def with_sandboxes(command: Sequence[str | Path], folder: Path) -> Timing:
    """Time a command. Its sandboxes end as orphans, so adopt them to count their processor time."""
    ctypes.CDLL(None).prctl(_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    timing = once(command, folder)
    with suppress(ChildProcessError):
        while True:
            os.wait()
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return replace(timing, cpu=after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime)


def main(release: Path, manifest: Path) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch, "work")
        folder.mkdir()
        script = [sys.executable, Path(__file__).resolve()]
        peer = with_sandboxes([*script, "--peer", release, manifest], folder)
        where = ["--release-dir", release, "--manifest", manifest, "--output-dir", "out"]
        how = ["--jobs", "2", "--format", "json", "--acknowledge-code-execution"]
        ours = with_sandboxes([*LEDGER, "replay", *where, *how], folder)
    if json.loads(ours.output)["signature_count"] != int(peer.output):
        sys.exit("the two evaluations disagree")

    def beside(seconds: float, unisolated: float) -> tuple[str, str]:
        return f"{seconds:.1f} s", f"{seconds / unisolated:.1f}"

    rows = [
        [label, *beside(t.cpu, peer.cpu), *beside(t.wall, peer.wall)]
        for label, t in (("One process, no isolation", peer), ("`ledger replay --jobs 2`", ours))
    ]
    print_table(rows, ["Evaluation", "Processor", "Ratio", "Elapsed", "Ratio"])


if __name__ == "__main__":
    if len(sys.argv) < 2:
        sys.exit(__doc__)
    if sys.argv[1] == "--peer":
        print(in_one_process(Release.of_folder(*map(Path, sys.argv[2:]))))
    else:
        top, *other = (Path(argument).resolve() for argument in sys.argv[1:])
        main(top, other[0] if other else top / "ARTIFACT_MANIFEST.tsv")
