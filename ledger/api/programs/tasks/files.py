"""Files of tasks and of answers: finding them on disk or in a ledger, and importing them."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from ledger.api.programs import pqid
from ledger.api.sources import open_source
from ledger.api.workspace import Workspace
from ledger.disk import documents
from ledger.disk.files import existing
from ledger.errors import UsageError
from ledger.formats.programs import steps
from ledger.formats.programs.tasks import benchmark as benchmarks
from ledger.formats.programs.tasks import judged
from ledger.formats.programs.tasks.benchmark import Benchmark
from ledger.output.text import count
from ledger.records import Step
from ledger.release import location
from ledger.release.location import PathLike
from ledger.results import Outcome
from ledger.runtime.executor import Executor
from verifier.engine.paths import is_loose


@dataclass(frozen=True)
class Opened:
    benchmark: Benchmark
    name: str
    data: bytes

    @property
    def step(self) -> Step:
        return Step(judged.IMPORT, {judged.TASKS: self.data}, notes={"file": self.name})


def find(
    named: PathLike | None, release_dir: PathLike | None, ledger: PathLike | None
) -> Opened | None:
    """Open the file or the imported benchmark that is named.

    If none is named, take the one that was imported last, unless there is a release to use.
    """
    if named and (Path(named).exists() or not str(named).startswith("tasks-")):
        if release_dir:
            raise UsageError("give either --benchmark FILE or --release-dir, not both")
        if (path := existing(named)).is_dir():
            raise UsageError(f"{path} is a folder: name a release with --release-dir")
        data = documents.read_bytes(path)
        return Opened(benchmarks.parse(data, str(path)), path.name, data)
    has_log = _has_log(release_dir, ledger) and not pqid.checkout_at(release_dir, ledger)
    if has_log:
        with open_source(release_dir, ledger) as source:
            wanted = [] if not named and pqid.standing(source, steps.TABULATE) else [judged.IMPORT]
            for record in reversed([r for step in wanted for r in pqid.standing(source, step)]):
                if next(iter(judged.results(record)), "").startswith(str(named or "tasks-")):
                    data, name = source.read(record.outputs[judged.TASKS]), record.notes.get("file")
                    return Opened(benchmarks.parse(data, record.label), str(name), data)
    if named:
        raise UsageError(f"{named} is neither a file nor the id of an imported benchmark")
    return None


def store(paths: Sequence[Path], workspace: Workspace, _: Executor) -> Outcome:
    """Store files of tasks, and files of answers to the last of them or to an imported one."""
    contents = {path: documents.read_bytes(path) for path in paths}
    opened = [
        Opened(benchmarks.parse(data, str(path)), path.name, contents.pop(path))
        for path, data in list(contents.items())
        if benchmarks.holds_tasks(data, str(path))
    ]
    latest = opened[-1] if opened else find(None, None, workspace.folder)
    if not latest:
        raise UsageError(f"{paths[0]} holds answers: import their file of tasks with them")
    planned = [each.step for each in opened]
    said = [
        f"Stored {each.benchmark.id} ({each.name}): {count(len(each.benchmark.tasks), 'task')} "
        f"with {'unit tests' if each.benchmark.has_tests else 'reference circuits'}."
        for each in opened
    ]
    for path, data in contents.items():
        given = benchmarks.parse_answers(data, latest.benchmark, str(path)).given
        planned.append(Step(judged.SUPPLY, {judged.RESPONSES: data}, notes={"file": path.name}))
        said.append(f"Stored {count(len(given), 'answer')} from {path.name}.")
    records = workspace.append(planned)
    said.append("Nothing was run: ledger replay --responses FILE judges a model's answers.")
    facts = {"id": latest.benchmark.id, "tasks": len(latest.benchmark.tasks)}
    return Outcome(said, facts | {"record": records[0].index, "files": len(paths)})


def _has_log(release_dir: PathLike | None, ledger: PathLike | None) -> bool:
    if release_dir:
        return not is_loose(existing(release_dir))
    return location.is_ledger(location.find(ledger))
