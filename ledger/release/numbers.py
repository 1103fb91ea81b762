"""`numbers.json`: frozen numbers, each a query and the value that it gave."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass
from fractions import Fraction
from pathlib import Path
from typing import Any, Self

from ledger import sql
from ledger.disk import documents, schemas
from ledger.errors import LedgerError
from ledger.kinds import Kind, Number
from ledger.records import Record
from ledger.release.snapshots import NUMBERS
from ledger.sql import confined, tabular
from ledger.sql.tabular import Table
from ledger.store import rows
from ledger.store.objects import Objects
from ledger.versions import FORMAT


@dataclass(frozen=True)
class Frozen:
    log_size: int
    tables: Sequence[Table]
    numbers: Sequence[Number]
    values: Mapping[str, Any]

    @classmethod
    def parse(cls, data: bytes) -> Self:
        document = schemas.load_versioned(data, "numbers", NUMBERS)
        _refuse_repeats((table["name"].lower() for table in document["tables"]), "a table")
        _refuse_repeats((number["name"] for number in document["numbers"]), "a number")
        for table in document["tables"]:
            _refuse_repeats((column["name"].lower() for column in table["columns"]), "a column")
            table["columns"] = {column["name"]: column["type"] for column in table["columns"]}
        values = {number["name"]: number["value"] for number in document["numbers"]}
        return documents.typed(document | {"values": values}, cls, NUMBERS)

    def dump(self) -> bytes:
        tables = [
            asdict(table) | {"columns": [{"name": n, "type": t} for n, t in table.columns.items()]}
            for table in self.tables
        ]
        numbers = [asdict(number) | {"value": self.values[number.name]} for number in self.numbers]
        return documents.dump(
            {"format": FORMAT, "log_size": self.log_size, "tables": tables, "numbers": numbers}
        )


@dataclass(frozen=True)
class Computed:
    value: Any
    reads_evidence: bool


@dataclass(frozen=True)
class Evidence:
    """What numbers are computed from: the log as it was, and the records that were selected."""

    history: Sequence[Record]
    selected: frozenset[int]
    kinds: Mapping[str, Kind]
    objects: Objects

    @property
    def unknown_kinds(self) -> set[str]:
        """Name the kinds that are selected but not installed, whose rows cannot be derived."""
        return {r.kind for r in self.history if r.index in self.selected} - self.kinds.keys()

    def derive(self, folder: Path, only: Sequence[str] | None = None) -> rows.Derived:
        return rows.derive(
            self.history,
            self.kinds,
            self.objects.read,
            folder,
            shown=lambda record: record.index in self.selected,
            only=only,
        )


def compute(
    numbers: Sequence[Number], tables: Sequence[Table], evidence: Evidence, scratch: Path
) -> dict[str, Computed | LedgerError]:
    """Give each number's value, or the reason why it has none."""
    built_in = list(rows.layout(evidence.kinds))
    # A user's table hides a built-in one, so that a table added later breaks no old release.
    own = {table.name.lower(): table for table in tables}
    text = " ".join(number.sql for number in numbers)
    derived = evidence.derive(scratch, [n for n in sql.mentioned(text, built_in) if n not in own])
    scans, faults = dict(derived.scans), {}
    for name in sql.mentioned(text, own):
        try:
            scans[name] = tabular.scan(own[name], evidence.objects.path(own[name].sha256), scratch)
        except LedgerError as error:
            faults[name] = error
    outcomes: dict[str, Computed | LedgerError] = {}
    for number in numbers:
        try:
            derived.require_whole(sql.mentioned(number.sql, derived.scans))
        except LedgerError as error:
            outcomes[number.name] = error
        if unreadable := sql.mentioned(number.sql, faults):
            outcomes[number.name] = faults[unreadable[-1]]
    pending = [number for number in numbers if number.name not in outcomes]
    answers = confined.run([number.sql for number in pending], scans, repeatable=True)
    for number, answer in zip(pending, answers, strict=True):
        outcomes[number.name] = _value(number, answer)
    return outcomes


def agree(frozen: Any, recomputed: Any, tolerance: float) -> bool:
    """Tell whether two values are equal cell by cell, with |a − b| ≤ tolerance for numbers."""
    if isinstance(frozen, dict) and isinstance(recomputed, dict):
        return frozen.keys() == recomputed.keys() and all(
            agree(frozen[key], recomputed[key], tolerance) for key in frozen
        )
    if isinstance(frozen, list) and isinstance(recomputed, list):
        return len(frozen) == len(recomputed) and all(
            agree(*pair, tolerance) for pair in zip(frozen, recomputed, strict=True)
        )
    if type(frozen) in (int, float) and type(recomputed) in (int, float):
        return abs(Fraction(frozen) - Fraction(recomputed)) <= tolerance
    return type(frozen) is type(recomputed) and bool(frozen == recomputed)


def brief(value: Any) -> Any:
    """Shorten a value so that it fits one cell of a report."""
    if isinstance(value, dict):
        return f"table of {len(value['rows'])} × {len(value['columns'])}"
    return value


def _refuse_repeats(names: Iterable[str], what: str) -> None:
    if repeated := [name for name, count in Counter(names).items() if count > 1]:
        raise LedgerError(f"{NUMBERS} repeats the name of {what}: {repeated[0]}")


def _value(number: Number, answer: confined.Answer | LedgerError) -> Computed | LedgerError:
    if isinstance(answer, LedgerError):
        return answer
    if number.table:
        return Computed({"columns": answer.columns, "rows": answer.rows}, answer.reads_evidence)
    if (len(answer.rows), len(answer.columns)) != (1, 1):
        return LedgerError(
            f"the query gives {len(answer.rows)} rows of {len(answer.columns)} columns, "
            "not one value; to freeze them all, set table = true"
        )
    value = answer.rows[0][0]
    if not isinstance(value, int | float | str):
        return LedgerError(f"the query gives {'NULL' if value is None else 'a list or structure'}")
    return Computed(value, answer.reads_evidence)
