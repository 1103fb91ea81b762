"""What a freeze publishes, and what it withholds."""

import fnmatch
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TypedDict

from ledger import records, sql
from ledger.api.registry import kinds
from ledger.api.release import quoting
from ledger.api.release.quoting import Quoted
from ledger.api.workspace import Workspace
from ledger.disk import names
from ledger.errors import LedgerError, UsageError, failing_closed
from ledger.footprints import path_of
from ledger.records import Record
from ledger.release import statements
from ledger.release.snapshots import Snapshot
from ledger.release.suites import Suite
from ledger.sql import tabular
from ledger.store import rows
from ledger.store.lineage import Lineage, unsupported
from verifier.engine.staleness import Timeline


class Omitted(TypedDict):
    """A working file that stands in the log, and whose bytes the snapshot does not hold."""

    name: str
    sha256: str
    record: int
    superseded: bool


@dataclass(frozen=True)
class Request:
    suite: Suite | None
    quoted: Quoted
    select: Sequence[str]
    exclude: Sequence[str]
    everything: bool


@dataclass(frozen=True)
class Selection:
    records: Sequence[Record]
    single: Sequence[str]
    withheld: Sequence[str]
    left_out: Sequence[Record]
    """None of the files of these unretracted steps is needed."""
    omitted: Sequence[Omitted]
    narrowed: bool
    """Only the suite's numbers and figures decided what is published."""


class Published(TypedDict):
    name: str
    sha256: str
    bytes: int
    withheld: bool


def choose(workspace: Workspace, timeline: Timeline, request: Request) -> Selection:
    """Choose what the suite and `select` name, or else all that stands, with what it rests on."""
    lineage, suite, quoted = timeline.lineage, request.suite, request.quoted.files
    standing = [record for record in lineage.live if records.is_work(record)]
    named = [d for kind in kinds().values() for d in kind.select(suite, workspace)] if suite else []
    digests, roots = [*(file.digest for file in quoted), *named], list[Record]()
    makers = [maker for file in quoted for maker in timeline.makers(file.path, file.digest)]
    makers += [maker for digest in named for maker in lineage.made_by(digest)]
    unnamed, narrowed = not (named or request.select), False
    if suite and unnamed and not request.everything:
        if _reads_results(suite):
            roots += [record for record in standing if record.index not in timeline.footprints]
        narrowed = bool(roots or quoted)
    if request.everything or (unnamed and not narrowed):
        whole_records, files = _current(standing, timeline)
        roots += whole_records
        digests += [digest for _, digest in files]
        makers += [record for record, _ in files]
    for target in map(workspace.resolve, request.select):
        if target.record not in standing:
            raise UsageError(f"{target.label} is retracted, or is no result or file")
        if target.is_record:
            roots.append(target.record)
            continue
        digests.append(target.digest)
        for name in (n for n, digest in target.record.outputs.items() if digest == target.digest):
            if target.record.index in timeline.footprints:
                makers += timeline.makers(path_of(target.record, name), target.digest)
            else:
                makers += lineage.suppliers(name, target.digest)
    needed = timeline.with_ancestors([*roots, *makers])
    if faults := unsupported(needed):
        index, lacking = next(iter(faults.items()))
        raise LedgerError(
            f"{lineage.history[index].label} rests on {lacking[0][:12]}, which was retracted: "
            "retract it too, or run the step again"
        )
    # Files that were merely added beside a needed one, such as a manuscript, stay private.
    whole = {record.index for record in roots}
    chosen = [r for r in needed if r.index in whole or r.step != records.ADD]
    if not needed:
        raise UsageError("there is nothing to freeze: run or add something first")
    outputs = {digest for record in chosen for digest in record.outputs.values()}
    # A step may write the very bytes that it read. The file must still be published as added.
    partial = [r for r in needed if r.step == records.ADD and r.index not in whole]
    added = {digest for record in partial for digest in record.outputs.values()}
    wanted = {*digests, *(digest for record in chosen for digest in record.inputs.values())}
    single = {digest for digest in wanted if digest in added or digest not in outputs}
    withheld = _withheld(workspace, needed, outputs | single, request.exclude)
    indexes = {record.index for record in needed}
    left_out = [record for record in standing if record.index not in indexes]
    omitted = _omitted(timeline, outputs | single)
    return Selection(chosen, sorted(single), withheld, left_out, omitted, narrowed)


def tables(suite: Suite, workspace: Workspace, quoted: Quoted | None = None) -> list[tabular.Table]:
    """Give a suite's tables, whose files are looked for unless `quoted` has them already."""
    if not quoted:
        timeline = Timeline(Lineage(list(workspace.source.log.records())), kinds())
        quoted = quoting.find(replace(suite, figures=()), workspace, timeline)
    found = []
    for table in suite.tables:
        digest, what = quoted.tables[table["name"]].digest, f"{suite.path}, table {table['name']}"
        found.append(statements.table(table, digest, workspace.log.objects.path, what))
    return found


def _reads_results(suite: Suite) -> bool:
    """Tell whether a number is read from a table of some kind's results, and not from a file."""
    own = {table["name"].lower() for table in suite.tables}
    built_in = rows.layout(kinds()).keys() - own
    return any(sql.mentioned(number.sql, built_in) for number in suite.numbers)


def _current(
    standing: Sequence[Record], timeline: Timeline
) -> tuple[list[Record], list[tuple[Record, str]]]:
    """Leave out the superseded steps, and the replaced files that were added only for those.

    Return the records that remain whole, and the remaining files of the other adds.
    """
    spent = {
        (stale.path, stale.digest)
        for index in timeline.superseded
        for stale in timeline.stale_inputs(timeline.lineage.history[index])
    }
    whole, files = [], []
    for record in standing:
        added = timeline.files(record).items() if spent and record.step == records.ADD else ()
        if not spent.isdisjoint(added):
            files += [(record, digest) for path, digest in added if (path, digest) not in spent]
        elif record.index not in timeline.superseded:
            whole.append(record)
    return whole, files


def _omitted(timeline: Timeline, public: set[str]) -> list[Omitted]:
    history, found = timeline.lineage.history, dict[tuple[str, str], Omitted]()
    for index in timeline.footprints:
        for path, digest in timeline.files(history[index]).items():
            if digest not in public:
                old = index in timeline.superseded or bool(timeline.replaced(path, digest))
                found[path, digest] = Omitted(
                    name=path, sha256=digest, record=index, superseded=old
                )
    return list(found.values())


def published(snapshot: Snapshot, history: Sequence[Record]) -> list[Published]:
    sizes, withheld = snapshot.in_scope(history), set(snapshot.withheld)
    named = {d: name for record in history for name, d in record.outputs.items() if d in sizes}
    return [
        {"name": name, "sha256": digest, "bytes": sizes[digest], "withheld": digest in withheld}
        for digest, name in named.items()
    ]


def cautions(chosen: Selection, workspace: Workspace) -> list[str]:
    reasons: dict[str, str] = {}
    for record in chosen.records:
        if kind := kinds().get(record.kind):
            with failing_closed():
                reasons |= kind.cautions(record, workspace.read)
    named = {d: name for record in chosen.records for name, d in record.outputs.items()}
    grouped: dict[str, list[str]] = {}
    for digest in sorted(reasons.keys() - set(chosen.withheld)):
        grouped.setdefault(reasons[digest], []).append(named.get(digest, digest[:12]))
    return [
        f"{first_few(found)}: {reason}. To withhold it, use --exclude."
        for reason, found in grouped.items()
    ]


def first_few(found: Sequence[str]) -> str:
    return ", ".join(found[:3]) + (f" and {len(found) - 3} more" if len(found) > 3 else "")


def _withheld(
    workspace: Workspace, needed: Sequence[Record], public: set[str], exclude: Sequence[str]
) -> list[str]:
    withheld: set[str] = set()
    for pattern in exclude:
        glob = names.normalise(pattern).removeprefix("./").rstrip("/")
        matched = {
            digest
            for record in needed
            for name, digest in record.outputs.items()
            if name == glob or fnmatch.fnmatchcase(name, glob) or name.startswith(f"{glob}/")
        }
        if not matched:  # A mistyped pattern must not quietly publish what it was meant to hide.
            target = workspace.resolve(pattern)
            matched = set(target.record.outputs.values()) if target.is_record else {target.digest}
        withheld |= matched & public
    return sorted(withheld)
