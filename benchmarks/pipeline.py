"""Times `ledger status` and a run with nothing to do, beside DVC on the same 200 steps.

The pipeline is 20 chains of 10 shell commands. Each chain starts from a small file of its own, and
its first command also reads one shared file of 64 MiB. The folder is a git repository. DVC's lock
file is written by `dvc commit`, from the outputs that `ledger run` made.
Set DVC to the path of a dvc program to use that one.
"""

import json
import os
import random
import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from timing import LEDGER, median, once, peer, print_table

CHAINS, LENGTH = 20, 10
LARGE_MEBIBYTES = 64


def steps() -> Iterator[tuple[str, list[str], str]]:
    """Yield the command, the inputs and the output of each step."""
    for chain in range(CHAINS):
        inputs = [f"raw-{chain}.txt", "large.bin"]
        for place in range(LENGTH):
            output = f"out-{chain}-{place}.txt"
            yield f"cksum {' '.join(inputs)} > {output}", inputs, output
            inputs = [output]


def lay_out(folder: Path) -> None:
    folder.mkdir()
    with (folder / "large.bin").open("wb") as file:
        for seed in range(LARGE_MEBIBYTES):
            file.write(random.Random(seed).randbytes(2**20))
    for chain in range(CHAINS):
        (folder / f"raw-{chain}.txt").write_text(f"{chain}\n")
    suite, stages = "", {}
    for command, inputs, output in steps():
        suite += f"[[step]]\ncommand = {command!r}\ninputs = {inputs}\noutputs = [{output!r}]\n"
        stages[output.removesuffix(".txt")] = {"cmd": command, "deps": inputs, "outs": [output]}
    (folder / "paper.toml").write_text(suite)
    (folder / "dvc.yaml").write_text(json.dumps({"stages": stages}, indent=1))


def main() -> None:
    dvc = os.environ.get("DVC") or peer("dvc", "dvc")
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch, "study")
        quiet = {"DVC_NO_ANALYTICS": "1", "DVC_SITE_CACHE_DIR": f"{scratch}/dvc-cache"}
        lay_out(folder)
        first = once([*LEDGER, "run", "paper.toml"], folder)
        once(["git", "init", "-q"], folder)
        for setup in ("init", "config core.check_update false", "commit --force"):
            once([dvc, *setup.split()], folder, quiet)
        rows = []
        for name, ours, theirs in (
            ("status", ["status"], ["status"]),
            ("run with nothing to do", ["run", "paper.toml"], ["repro"]),
        ):
            own = median(partial(once, [*LEDGER, *ours], folder))
            other = median(partial(once, [dvc, *theirs], folder, quiet))
            if "up to date" not in own.output or "up to date" not in other.output:
                raise SystemExit(f"a pipeline was not up to date:\n{own.output}\n{other.output}")
            ratios = f"{other.wall / own.wall:.1f}× ({other.cpu / own.cpu:.1f}× CPU)"
            rows.append([name, own, other, ratios])
        version = once([dvc, "--version"], folder, quiet).output.strip()
    print_table(rows, [f"{CHAINS * LENGTH} steps", "ledger", f"DVC {version}", "Ratio"])
    print(f"\nThe first ledger run took {first}.")


if __name__ == "__main__":
    main()
