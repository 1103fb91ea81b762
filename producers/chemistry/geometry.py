"""Reads XYZ files and geometries as users type them.

PySCF's own reader passes coordinates to `eval`, and ignores a wrong atom count.
"""

import re

from ledger.errors import LedgerError
from ledger.formats.chemistry.documents import Atom

MAX_ATOMS = 64
_NUMBER = re.compile(r"[+-]?([0-9]+\.?[0-9]*|\.[0-9]+)([ed][+-]?[0-9]+)?", re.IGNORECASE)
_SYMBOL = re.compile(r"([A-Za-z]{1,2})[0-9]*")


def read_number(word: str) -> float | None:
    """Return the decimal number in a word, or None. Fortran's D exponent is accepted."""
    return float(word.lower().replace("d", "e")) if _NUMBER.fullmatch(word) else None


def read_geometry(text: str, what: str) -> tuple[Atom, ...]:
    """Parse atoms such as "H 0 0 0.74", in ångström, separated by semicolons or line ends."""
    return _atoms(text.replace(";", "\n").splitlines(), what)


def read_xyz(text: str, what: str) -> tuple[Atom, ...]:
    """Parse an XYZ file, which has the atom count, a comment line, and a line for each atom."""
    lines = text.strip().splitlines()
    count = lines[0].strip() if lines else ""
    if not re.fullmatch(r"[0-9]{1,9}", count):
        raise LedgerError(f"{what} is not an XYZ file: its first line must be the number of atoms")
    found = sum(bool(line.strip()) for line in lines[2:])
    if found != int(count):
        raise LedgerError(
            f"{what} announces {int(count)} atoms, and has {found} lines after its comment line; "
            "it must hold one geometry"
        )
    return _atoms(lines[2:], what)


def _atoms(lines: list[str], what: str) -> tuple[Atom, ...]:
    lines = [line.strip() for line in lines if line.strip()]
    if not 0 < len(lines) <= MAX_ATOMS:
        raise LedgerError(f"{what} has {len(lines)} atoms; it must have 1 to {MAX_ATOMS}")
    return tuple(_atom(line, f"{what}, atom {number}") for number, line in enumerate(lines, 1))


def _atom(line: str, what: str) -> Atom:
    label, *words = re.split(r"\s*,\s*|\s+", line[:1000].replace("−", "-"))
    symbol = _SYMBOL.fullmatch(label)
    # Adding zero turns -0.0 into 0.0, so that the two spellings give one digest.
    position = [number + 0.0 for number in map(read_number, words) if number is not None]
    if not symbol or len(line) > 1000 or not len(words) == len(position) == 3:
        raise LedgerError(
            f"{what}: expected an element's symbol and three numbers with decimal points, "
            f"not {line[:60]!r}"
        )
    if max(map(abs, position)) > 1000:
        raise LedgerError(f"{what} lies more than 1000 ångström from the origin")
    return Atom(symbol[1].capitalize(), *position)
