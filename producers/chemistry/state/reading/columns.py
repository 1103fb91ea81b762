"""Turns three columns, as a user gave them, into a sorted state of the problem's electrons."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ledger.errors import LedgerError
from ledger.formats.chemistry.state.vectors import State, Strings, require_within_limit

Array = NDArray[Any]


@dataclass(frozen=True)
class Sector:
    """The orbitals, and the numbers of alpha and beta electrons, that a problem has."""

    orbitals: int
    electrons: tuple[int, int]


@dataclass(frozen=True)
class Columns:
    alpha: Array
    beta: Array
    coefficients: Array
    place: Callable[[int], str] = lambda row: f"row {row} (counting from 0)"
    """Names a row as the user would find it."""


def read_string(text: str, orbitals: int) -> int:
    """Read a whole number, or binary digits if there is one for each orbital, as `bin` has them."""
    text = text.strip().lower()
    if len(text) == orbitals and not text.strip("01"):
        return int(text, 2)
    # 1.000 may be a thousand, so only the one trailing zero that data frames write is taken.
    if whole := re.fullmatch(r"\+?([0-9]{1,20})|([0-9]{1,15})\.0", text):
        value = int(whole[1] or whole[2])
    elif re.fullmatch("0b[01]+|0x[0-9a-f]+", text):
        value = int(text, 0)
    elif re.fullmatch(r"[0-9]\.[0-9]{15,20}e\+[01][0-9]", text) and _is_exact(float(text)):
        value = int(float(text))  # numpy.savetxt writes whole numbers in this way.
    else:
        raise ValueError("is not a whole number whose bit i stands for orbital i")
    if value >> 64:
        raise ValueError(f"has bits beyond the {orbitals} orbitals")
    return value


def _is_exact(number: float) -> bool:
    return number.is_integer() and number < 2**53


def to_state(columns: Columns, sector: Sector, what: str) -> State:
    """Check every row, and sort the rows."""
    shapes = [each.shape for each in (columns.alpha, columns.beta, columns.coefficients)]
    if len(set(shapes)) > 1 or len(shapes[0]) != 1:
        raise LedgerError(
            f"{what}: alpha, beta and coefficients must be lists of one length, but their shapes "
            f"are {shapes[0]}, {shapes[1]} and {shapes[2]}"
        )
    if not len(columns.alpha):
        raise LedgerError(f"{what} holds no determinants")
    require_within_limit(len(columns.alpha), what)

    def where(row: int | np.integer[Any]) -> str:
        return f"{what}, {columns.place(int(row))}"

    alpha = _strings(columns.alpha, "alpha", sector.orbitals, where)
    beta = _strings(columns.beta, "beta", sector.orbitals, where)
    counts = np.bitwise_count(alpha), np.bitwise_count(beta)
    wrong = (counts[0] != sector.electrons[0]) | (counts[1] != sector.electrons[1])
    if wrong.any():
        row = wrong.argmax()
        raise LedgerError(
            f"{where(row)}: the determinant has {counts[0][row]} alpha and {counts[1][row]} beta "
            f"electrons, but the problem has {sector.electrons[0]} and {sector.electrons[1]}"
            + (". No row fits: check the problem's electrons and spin" if wrong.all() else "")
        )
    values = columns.coefficients
    if values.dtype.kind not in "iufc":
        raise LedgerError(f"{what}: the coefficients must be numbers, not {values.dtype}")
    values = values.astype(complex if values.dtype.kind == "c" else float, copy=False)
    if not (finite := np.isfinite(values)).all():
        row = finite.argmin()
        raise LedgerError(f"{where(row)}: the coefficient is {values[row]}, not a finite number")
    if not values.any():
        span = f"from {columns.place(0)} to {columns.place(len(values) - 1)}"
        raise LedgerError(f"{what}: every coefficient is zero, {span}, so there is no state")

    order = np.lexsort((beta, alpha))
    alpha, beta, values = alpha[order], beta[order], values[order]
    if (repeated := np.flatnonzero((alpha[1:] == alpha[:-1]) & (beta[1:] == beta[:-1]))).size:
        first = repeated[order[repeated + 1].argmin()]
        raise LedgerError(
            f"{where(order[first + 1])}: the determinant (alpha {alpha[first]}, beta "
            f"{beta[first]}) repeats that of {columns.place(int(order[first]))}"
        )
    parts = [values.real, values.imag] if np.iscomplex(values).any() else [values.real]
    return State(alpha, beta, np.array(parts))


def _strings(given: Array, name: str, orbitals: int, where: Callable[[int], str]) -> Strings:
    if given.dtype.kind in "USO":
        strings = np.empty(len(given), np.uint64)
        for row, cell in enumerate(given):
            text = cell.decode(errors="replace") if isinstance(cell, bytes) else str(cell)
            try:
                strings[row] = read_string(text, orbitals)
            except ValueError as error:
                raise LedgerError(f"{where(row)}: {name} {text[:70]!r} {error}") from error
    else:
        if given.dtype.kind == "f":  # A float beyond its mantissa has lost its low bits.
            exact = 2.0 ** (np.finfo(given.dtype).nmant + 1)
            fits = (given >= 0) & (given < exact) & (given == np.floor(given))
        elif given.dtype.kind in "iu":  # A signed integer's top bit may stand for the last orbital.
            fits = (given >= 0) | (orbitals == 8 * given.itemsize)
        else:
            raise LedgerError(f"{where(0)}: {name} must be a whole number, not {given.dtype}")
        if not fits.all():
            row = int(fits.argmin())
            raise LedgerError(
                f"{where(row)}: {name} {given[row]} is not an exact whole number from 0 up"
            )
        strings = given.astype(f"u{given.itemsize if given.dtype.kind == 'i' else 8}", copy=False)
        strings = strings.astype(np.uint64, copy=False)
    if (beyond := strings > np.uint64(2**orbitals - 1)).any():
        row = int(beyond.argmax())
        raise LedgerError(
            f"{where(row)}: {name} {strings[row]} has bit {int(strings[row]).bit_length() - 1} "
            f"set, beyond the problem's {orbitals} orbitals (bits 0 to {orbitals - 1})"
        )
    return strings
