"""Holds tables and frozen numbers against the records that they claim to follow from."""

import tempfile
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from ledger import records, sql
from ledger.checks import Check, Status, from_error
from ledger.disk import documents
from ledger.errors import LedgerError, UnavailableError
from ledger.kinds import Kinds, Number
from ledger.output.text import count, sql_name
from ledger.records import Record
from ledger.release import numbers, snapshots
from ledger.release.snapshots import Snapshot
from ledger.results import Row
from ledger.sql import confined
from ledger.store import log, rows, segments
from ledger.store.lineage import Lineage
from verifier.integrity import snapshot as snapshot_rules
from verifier.integrity.inspection import Part


def check_last_freeze(part: Part, kinds: Kinds) -> tuple[list[Check], list[Row]]:
    """Check the numbers that a part last froze, as people read them in its `numbers.json`."""
    lineage = Lineage(part.records)
    freezes = [record for record in lineage.live if record.step == records.FREEZE]
    if part.proof or not freezes:
        return [], []
    # If that file is not the signed one, the check of the files has already failed.
    copy = part.objects.folder / snapshots.NUMBERS if part.snapshot else None
    return check_freeze(part, freezes[-1], lineage, kinds, copy)


def check_freeze(
    part: Part, freeze: Record, lineage: Lineage, kinds: Kinds, copy: Path | None = None
) -> tuple[list[Check], list[Row]]:
    """Prove that each frozen number is what its query gives, and give a row of the report on it."""
    try:
        outputs, read = snapshot_rules.freeze_record(freeze).outputs, part.objects.read
        snapshot = Snapshot.parse(read(outputs[snapshots.DESCRIPTION]))
        data = documents.read_bytes(copy) if copy else read(outputs[snapshots.NUMBERS])
        frozen = numbers.Frozen.parse(data)
        if fault := next(snapshot_rules.selection_faults(snapshot, freeze, part.records), None):
            raise LedgerError(fault)
        with tempfile.TemporaryDirectory(prefix="ledger-") as scratch:
            checks, report = _check_numbers(frozen, _evidence(part, snapshot, kinds), Path(scratch))
    except LedgerError as error:
        return [from_error(freeze.label, "number", error)], []
    files = (*snapshot.objects, *(table.sha256 for table in frozen.tables))
    if not all(map(lineage.made_by, files)) or any(
        lineage.history[index].digest in lineage.retractions for index in snapshot.records
    ):
        detail = "it rests on what was later retracted"
        checks.append(Check(freeze.label, "number", Status.WARNING, detail))
    return checks, report


def _evidence(part: Part, snapshot: Snapshot, kinds: Kinds) -> numbers.Evidence:
    seen = part.records[: snapshot.log_size]
    return numbers.Evidence(seen, frozenset(snapshot.records), kinds, part.objects)


def _check_numbers(
    frozen: numbers.Frozen, evidence: numbers.Evidence, scratch: Path
) -> tuple[list[Check], list[Row]]:
    if frozen.log_size != len(evidence.history):
        raise LedgerError(f"the numbers saw {frozen.log_size} records, not those of their freeze")
    standing = Lineage(evidence.history)
    for table in frozen.tables:
        if not standing.made_by(table.sha256):
            raise LedgerError(f"the table {table.name} is the output of no record that stands")
    own, unknown = {table.name.lower() for table in frozen.tables}, evidence.unknown_kinds
    judged = rows.layout(evidence.kinds).keys() - rows.HISTORY.keys()
    outcomes = numbers.compute(frozen.numbers, frozen.tables, evidence, scratch)
    checks, report = list[Check](), list[Row]()
    for number in frozen.numbers:
        value, outcome = frozen.values[number.name], outcomes[number.name]
        # A missing kind may have tables of its own, and rows in those of the others.
        if unknown and (
            isinstance(outcome, LedgerError) or sql.mentioned(number.sql, judged - own)
        ):
            outcome = UnavailableError(f"it may need the kind {min(unknown)}, which is missing")
        posing = sql.mentioned(number.sql, sorted((judged & own) - {rows.RESULTS}))
        computed = None if isinstance(outcome, LedgerError) else outcome
        checks.append(_verdict(number, value, outcome, posing))
        row = vars(number) | {"frozen": value, "recomputed": computed and computed.value}
        row["matches"] = checks[-1].status in (Status.OK, Status.WARNING)
        report.append(row | {"reads_evidence": computed and computed.reads_evidence})
    return checks, report


def check_snapshot_tables(
    part: Part, snapshot: Snapshot, kinds: Kinds, scratch: Path
) -> list[Check]:
    """Prove that a snapshot's tables follow from its records, in the columns that it states."""
    subject, evidence = part.subject, _evidence(part, snapshot, kinds)
    derived, layout = evidence.derive(scratch, list(snapshot.tables)), rows.layout(evidence.kinds)
    stored, checks = {}, []
    unknown = evidence.unknown_kinds
    for gap in (gap for gap in derived.gaps if not isinstance(gap.error, UnavailableError)):
        detail = f"they lack the rows of {gap.record.label}: {gap.error}"
        checks.append(Check(subject, "tables", Status.FAILED, detail))
    for name, columns in snapshot.tables.items():
        known = set(columns) <= layout.get(name, {}).keys()
        if known and (name in rows.HISTORY or not unknown):
            stored[name] = (evidence.objects.folder / snapshots.table_file(name), columns)
        else:
            detail = f"table {name} needs a kind or a release that is not installed"
            checks.append(Check(subject, "tables", Status.SKIPPED, detail))
    scans = {name: sql.scan_parquet([path]) for name, (path, _) in stored.items()}
    return checks + list(_compare(subject, scans, derived, snapshot.tables))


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
    scans = {
        name: sql.scan_parquet(found) if found else f"select * from ({derived.scans[name]}) limit 0"
        for name, found in paths.items()
        if found or name in derived.filled
    }
    return list(_compare(subject, scans, derived, {name: list(layout[name]) for name in scans}))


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


def _verdict(
    number: Number, value: object, outcome: numbers.Computed | LedgerError, posing: Sequence[str]
) -> Check:
    if isinstance(outcome, LedgerError):
        return from_error(number.name, "number", outcome)
    both = f"frozen as {numbers.brief(value)}, recomputed as {numbers.brief(outcome.value)}"
    if not numbers.agree(value, outcome.value, number.tolerance):
        status, detail = Status.FAILED, f"{both}: they differ"
    elif not outcome.reads_evidence:
        status, detail = Status.WARNING, "its query reads no evidence, so the match shows nothing"
    elif not numbers.agree(value, outcome.value, 0):
        status, detail = Status.WARNING, f"{both}: equal only within its ±{number.tolerance}"
    elif posing:
        status = Status.WARNING
        detail = f"its table {posing[0]} is the author's file, not the checked results of that name"
    else:
        status, detail = Status.OK, f"{number.name} = {numbers.brief(value)}"
    return Check(number.name, "number", status, detail)
