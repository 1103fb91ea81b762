"""Gives each frozen number the weakest standing of the rows and files that it reads.

The files that a query reads are known. To learn whether weaker rows matter to it, the query runs
again without them, the weakest first, and the values are compared.
"""

from collections import defaultdict
from collections.abc import Callable, Collection, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

from ledger.checks import Standing, contained
from ledger.errors import LedgerError
from ledger.output.text import count
from ledger.records import Record
from ledger.release import numbers
from ledger.store import rows
from verifier.engine.links import Link, weakest
from verifier.engine.standing import Standings

Outcomes = Mapping[str, numbers.Computed | LedgerError]
Recompute = Callable[[Collection[str], Collection[int]], Outcomes]
"""Computes the named numbers without the rows of the records that have these indexes."""


@dataclass(frozen=True)
class Reading:
    """What one query reads: the files and the records behind its tables, and the log's tables."""

    files: Mapping[str, str]
    rows: Mapping[str, Sequence[Record]]
    history: Sequence[str]
    counts_verdicts: bool = False

    @property
    def records(self) -> list[Record]:
        return list({r.index: r for found in self.rows.values() for r in found}.values())


def reading(
    query: str,
    tables: Collection[str],
    frozen: numbers.Frozen,
    evidence: numbers.Evidence,
    standings: Standings,
) -> Reading:
    """Find what lies behind a query's tables. An author's table hides a built-in one."""
    files = {table.name: table.sha256 for table in frozen.tables if table.name.lower() in tables}
    built_in = set(tables) - {name.lower() for name in files}

    def has_rows(record: Record, table: str) -> bool:
        if table == rows.RESULTS:
            profile = standings.profiles.get(record.index)
            return bool(profile.results) if profile else record.kind != "ledger"
        kind = evidence.kinds.get(record.kind)
        return kind is not None and table in kind.tables_of(record.step)

    selected = [evidence.history[index] for index in sorted(evidence.selected)]
    behind = {
        table: [record for record in selected if has_rows(record, table)]
        for table in sorted(built_in - rows.HISTORY.keys())
    }
    is_audit = any(query in kind.audit_queries for kind in evidence.kinds.values())
    return Reading(files, behind, sorted(built_in & rows.HISTORY.keys()), is_audit)


def from_files(read: Reading, standings: Standings) -> list[Link]:
    """Give the standing of each file that a query reads, and of the log if it reads that."""
    found = [standings.of_file(f"table {name}", digest) for name, digest in read.files.items()]
    reason = "it lists what the author signed"
    return found + [Link(Standing.RECORDED, f"table {name}", reason) for name in read.history]


def from_rows(
    readings: Mapping[str, Reading], outcomes: Outcomes, standings: Standings, again: Recompute
) -> dict[str, Link]:
    """Give, for each number that reads rows, the weakest standing among those that matter to it."""
    ladders = {name: _ladder(read, standings) for name, read in readings.items()}
    pending, found, height = [name for name in ladders if ladders[name]], dict[str, Link](), 0
    while pending:
        trials: defaultdict[frozenset[int], list[str]] = defaultdict(list)
        for name in pending:
            rungs = ladders[name][: height + 1]
            found[name] = _named(list(rungs[-1].values()))
            if len(rungs) < len(ladders[name]):
                trials[frozenset(index for rung in rungs for index in rung)].append(name)
        pending, height = [], height + 1
        for without, names in trials.items():
            values = again(names, without)
            pending += [name for name in names if _is_same(outcomes[name], values[name])]
    return found


def labels(
    readings: Mapping[str, Reading],
    outcomes: Outcomes,
    evidence: numbers.Evidence,
    again: Recompute,
) -> dict[str, list[str]]:
    """Give each number the labels of those rows without which it would have another value."""
    records = {name: read.records for name, read in readings.items()}
    labelled: defaultdict[str, set[int]] = defaultdict(set)
    for record in {each.index: each for behind in records.values() for each in behind}.values():
        if kind := evidence.kinds.get(record.kind):
            with (
                suppress(LedgerError),
                contained(),
            ):  # A number's own check reports unreadable rows.
                for label in kind.labels(record, evidence.objects.read):
                    labelled[label].add(record.index)
    found: dict[str, list[str]] = {name: [] for name in readings}
    for label, indexes in sorted(labelled.items()):
        names = [name for name in readings if any(r.index in indexes for r in records[name])]
        values = again(names, indexes)
        for name in names:
            if not _is_same(outcomes[name], values[name]):
                found[name].append(label)
    return found


def _ladder(read: Reading, standings: Standings) -> list[dict[int, Link]]:
    """Group the records, by index, according to how their rows stand, the weakest first."""
    rungs: defaultdict[tuple[int, int], dict[int, Link]] = defaultdict(dict)
    for record in read.records:
        if read.counts_verdicts:
            link = standings.of_verdict(record)
        else:
            link = standings.of_rows(record, read.rows)
        rungs[link.strength][record.index] = link
    return [rungs[strength] for strength in sorted(rungs)]


def _named(rung: Sequence[Link]) -> Link:
    first, subjects = weakest(rung), {link.subject for link in rung}
    if len(subjects) == 1:
        return first
    return replace(first, subject=f"{first.subject} and {count(len(subjects) - 1, 'other')}")


def _is_same(one: numbers.Computed | LedgerError, other: numbers.Computed | LedgerError) -> bool:
    if isinstance(one, LedgerError) or isinstance(other, LedgerError):
        return False
    return numbers.agree(one.value, other.value, 0)
