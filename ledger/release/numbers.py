"""`numbers.json`: frozen numbers, each a query and the value that it gave."""

import functools
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from fractions import Fraction
from pathlib import Path
from typing import Any, Self

from ledger import sql
from ledger.disk import documents, schemas
from ledger.errors import LedgerError
from ledger.kinds import Kind, Number
from ledger.output import rounding, typesetting
from ledger.output.style import Style
from ledger.output.text import sql_name
from ledger.records import Record
from ledger.release.snapshots import NUMBERS
from ledger.results import Row
from ledger.sql import confined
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
        tables = [_describe_table(table) for table in self.tables]
        numbers = [
            describe(number) | {"value": self.values[number.name]} for number in self.numbers
        ]
        return documents.dump(
            {"format": FORMAT, "log_size": self.log_size, "tables": tables, "numbers": numbers}
        )


@dataclass(frozen=True)
class Computed:
    value: Any
    reads_evidence: bool
    tables: frozenset[str] = frozenset()
    """The tables that its query selects from, in lower case."""


Outcome = Computed | LedgerError
Memo = dict[object, Outcome]
"""What earlier calls of `compute` found for one ledger or release, so that no query runs twice."""


@dataclass(frozen=True)
class Evidence:
    """What numbers are computed from: the log as it was, and the records that were selected."""

    history: Sequence[Record]
    selected: frozenset[int]
    kinds: Mapping[str, Kind]
    objects: Objects
    columns: Mapping[str, Sequence[str]] = field(default_factory=dict)
    """A snapshot states these columns of its tables. Its queries see none that came later."""

    @property
    def unknown_kinds(self) -> set[str]:
        """Name the kinds that are selected but not installed, whose rows cannot be derived."""
        return {r.kind for r in self.history if r.index in self.selected} - self.kinds.keys()

    def as_frozen(self, table: str, scan: str) -> str:
        """Narrow a table's query to the columns that it had. New columns are only ever appended."""
        now, then = list(rows.layout(self.kinds)[table]), list(self.columns.get(table, ()))
        if not then or then == now or then != now[: len(then)]:
            return scan
        return f"select {', '.join(map(sql_name, then))} from ({scan})"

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
    numbers: Sequence[Number],
    tables: Sequence[Table],
    evidence: Evidence,
    scratch: Path,
    *,
    memo: Memo | None = None,
    as_first_read: bool = False,
) -> dict[str, Outcome]:
    """Give each number's value, or the reason why it has none.

    With `as_first_read`, a table that version 1 of the reader froze is read by that version.
    """
    # A user's table hides a built-in one, so that a table added later breaks no old release.
    own = {table.name.lower(): table for table in tables}
    built_in = [name for name in rows.layout(evidence.kinds) if name not in own]
    known = {} if memo is None else memo

    def question(number: Number) -> object:
        files = tuple(repr(own[name]) for name in sql.mentioned(number.sql, own))
        seen = sql.mentioned(number.sql, built_in) and (len(evidence.history), evidence.selected)
        return number.sql, number.table, files, seen or None, as_first_read

    questions = {number.name: question(number) for number in numbers}
    new = {questions[n.name]: n for n in numbers if questions[n.name] not in known}
    if new:
        found = _compute(list(new.values()), own, built_in, evidence, scratch, as_first_read)
        known |= {asked: found[number.name] for asked, number in new.items()}
    return {name: known[asked] for name, asked in questions.items()}


def _compute(
    numbers: Sequence[Number],
    own: Mapping[str, Table],
    built_in: Sequence[str],
    evidence: Evidence,
    scratch: Path,
    as_first_read: bool,
) -> dict[str, Outcome]:
    text = " ".join(number.sql for number in numbers)
    derived = evidence.derive(scratch, sql.mentioned(text, built_in))
    scans = {name: evidence.as_frozen(name, scan) for name, scan in derived.scans.items()}
    files, faults = [], {}
    path_of = functools.cache(evidence.objects.path)  # Each call hashes the whole file.
    for name in sql.mentioned(text, own):
        try:
            path = path_of(own[name].sha256)
            if as_first_read and own[name].reader == 1:
                from ledger.sql.readers import version_1

                scans[name] = version_1.scan(own[name], path, scratch)
            else:
                files.append(confined.TableFile(own[name], str(path)))
        except LedgerError as error:
            faults[name] = error
    outcomes: dict[str, Outcome] = {}
    for number in numbers:
        try:
            derived.require_whole(sql.mentioned(number.sql, derived.scans))
        except LedgerError as error:
            outcomes[number.name] = error
        if unreadable := sql.mentioned(number.sql, faults):
            outcomes[number.name] = faults[unreadable[-1]]
    pending = [number for number in numbers if number.name not in outcomes]
    answers = confined.run([number.sql for number in pending], scans, repeatable=True, files=files)
    for number, answer in zip(pending, answers, strict=True):
        outcomes[number.name] = _value(number, answer)
    return outcomes


def agree(frozen: Any, recomputed: Any, tolerance: float) -> bool:
    """Tell whether two values are equal cell by cell, with |a − b| ≤ tolerance for numbers."""
    if isinstance(frozen, dict) and isinstance(recomputed, dict):
        if frozen.get("rows") == [] == recomputed.get("rows"):
            # A snapshot states no columns for an empty table, which may have gained some since.
            return bool(frozen["columns"] == recomputed["columns"][: len(frozen["columns"])])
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


def describe(number: Number) -> dict[str, Any]:
    """Give a number's keys as plain JSON. Its style is there only as far as it is stated."""
    described = dict(vars(number))
    if style := documents.stated_fields(described.pop("style", Style())):
        described["style"] = style
    return described


def style_of(number: Number | Row) -> Style:
    """Give the whole style of a number, or of a report's row on one."""
    if isinstance(number, Number):
        return replace(number.style, digits=number.digits)
    style = documents.typed(number.get("style", {}), Style, "a style")
    return replace(style, digits=number.get("digits"))


def printed(number: Number, value: Any) -> str:
    """Give a value as its number's style prints it, without any uncertainty or unit."""
    laid_out = rounding.lay_out(value, style_of(number))
    if isinstance(laid_out, rounding.Grid):
        return "\n".join("\t".join(map(typesetting.as_text, row)) for row in laid_out.rows)
    return typesetting.as_text(laid_out)


def prints_alike(number: Number, one: Any, other: Any) -> bool:
    return printed(number, one) == printed(number, other)


def printing_warnings(numbers: Sequence[Number], values: Mapping[str, Any]) -> list[str]:
    """Warn of values that are printed as zero. Refuse a style that does not fit its value."""
    warnings = []
    for number in numbers:
        value, style = values[number.name], style_of(number)
        uncertainty: Any = values.get(style.uncertainty)
        if style.uncertainty and not (rounding.is_number(uncertainty) and uncertainty >= 0):
            raise LedgerError(
                f"cannot freeze {number.name}: its uncertainty, {style.uncertainty}, "
                f"is {brief(uncertainty)!r} and not a number of zero or more"
            )
        for column in style.columns:
            for name in filter(None, [column.name, column.style and column.style.uncertainty]):
                if name not in value["columns"]:
                    raise LedgerError(
                        f"cannot freeze {number.name}: its query gives no column {name!r}, "
                        f"only {', '.join(value['columns'])}"
                    )
        if lost := rounding.lost_values(value, style, uncertainty):
            warnings.append(
                f"{number.name} holds {lost[0]:.3g}, which rounds to zero in print: "
                "state significant in place of digits, or below = 0.001 for a p-value"
            )
    return warnings


def brief(value: Any) -> Any:
    """Shorten a value so that it fits one cell of a report."""
    if isinstance(value, dict):
        return f"table of {len(value['rows'])} × {len(value['columns'])}"
    return value


def _describe_table(table: Table) -> dict[str, Any]:
    """Give a table as plain JSON. Keys that format 1 did not have are there only if stated."""
    always = {"decimal": table.decimal, "missing": list(table.missing), "totals": table.totals}
    columns = [{"name": name, "type": kind} for name, kind in table.columns.items()]
    return documents.stated_fields(table) | always | {"columns": columns}


def _refuse_repeats(names: Iterable[str], what: str) -> None:
    if repeated := [name for name, count in Counter(names).items() if count > 1]:
        raise LedgerError(f"{NUMBERS} repeats the name of {what}: {repeated[0]}")


def _value(number: Number, answer: confined.Answer | LedgerError) -> Outcome:
    if isinstance(answer, LedgerError):
        return answer
    if number.table:
        whole = {"columns": answer.columns, "rows": answer.rows}
        return Computed(whole, answer.reads_evidence, frozenset(answer.tables))
    if (len(answer.rows), len(answer.columns)) != (1, 1):
        return LedgerError(
            f"the query gives {len(answer.rows)} rows of {len(answer.columns)} columns, "
            "not one value; to freeze them all, set table = true"
        )
    value = answer.rows[0][0]
    if not isinstance(value, int | float | str):
        return LedgerError(f"the query gives {'NULL' if value is None else 'a list or structure'}")
    return Computed(value, answer.reads_evidence, frozenset(answer.tables))
