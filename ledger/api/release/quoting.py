"""Finds the files that a suite's numbers and figures are read from, and which of them are stale."""

import os
import posixpath
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from ledger import sql
from ledger.api.record.retracting import refuse_retracted
from ledger.api.registry import kinds
from ledger.api.workspace import Workspace
from ledger.disk import files, names
from ledger.errors import LedgerError, UsageError
from ledger.output.text import listing
from ledger.records import Record
from ledger.release import location, snapshots
from ledger.release.numbers import Frozen, agree
from ledger.release.snapshots import Earlier, Figure, Snapshot
from ledger.release.suites import Suite
from verifier.engine.staleness import Timeline


@dataclass(frozen=True)
class File:
    path: str
    digest: str


@dataclass(frozen=True)
class Quoted:
    """The files of a suite's tables and figures, by the name of each."""

    tables: Mapping[str, File]
    figures: Mapping[str, File]

    @property
    def files(self) -> list[File]:
        return list(dict.fromkeys([*self.tables.values(), *self.figures.values()]))


def find(suite: Suite, workspace: Workspace, timeline: Timeline) -> Quoted:
    """Find each table and figure in the ledger, with the bytes that it has beside the suite."""
    tables = {
        table["name"]: _file(table["file"], f"table {table['name']}", suite, workspace, timeline)
        for table in suite.tables
    }
    figures = {
        figure.name: _file(figure.file, f"figure {figure.name}", suite, workspace, timeline)
        for figure in suite.figures
    }
    return Quoted(tables, figures)


def figures(suite: Suite, quoted: Quoted) -> tuple[Figure, ...]:
    return tuple(Figure(**vars(f), sha256=quoted.figures[f.name].digest) for f in suite.figures)


def stale(suite: Suite, quoted: Quoted, workspace: Workspace, timeline: Timeline) -> dict[str, str]:
    """Name the numbers and figures that rest on something superseded or changed, and on what."""
    changed: dict[int, str] = {}
    for kind in kinds().values() if quoted.files else ():
        changed |= kind.outdated(suite, workspace)

    def fault(file: File) -> str:
        if superseded := timeline.stale_under(file.path, file.digest):
            return str(superseded[0])
        steps = timeline.with_ancestors(timeline.makers(file.path, file.digest))
        due = (f"{r.label}, and since then {changed[r.index]}" for r in steps if r.index in changed)
        return next(due, "")

    faults = {file: fault(file) for file in quoted.files}
    sources = [
        (number.name, quoted.tables[table])
        for number in suite.numbers
        for table in sql.mentioned(number.sql, quoted.tables)
    ]
    return {name: faults[f] for name, f in [*sources, *quoted.figures.items()] if faults[f]}


def refusal(
    faults: Mapping[str, str], suite: Suite, quoted: Quoted, timeline: Timeline
) -> LedgerError:
    """Give the error for what `stale` found, with the way to bring it up to date."""
    first, *others = faults
    also = f" Also stale: {listing(others, limit=3)}." if others else ""
    remedy = f"Bring the steps up to date with ledger status --rerun {suite.path}"
    for file in quoted.files:
        if file.path not in timeline.writers and timeline.stale_under(file.path, file.digest):
            remedy = f"Make {file.path} the current version again with ledger add"
    return LedgerError(
        f"{first} is stale: it rests on {faults[first]}.{also} {remedy}, or sign a reason that "
        "reviewers will see with --allow-stale REASON"
    )


def earlier(
    freezes: Sequence[Record],
    values: Mapping[str, object],
    shown: Sequence[Figure],
    workspace: Workspace,
) -> tuple[Earlier, ...]:
    """Say for each earlier freeze which of these numbers and figures it gave otherwise, and how.

    With that, a reader who has only this snapshot can tell a stale number from a mistyped one.
    """
    found, digests = [], {figure.name: figure.sha256 for figure in shown}
    for record in freezes:
        snapshot = Snapshot.parse(workspace.read(record.outputs[snapshots.DESCRIPTION]))
        frozen = Frozen.parse(workspace.read(record.outputs[snapshots.NUMBERS])).values
        moved = {n: v for n, v in frozen.items() if n in values and not agree(v, values[n], 0)}
        redrawn = {
            f.name: f.sha256 for f in snapshot.figures if digests.get(f.name, f.sha256) != f.sha256
        }
        found.append(Earlier(record.index, snapshot.release, moved, redrawn))
    return tuple(found)


def _file(name: str, what: str, suite: Suite, workspace: Workspace, timeline: Timeline) -> File:
    beside, what = suite.path.parent / name, f"{suite.path}, {what}"
    way = os.path.relpath(
        beside.parent.resolve() / beside.name, location.top_folder(workspace.folder)
    )
    path = names.normalise(Path(way).as_posix())
    if beside.is_dir():
        raise UsageError(f"{what}: {name} is a folder: name a file in it")
    if beside.is_file():
        digest = files.hash_file(beside)[0]
    elif path in timeline.latest and (latest := timeline.latest[path].digest):
        digest = latest
    elif _is_output(name, suite):
        raise UsageError(f"{what}: {name} has not been made yet: run ledger run {suite.path}")
    else:
        digest = workspace.resolve(name).digest
    if timeline.givers(path, digest):
        return File(path, digest)
    refuse_retracted(workspace, {name: digest})
    if writer := timeline.writers.get(path):
        raise UsageError(
            f"{what}: {name} is not recorded as it now is, and differs from what record "
            f"{writer.index} wrote. Make the change in that step, and record the step again: "
            f"ledger status --rerun {suite.path}"
        )
    if timeline.lineage.made_by(digest):
        return File(timeline.path_with(digest), digest)
    remedy = f"run ledger run {suite.path}" if _is_output(name, suite) else "ledger add it"
    raise UsageError(f"{what}: {name} is not recorded as it now is: {remedy}")


def _is_output(name: str, suite: Suite) -> bool:
    stated = [step.get(key, []) for step in suite.steps for key in ("outputs", "not_compared")]
    outputs = [path for paths in stated for path in ([paths] if isinstance(paths, str) else paths)]
    return any(Path(name).is_relative_to(posixpath.normpath(output)) for output in outputs)
