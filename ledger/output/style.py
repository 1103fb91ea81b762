"""How an author wants a frozen number, or a column of a frozen table, to be printed."""

from dataclasses import dataclass
from typing import Literal

Alignment = Literal["left", "center", "right"]


@dataclass(frozen=True)
class Style:
    """The keys of a suite's `[[number]]` that change how it is printed, and never its value."""

    digits: int | None = None
    """Decimal places. A `Number` holds its own, which `numbers.style_of` copies here."""
    significant: int | None = None
    """Significant figures of the value or, if it has an uncertainty, of the uncertainty."""
    notation: Literal["fixed", "scientific"] | None = None
    """By default, only a very large or very small value gets a power of ten."""
    percent: bool = False
    """Whether the value is a fraction that is printed as a percentage."""
    thousands: bool = False
    leading_zero: bool = True
    below: float | None = None
    """A smaller value is printed as this bound, as in "< 0.001"."""
    symbol: str = ""
    """This is printed before the value with its relation, as in "p = 0.03" and "p < 0.001"."""
    uncertainty: str = ""
    """The name of the number, or in a table of the column, that is printed after "±"."""
    concise: bool = False
    """Whether the uncertainty is printed in brackets, as in 1.234(5)."""
    with_unit: bool = False
    siunitx: bool = False
    columns: "tuple[Column, ...]" = ()


@dataclass(frozen=True)
class Column:
    """One column of a frozen table. If it has no style of its own, it takes the table's."""

    name: str
    heading: str | None = None
    unit: str = ""
    align: Alignment | None = None
    style: Style | None = None
