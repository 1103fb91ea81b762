"""Holds stored tables against the records that they claim to follow from."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from ledger import sql
from ledger.checks import Check, Status, any_failed, from_error
from ledger.errors import LedgerError, UnavailableError
from ledger.kinds import Kinds
from ledger.output.text import count, sql_name
from ledger.release import numbers, snapshots
from ledger.release.snapshots import Snapshot
from ledger.sql import confined
from ledger.store import log, rows, segments
from verifier.engine import damage
from verifier.integrity.inspection import Part


def check_snapshot_tables(
    part: Part, snapshot: Snapshot, kinds: Kinds, scratch: Path
) -> list[Check]:
    """Prove that a snapshot's tables follow from its records, in the columns that it states."""
    subject, seen = part.subject, part.records[: snapshot.log_size]
    evidence = numbers.Evidence(seen, frozenset(snapshot.records), kinds, part.objects)
    derived, layout = evidence.derive(scratch, list(snapshot.tables)), rows.layout(evidence.kinds)
    stored, checks = {}, []
    unknown, spoilt = evidence.unknown_kinds, set[str]()
    for gap in (gap for gap in derived.gaps if not isinstance(gap.error, UnavailableError)):
        detail = f"they lack the rows of {gap.record.label}: {gap.error}"
        checks.append(Check(subject, "tables", Status.FAILED, detail))
        spoilt.update(gap.tables)
    for name, columns in snapshot.tables.items():
        known = set(columns) <= layout.get(name, {}).keys()
        if name in spoilt:
            continue
        if known and (name in rows.HISTORY or not unknown):
            stored[name] = (evidence.objects.folder / snapshots.table_file(name), columns)
        else:
            detail = f"table {name} needs a kind or a release that is not installed"
            checks.append(Check(subject, "tables", Status.SKIPPED, detail))
    scans = {name: sql.scan_parquet([path]) for name, (path, _) in stored.items()}
    found = list(_compare(subject, scans, derived, snapshot.tables))
    older = {name: _corrected_since(name, snapshot.tables[name], kinds) for name in scans}
    if any_failed(found) and any(older.values()):
        kept = {name: [c for c in snapshot.tables[name] if c not in older[name]] for name in scans}
        scans = {n: sql.scan_parquet([stored[n][0]], kept[n] if older[n] else ()) for n in scans}
        found = list(_compare(subject, scans, derived, kept))
        for name in (name for name in scans if older[name] and not any_failed(found)):
            detail = (
                f"table {name} was written before its columns {', '.join(older[name])} were "
                "corrected, so do not rely on those; numbers use the corrected rows"
            )
            found.append(Check(subject, "tables", Status.WARNING, detail))
    return checks + found


def check_ledger_tables(part: Part, kinds: Kinds, scratch: Path) -> list[Check]:
    """Prove that the tables which a ledger keeps for speed follow from its records."""
    subject, history, store, layout = part.subject, part.records, part.objects, rows.layout(kinds)
    files = segments.Store(store.folder, layout, scratch)
    lines = log.join(record.digest for record in history)
    stored = files.segments(files.read_index(), lines)
    try:
        paths = {name: files.fetch(stored, name) for name in layout}
    except segments.StaleError as error:
        return [Check(subject, "tables", Status.WARNING, f"{error}; it is rebuilt at its next use")]
    if not stored:
        return [Check(subject, "tables", Status.NOT_APPLICABLE, "none are stored for this log")]
    derived = rows.derive(history[: stored[-1].end], kinds, store.read, scratch / "rows")
    damaged = (gap for gap in derived.gaps if damage.is_about(str(gap.error), part.damaged))
    spoilt = {name for gap in damaged for name in gap.tables}
    scans = {
        name: sql.scan_parquet(found) if found else f"select * from ({derived.scans[name]}) limit 0"
        for name, found in paths.items()
        if (found or name in derived.filled) and name not in spoilt
    }
    return list(_compare(subject, scans, derived, {name: list(layout[name]) for name in scans}))


def _corrected_since(table: str, columns: Sequence[str], kinds: Kinds) -> list[str]:
    """Name the columns of a stored table that a later version derives in another way."""
    changed = {
        column
        for kind in kinds.values()
        for mark, older in kind.corrected.get(table, {}).items()
        if mark not in columns
        for column in older
    }
    return [column for column in columns if column in changed]


def _compare(
    subject: str,
    stored: Mapping[str, str],
    derived: rows.Derived,
    columns: Mapping[str, Sequence[str]],
) -> Iterator[Check]:
    tables, queries = {}, []
    for name, scan in stored.items():
        chosen = ", ".join(map(sql_name, columns[name]))
        tables[f"a_{name}"] = scan
        tables[f"b_{name}"] = f"select {chosen} from ({derived.scans[name]})"
        queries.append(
            f"select (select count(*) from (from a_{name} except all from b_{name})),"
            f" (select count(*) from (from b_{name} except all from a_{name})),"
            f" (select list([column_name, column_type]) from (describe a_{name}))"
            f" = (select list([column_name, column_type]) from (describe b_{name}))"
        )
    faults = []
    for name, answer in zip(stored, confined.run(queries, tables, repeatable=False), strict=True):
        if isinstance(answer, LedgerError):
            faults.append(from_error(subject, "tables", type(answer)(f"table {name}: {answer}")))
        elif list(answer.rows[0]) != [0, 0, True]:
            extra, lacking, same_columns = answer.rows[0]
            detail = (
                f"table {name} does not follow from the records: {count(extra, 'row')} without "
                f"a record, {lacking} missing{'' if same_columns else ', and other columns'}"
            )
            faults.append(Check(subject, "tables", Status.FAILED, detail))
    detail = f"{count(len(stored), 'table')}, row for row as the records give them"
    yield from faults or [Check(subject, "tables", Status.OK, detail)]
