"""Chooses the digits that are printed for a value. Every output format shares them.

A float is rounded from its exact binary value, with ties to even, just as C's printf rounds it.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from decimal import ROUND_HALF_EVEN, Context, Decimal
from typing import Any

from ledger.output.style import Alignment, Column, Style

EXACT = Context(prec=2500, rounding=ROUND_HALF_EVEN)
"""A float has at most 767 significant digits, so arithmetic in this context loses none."""

_UNCERTAIN_FIGURES = 2


@dataclass(frozen=True)
class Rounded:
    """A value as it is printed: (mantissa ± uncertainty) × 10^exponent, in percent if so styled."""

    mantissa: Decimal
    style: Style
    uncertainty: Decimal | None = None
    exponent: int | None = None
    is_bound: bool = False
    """Whether the value is smaller than the mantissa, which then follows "<"."""
    unit: str = ""


Cell = Rounded | str


@dataclass(frozen=True)
class Grid:
    """A frozen table as it is printed."""

    headings: Sequence[str]
    alignments: Sequence[Alignment]
    rows: Sequence[Sequence[Cell]]


def is_number(value: object) -> bool:
    return type(value) in (int, float)


def lay_out(value: Any, style: Style, uncertainty: Any = None, unit: str = "") -> Cell | Grid:
    """Give what is printed for a frozen value, which is a number, a text or a table."""
    if isinstance(value, dict):
        return _grid(value["columns"], value["rows"], style)
    return _cell(value, style, uncertainty, unit if style.with_unit else "")


def round_value(value: float, style: Style, uncertainty: float | None = None) -> Rounded:
    if style.below is not None and value < style.below:
        bound = round_value(style.below, Style(notation=style.notation, percent=style.percent))
        return replace(bound, mantissa=bound.mantissa.normalize(EXACT), style=style, is_bound=True)
    states_precision = style.digits is not None or style.significant is not None
    is_rounded = states_precision or bool(uncertainty)
    scaled = _scaled(value, style, exact=is_rounded)
    spread = None if uncertainty is None else _scaled(abs(uncertainty), style, exact=is_rounded)
    scientific = _is_scientific(scaled or spread or scaled, style, is_rounded, type(value) is int)
    place = None
    if style.digits is not None and scientific:
        place = _place_of_figure(scaled, style.digits + 1)
    elif style.digits is not None:
        is_count = type(value) is int and not style.percent and spread is None
        place = 0 if is_count else -style.digits
    elif is_rounded:
        place = _place_of_figure(spread or scaled, style.significant or _UNCERTAIN_FIGURES)
    if place is not None:
        scaled, spread = _to_place(scaled, place), spread and _to_place(spread, place)
    elif scientific:
        scaled = scaled.normalize(EXACT)
    scaled = scaled or scaled.copy_abs()  # Zero has no sign.
    if not scientific or not (scaled or spread):
        return Rounded(scaled, style, spread)
    exponent = (scaled or spread or scaled).adjusted()
    spread = spread and spread.scaleb(-exponent, EXACT)
    return Rounded(scaled.scaleb(-exponent, EXACT), style, spread, exponent)


def lost_values(value: Any, style: Style, uncertainty: Any = None) -> list[float]:
    """List the values that are not zero, and yet are printed as zero."""
    if isinstance(value, dict):
        return [
            lost
            for row in value["rows"]
            for column in _shown_columns(value["columns"], style)
            for lost in lost_values(*_in_row(row, value["columns"], column, style))
        ]
    rounded = _cell(value, style, uncertainty)
    if isinstance(rounded, str) or rounded.is_bound:
        return []
    # A value within its uncertainty of zero may rightly be printed as 0.0 ± 0.3.
    lost = [value] if value and not (rounded.mantissa or rounded.uncertainty) else []
    return [*lost, uncertainty] if uncertainty and rounded.uncertainty == 0 else lost


def _cell(value: Any, style: Style, uncertainty: Any = None, unit: str = "") -> Cell:
    if not is_number(value):
        return "" if value is None else f"{value} {unit}" if unit else str(value)
    rounded = round_value(value, style, uncertainty if is_number(uncertainty) else None)
    return replace(rounded, unit=unit)


def _grid(names: Sequence[str], rows: Sequence[Sequence[Any]], style: Style) -> Grid:
    shown = _shown_columns(names, style)
    cells = [[_cell(*_in_row(row, names, column, style)) for column in shown] for row in rows]
    headings, alignments = [], list[Alignment]()
    for position, (_, column) in enumerate(shown):
        heading = column.name if column.heading is None else column.heading
        headings.append(f"{heading} ({column.unit})" if column.unit else heading)
        has_numbers = any(isinstance(row[position], Rounded) for row in cells)
        alignments.append(column.align or ("right" if has_numbers and style.columns else "left"))
    return Grid(headings, alignments, cells)


def _shown_columns(names: Sequence[str], style: Style) -> list[tuple[int, Column]]:
    """List the columns with their places, less those that are printed as another's uncertainty."""
    stated = {column.name: column for column in style.columns}
    merged = {column.style.uncertainty for column in style.columns if column.style}
    return [
        (i, stated.get(name, Column(name))) for i, name in enumerate(names) if name not in merged
    ]


def _in_row(
    row: Sequence[Any], names: Sequence[str], shown: tuple[int, Column], table: Style
) -> tuple[Any, Style, Any]:
    """Give a cell's value, style and uncertainty."""
    cells, (place, column) = dict(enumerate(row)), shown
    value, style = cells.get(place), column.style
    if style is None:
        # A style for the whole table is meant for its measurements, and must not round its counts.
        plain = Style(thousands=table.thousands, siunitx=table.siunitx)
        return value, plain if type(value) is int else table, None
    spread = cells.get(names.index(style.uncertainty)) if style.uncertainty in names else None
    return value, replace(style, siunitx=style.siunitx or table.siunitx), spread


def _scaled(value: float, style: Style, *, exact: bool) -> Decimal:
    decimal = Decimal(value) if exact else Decimal(repr(value))
    return decimal.scaleb(2, EXACT) if style.percent else decimal


def _is_scientific(value: Decimal, style: Style, is_rounded: bool, is_whole: bool) -> bool:
    if style.notation or style.digits is not None or not value or (is_whole and not is_rounded):
        return style.notation == "scientific"
    largest = 6 if is_rounded and not style.thousands else 16
    return not -4 <= value.adjusted() < largest


def _place_of_figure(value: Decimal, figures: int) -> int:
    """Give the power of ten of the last figure that is kept. Rounding 9.96 to 10 moves it."""
    rounded = Context(prec=figures, rounding=ROUND_HALF_EVEN).plus(value)
    return (rounded.adjusted() if rounded else 0) - figures + 1


def _to_place(value: Decimal, place: int) -> Decimal:
    return value.quantize(Decimal(1).scaleb(place), context=EXACT)
