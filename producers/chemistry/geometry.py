"""Reads a geometry as users type it: Cartesian coordinates or a Z-matrix, with any ghost atoms.

PySCF's own reader passes coordinates to `eval`.
"""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass

from ledger.errors import LedgerError
from ledger.formats.chemistry.documents import Atom

MAX_ATOMS = 64
_PERIODIC_TABLE = (
    "H He Li Be B C N O F Ne Na Mg Al Si P S Cl Ar K Ca Sc Ti V Cr Mn Fe Co Ni Cu Zn Ga Ge As "
    "Se Br Kr Rb Sr Y Zr Nb Mo Tc Ru Rh Pd Ag Cd In Sn Sb Te I Xe Cs Ba La Ce Pr Nd Pm Sm Eu Gd "
    "Tb Dy Ho Er Tm Yb Lu Hf Ta W Re Os Ir Pt Au Hg Tl Pb Bi Po At Rn Fr Ra Ac Th Pa U Np Pu Am "
    "Cm Bk Cf Es Fm Md No Lr Rf Db Sg Bh Hs Mt Ds Rg Cn Nh Fl Mc Lv Ts Og "
)
ELEMENTS = _PERIODIC_TABLE.split()

_NUMBER = re.compile(r"[+-]?([0-9]++\.?[0-9]*|\.[0-9]+)(([ed]|\*\^)[+-]?[0-9]+)?", re.IGNORECASE)
_SYMBOL = re.compile(r"([A-Za-z]{1,2})[0-9]*")
# These are the spellings of PySCF, of Psi4 and of ORCA.
_GHOST = re.compile(r"(?:ghost[-_:]?|x[-_:]|@)(\w+)|gh\((\w+)\)|(\w+):", re.IGNORECASE)
_DUMMY = "X"
_LONGEST_LINE = 1000
_FARTHEST_ANGSTROM = 1000
_COLLINEAR = 1e-6

Vector = tuple[float, float, float]


@dataclass(frozen=True)
class Structure:
    """Atoms, and ghost atoms, which bring their basis functions and nothing else."""

    atoms: tuple[Atom, ...]
    ghosts: tuple[Atom, ...] = ()


def read_number(word: str) -> float | None:
    """Return the number in a word, or None. Fortran's D and Mathematica's *^ mark exponents too."""
    if not _NUMBER.fullmatch(word):
        return None
    return float(word.lower().replace("d", "e").replace("*^", "e"))


def read_geometry(text: str, what: str) -> Structure:
    """Parse atoms such as "H 0 0 0.74", or a Z-matrix, separated by semicolons or line ends.

    Lengths are in ångström, and a Z-matrix's angles in degrees.
    """
    rows = [words_of(line) for line in text.replace(";", "\n").splitlines() if line.strip()]
    if 0 < len(rows) <= MAX_ATOMS and len(rows[0]) == 1:
        places = _z_matrix(rows, what)
        rows = [[row[0], *map(repr, place)] for row, place in zip(rows, places, strict=True)]
        rows = [row for row in rows if row[0].upper().rstrip("0123456789") != _DUMMY]
    return structure_of(rows, what)


def words_of(line: str) -> list[str]:
    """Split a line at spaces, and at commas unless they may be decimal commas."""
    words = [word.strip(",") for word in line.replace("−", "-").split() if word != ","]
    return words if len(words) > 3 else re.split(r"\s*,\s*|\s+", line.strip().replace("−", "-"))


def structure_of(rows: Sequence[Sequence[str]], what: str, *, unit: float = 1.0) -> Structure:
    """Read rows that each hold an element and three coordinates, in `unit` ångström."""
    if not 0 < len(rows) <= MAX_ATOMS:
        raise LedgerError(f"{what} has {len(rows)} atoms; it must have 1 to {MAX_ATOMS}")
    atoms, ghosts = list[Atom](), list[Atom]()
    for number, (label, *words) in enumerate(rows, 1):
        ghost = _GHOST.fullmatch(label[:_LONGEST_LINE])
        symbol = element(next(filter(None, ghost.groups())) if ghost else label)
        numbers = [read_number(word) if len(word) < _LONGEST_LINE else None for word in words]
        # Adding zero turns -0.0 into 0.0, so that the two spellings give one digest.
        position = [unit * each + 0.0 for each in numbers if each is not None]
        if not symbol or not len(words) == len(position) == 3:
            raise LedgerError(
                f"{what}, atom {number}: expected an element and three numbers with decimal "
                f"points, not {' '.join([label, *words])[:60]!r}"
            )
        if max(map(abs, position)) > _FARTHEST_ANGSTROM:
            raise LedgerError(
                f"{what}, atom {number} lies over {_FARTHEST_ANGSTROM} ångström from the origin"
            )
        (ghosts if ghost else atoms).append(Atom(symbol, *position))
    if not atoms:
        raise LedgerError(f"{what} has only ghost atoms")
    return Structure(tuple(atoms), tuple(ghosts))


def element(label: str) -> str | None:
    """Return the symbol for a label such as "cl", "H1" or an atomic number, or None."""
    if re.fullmatch(r"[0-9]{1,3}", label):
        return ELEMENTS[int(label) - 1] if 0 < int(label) <= len(ELEMENTS) else None
    symbol = _SYMBOL.fullmatch(label)
    return symbol[1].capitalize() if symbol else None


def _z_matrix(rows: Sequence[Sequence[str]], what: str) -> list[Vector]:
    """Put the first atom at the origin, the second on the z axis and the third in the yz plane."""
    places: list[Vector] = [(0.0, 0.0, 0.0)]
    for index, (_, *words) in enumerate(rows[1:], 1):
        where, labels = f"{what}, atom {index + 1}", [row[0].lower() for row in rows[:index]]
        anchors = [_anchor(word.lower(), labels) for word in words[::2]]
        values = [value for value in map(read_number, words[1::2]) if value is not None]
        known = [places[anchor] for anchor in dict.fromkeys(anchors) if anchor is not None]
        if not len(known) == len(values) == len(words) / 2 == min(index, 3):
            expected = ("a length", "an angle", "a dihedral angle")[:index]
            raise LedgerError(
                f"{where}: this line of a Z-matrix needs {' and '.join(expected)}, each after a "
                f"different earlier atom, numbered from 1; it has {' '.join(words)[:60]!r}"
            )
        length, angle, dihedral = [*values, 0.0, 0.0][:3]
        if not (0 < length < _FARTHEST_ANGSTROM and 0 <= angle <= 180 and abs(dihedral) <= 720):
            raise LedgerError(f"{where}: a length must be positive, and an angle 0 to 180 degrees")
        if index == 1:
            places.append((0.0, 0.0, length))
        else:
            bonded, second, third = [*known, (0.0, 1.0, 0.0)][:3]
            places.append(_placed(bonded, second, third, (length, angle, dihedral), where))
    return places


def _anchor(word: str, labels: list[str]) -> int | None:
    if re.fullmatch(r"[0-9]{1,3}", word):
        return int(word) - 1 if 0 < int(word) <= len(labels) else None
    return labels.index(word) if labels.count(word) == 1 else None


def _placed(bonded: Vector, second: Vector, third: Vector, internal: Vector, where: str) -> Vector:
    """Return the point at this length from `bonded`, angle to `second` and dihedral to `third`."""
    length, angle, dihedral = internal
    axis = _unit([b - a for a, b in zip(bonded, second, strict=True)])
    normal = axis and _unit(_cross(axis, [c - b for b, c in zip(second, third, strict=True)]))
    if axis is None or (normal is None and angle % 180):
        raise LedgerError(
            f"{where}: the atoms that it refers to lie on one line, so its dihedral angle has no "
            "meaning; add a dummy atom X"
        )
    normal = normal or (0.0, 0.0, 0.0)
    along, across = math.cos(math.radians(angle)), math.sin(math.radians(angle))
    within, outward = math.cos(math.radians(dihedral)), -math.sin(math.radians(dihedral))
    # Rounding removes the errors of the sines, which would hide the molecule's symmetry.
    x, y, z = (
        round(start + length * (along * a + across * (within * b + outward * c)), 13)
        for start, a, b, c in zip(bonded, axis, _cross(normal, axis), normal, strict=True)
    )
    return x, y, z


def _cross(a: Sequence[float], b: Sequence[float]) -> Vector:
    return a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]


def _unit(vector: Sequence[float]) -> Vector | None:
    length = math.hypot(*vector)
    x, y, z = (part / max(length, _COLLINEAR) for part in vector)
    return (x, y, z) if length > _COLLINEAR else None
