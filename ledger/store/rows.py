"""Derives the tables' rows from signed records and their objects."""

import itertools
import json
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path

from ledger import records, sql
from ledger.checks import contained
from ledger.disk import files
from ledger.errors import LedgerError
from ledger.kinds import Columns, Kind, Read
from ledger.output.progress import track
from ledger.records import Record
from ledger.results import Row

RESULTS = "results"
HISTORY: Mapping[str, Columns] = {
    "records": {
        "digest": "VARCHAR",
        "step": "VARCHAR",
        "version": "INTEGER",
        "parameters": "VARCHAR",
        "recipe": "VARCHAR",
        "outputs_sha256": "VARCHAR",
        "signer": "VARCHAR",
        "started": "VARCHAR",
        "finished": "VARCHAR",
    },
    "objects": {"name": "VARCHAR", "digest": "VARCHAR", "bytes": "BIGINT"},
    "edges": {"name": "VARCHAR", "digest": "VARCHAR"},
    "retractions": {"digest": "VARCHAR", "reason": "VARCHAR"},
}
"""These tables follow from the records alone, and they list retracted records too."""

_ENCODER = json.JSONEncoder(allow_nan=False, separators=(",", ":"))


@dataclass(frozen=True)
class Gap:
    """A record whose rows could not be derived, and the tables that therefore lack them."""

    record: Record
    tables: Collection[str]
    error: LedgerError


@dataclass(frozen=True)
class Derived:
    scans: Mapping[str, str]
    """For each table, this holds a query that gives its rows."""
    filled: Collection[str]
    gaps: Collection[Gap]

    def require_whole(self, tables: Iterable[str], excused: Collection[int] = ()) -> None:
        """Fail if one of these tables lacks the rows of a record whose index is not excused."""
        for table, gap in itertools.product(tables, self.gaps):
            if table in gap.tables and gap.record.index not in excused:
                message = f"table {table} lacks the rows of {gap.record.label}: {gap.error}"
                raise type(gap.error)(message)


def layout(kinds: Mapping[str, Kind]) -> dict[str, Columns]:
    """Give every table's columns. Kinds may share a table by declaring the same columns."""
    tables = {**HISTORY, RESULTS: {"id": "VARCHAR", "digest": "VARCHAR"}}
    for kind in kinds.values():
        for name, columns in kind.tables.items():
            if tables.setdefault(name, columns) != columns or name in (*HISTORY, RESULTS):
                raise LedgerError(f"the kind {kind.name} redefines the table {name}")
    return {name: {"record": "BIGINT", **columns} for name, columns in tables.items()}


def derive(
    history: Iterable[Record],
    kinds: Mapping[str, Kind],
    read: Read,
    folder: Path,
    *,
    shown: Callable[[Record], bool] = lambda record: True,
    only: Collection[str] | None = None,
) -> Derived:
    """Write a JSON Lines file for each table. Only `shown` records add to the tables of kinds."""
    import msgspec.json  # Most commands start sooner without it.

    tables = {k: v for k, v in layout(kinds).items() if only is None or k in only}
    filled, gaps = set(), []
    folder.mkdir(exist_ok=True)
    with files.writing(folder), ExitStack() as stack:
        outputs = {name: stack.enter_context((folder / name).open("wb")) for name in tables}
        for record in track(history, "Deriving tables", after=1):
            # These rows hold no floats. The quicker encoder would turn a kind's NaN into null.
            lines = _encode(record, _history_rows(record, tables), tables, msgspec.json.encode)
            kind = kinds.get(record.kind)
            for names, rows in _kind_rows(kind, record, read) if kind and shown(record) else ():
                try:
                    if not tables.keys().isdisjoint(names):
                        with contained():
                            lines += _encode(record, rows, tables, _strictly)
                except LedgerError as error:
                    gaps.append(Gap(record, names, error))
            for name, line in lines:
                filled.add(name)
                outputs[name].write(line)
    scans = {name: sql.scan_lines(folder / name, columns) for name, columns in tables.items()}
    return Derived(scans, filled, gaps)


def _encode(
    record: Record,
    rows: Iterable[tuple[str, Row]],
    tables: Collection[str],
    dump: Callable[[Row], bytes],
) -> list[tuple[str, bytes]]:
    return [
        (name, dump({**row, "record": record.index}) + b"\n")
        for name, row in rows
        if name in tables
    ]


def _strictly(row: Row) -> bytes:
    return _ENCODER.encode(row).encode()


def _kind_rows(
    kind: Kind, record: Record, read: Read
) -> list[tuple[Collection[str], Iterator[tuple[str, Row]]]]:
    """Give the tables of a record's ids and of its rows, each with rows that are read on demand."""
    tables = kind.tables_of(record.step)

    def ids() -> Iterator[tuple[str, Row]]:
        for label, digest in kind.results(record, read).items():
            yield RESULTS, {"id": label, "digest": digest}

    def rows() -> Iterator[tuple[str, Row]]:
        for name, row in kind.rows(record, read):
            if name not in tables:
                raise LedgerError(f"the kind {kind.name} does not declare the table {name}")
            yield name, row

    return [([RESULTS], ids()), (tables or [RESULTS], rows())]


def _history_rows(record: Record, wanted: Collection[str]) -> Iterator[tuple[str, Row]]:
    if "records" in wanted:
        row = {name: getattr(record, name) for name in HISTORY["records"] if name != "signer"}
        parameters = json.dumps(record.parameters, sort_keys=True)
        yield "records", row | {"parameters": parameters, "signer": record.signers[0].id}
    if "objects" in wanted:
        for name, digest in record.outputs.items():
            yield "objects", {"name": name, "digest": digest, "bytes": record.sizes[name]}
    for name, digest in record.inputs.items():
        yield "edges", {"name": name, "digest": digest}
    if record.step == records.RETRACT:
        reason, digest = record.parameters["reason"], record.parameters["record"]
        yield "retractions", {"digest": digest, "reason": reason}
