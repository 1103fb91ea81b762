"""Files of definitions through which a manuscript prints its frozen numbers.

Each function takes the rows of a reproduction, which hold a number's keys and its `frozen` value.
"""

import json
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from types import MappingProxyType

from ledger.errors import LedgerError
from ledger.output import rounding, typesetting
from ledger.output.rounding import Cell, Grid
from ledger.output.text import for_terminal
from ledger.release import numbers
from ledger.results import Row

_DIGITS = ("Zero", "One", "Two", "Three", "Four", "Five", "Six", "Seven", "Eight", "Nine")
_NONE: Mapping[str, str] = MappingProxyType({})


@dataclass(frozen=True)
class Language:
    """How one typesetting language names, spells and defines a value."""

    title: str
    name: Callable[[str], str]
    spell: Callable[[Cell | Grid], str]
    definition: str
    comment: str


def macro_name(name: str) -> str:
    """Spell a name in letters, as TeX demands, with a prefix that no existing command has."""
    words = re.findall("[A-Za-z]+|[0-9]", name)
    return "ledger" + "".join(
        _DIGITS[int(w)] if w.isdigit() else w[0].upper() + w[1:] for w in words
    )


def variable_name(name: str) -> str:
    """Spell a name for Quarto, which would read a dot as a step into a nested value."""
    return re.sub(r"[^A-Za-z0-9_-]", "_", name)


def _quarto_value(printed: Cell | Grid) -> str:
    return json.dumps(typesetting.as_quarto(printed), ensure_ascii=False)


LANGUAGES = {
    "latex": Language("LaTeX", macro_name, typesetting.as_latex, "\\newcommand{{\\{}}}{{{}}}", "%"),
    "quarto": Language("Quarto", variable_name, _quarto_value, '"{}": {}', "#"),
    "typst": Language("Typst", macro_name, typesetting.as_typst, "#let {} = {}", "//"),
}


def lay_out(rows: Sequence[Row]) -> dict[str, Cell | Grid]:
    """Give what is printed for each number, by its name."""
    values = {row["name"]: row["frozen"] for row in rows}
    return {row["name"]: lay_out_row(row, values) for row in rows}


def lay_out_row(row: Row, values: Mapping[str, object]) -> Cell | Grid:
    """Give what is printed for one number. Its uncertainty is looked up in `values`."""
    style = numbers.style_of(row)
    uncertainty = values.get(style.uncertainty)
    return rounding.lay_out(row["frozen"], style, uncertainty, row.get("unit") or "")


def write(
    rows: Sequence[Row],
    language: str,
    *,
    blocked: Mapping[str, str] = _NONE,
    notes: Mapping[str, str] = _NONE,
) -> str:
    """Define each number in "latex", "quarto" or "typst".

    A `blocked` number, and one whose uncertainty is blocked, gets a comment with the reason and no
    definition, so that a manuscript which uses it does not compile. `notes`, and each number's
    `labels`, become comments.
    """
    form, printed = LANGUAGES[language], lay_out(rows)
    lines, owners = [], dict[str, Row]()
    for row in rows:
        name, defined = row["name"], form.name(row["name"])
        if (other := owners.setdefault(defined, row)) is not row:
            raise LedgerError(f"{other['name']} and {name} would be one {form.title} macro")
        if reason := blocked.get(name) or blocked.get(numbers.style_of(row).uncertainty):
            lines.append(f"{form.comment} {for_terminal(f'{name} is left out: {reason}')}")
            continue
        if name in notes:
            lines.append(f"{form.comment} {for_terminal(notes[name])}")
        for label in row.get("labels", ()):
            lines.append(f"{form.comment} {for_terminal(f'{name} depends on: {label}')}")
        lines.append(form.definition.format(defined, form.spell(printed[name])))
    return "\n".join(lines)


def markdown(rows: Sequence[Row]) -> str:
    """Write the numbers as a Markdown table, followed by each frozen table under its name."""
    values = {row["name"]: row["frozen"] for row in rows}
    kept = [key for key in ("standing", "unit", "printed") if any(row.get(key) for row in rows)]
    lines, tables = list[list[Cell]](), []
    for row in rows:
        frozen = lay_out_row(row, values)
        again = lay_out_row({**row, "frozen": row["recomputed"]}, values)
        both = [typesetting.as_text(c) if isinstance(c, Grid) else c for c in (frozen, again)]
        more = [str(row.get(key) or "") for key in kept]
        lines.append([row["name"], *both, json.dumps(row["matches"]), *more])
        if isinstance(frozen, Grid):
            tables += [
                f"### {typesetting.as_markdown(row['name'])}",
                typesetting.as_markdown(frozen),
            ]
    headings = ["name", "frozen", "recomputed", "matches", *kept]
    summary = typesetting.as_markdown(Grid(headings, ["left"] * len(headings), lines))
    return "\n\n".join([summary, *tables]) if rows else ""
