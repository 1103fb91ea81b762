"""Reads XYZ files: plain ones, ASE's extended ones and QM9's, with one frame or several.

The comment line may state the charge, the spin, the unit and a periodic cell.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from ledger.errors import LedgerError
from producers.chemistry.geometry import (
    ELEMENTS,
    Structure,
    element,
    read_number,
    structure_of,
    words_of,
)

MAX_BYTES = 16 * 2**20
MAX_FRAMES = 1000
_LONGEST_COMMENT = 10_000
_BOHR_ANGSTROM = 0.52917721092
_QM9_CLOSING_LINES = 3
_COUNT = re.compile(r"[0-9]{1,9}")
_CHARGE = r"(?:(?:total|net|molecular|formal)[ _-]?)?(?:charge|chrg|chg)|q(?=\s*=)"
_MULTIPLICITY = r"(?:(?:spin|molecular)[ _-]?)?(?:multiplicity|multip|multi|mult)|2s\+1"
_SHORT_PAIR = re.compile(r"\bq\s*=\s*([+-]?[0-9]{1,2})[\s,;]+m\s*=\s*([1-9])(?![\w.])")
_UNPAIRED = r"uhf|(?:n_?)?unpaired(?:[ _]electrons)?|2s(?!\+)|ms2"
_TOTAL_SPIN = re.compile(r"(?<![\w^<*])S\s*=\s*([0-9])(/2|\.5|\.0)?(?![\w./])")
_ION = re.compile(r"(?:^|\s)\[?(?:[A-Z][a-z]?[0-9]*){1,20}\]?\^?[0-9²³]?[-+⁺⁻]{1,3}(?:[\s,;]|$)")
_SPIN_WORDS = ("singlet", "doublet", "triplet", "quartet", "quintet", "sextet")


@dataclass(frozen=True)
class Frame:
    """One geometry, with the charge and the spin (2S) if the file states them."""

    structure: Structure
    charge: int | None = None
    spin: int | None = None
    remarks: tuple[str, ...] = ()
    """Each says how something doubtful was read."""


def read_xyz(text: str, what: str) -> list[Frame]:
    """Parse the frames, each of which has the atom count, a comment line, and a line per atom."""
    lines = re.split(r"\r\n|\r|\n", text.strip())
    if not _COUNT.fullmatch(lines[0].strip()):
        raise LedgerError(f"{what} is not an XYZ file: its first line must be the number of atoms")
    blocks, position = list[tuple[int, str, list[str]]](), 0
    while position < len(lines):
        line = lines[position].strip()
        if _COUNT.fullmatch(line):
            position += 1
            blocks.append((int(line), "".join(lines[position : position + 1]).strip(), []))
        elif line:
            blocks[-1][2].append(line)
        position += 1
    if len(blocks) > MAX_FRAMES:
        raise LedgerError(f"{what} has {len(blocks):,} frames; the limit is {MAX_FRAMES:,}")
    if len(blocks) == 1:
        return [_frame(*blocks[0], what)]
    return [_frame(*block, f"{what}, frame {number}") for number, block in enumerate(blocks, 1)]


def _frame(count: int, comment: str, lines: list[str], what: str) -> Frame:
    written = comment[:_LONGEST_COMMENT].replace("−", "-")
    comment = written.lower()
    if _is_periodic(comment, lines):
        raise LedgerError(
            f"{what} describes a periodic cell, and only molecules can be treated: to take its "
            'atoms as a molecule, remove the cell or write pbc="F F F"'
        )
    if re.match(r"gdb\s", comment) and len(lines) == count + _QM9_CLOSING_LINES:
        lines = lines[:count]
    if len(lines) != count:
        raise LedgerError(
            f"{what} announces {count} atoms, and has {len(lines)} lines after its comment line"
        )
    rows = [words_of(line) for line in lines]
    # In a line that commas divide, further columns cannot be told from decimal commas.
    if wide := [a for a, row in zip(lines, rows, strict=True) if len(row) > max(4, len(a.split()))]:
        raise LedgerError(
            f"{what}: expected three numbers with decimal points, not {wide[0][:60]!r}"
        )
    columns = _columns(comment, rows, what)
    in_bohr = re.search(r"\bbohrs?\b|\bunits?\s*[=:]\s*\W?a\.?u\b", comment)
    atoms = [[*row[columns["species"]], *row[columns["pos"]]] for row in rows]
    structure = structure_of(atoms, what, unit=_BOHR_ANGSTROM if in_bohr else 1.0)
    remarks = [f"{what}: its comment line names the bohr, taken as its unit"] if in_bohr else []

    def total(column: str) -> int | None:
        """Return the sum of a column in which ASE keeps a charge or a spin, if it is not zero."""
        words = [word for row in rows for word in row[columns.get(column, slice(0))]]
        return round(max(-1e3, min(1e3, sum(read_number(word) or 0 for word in words)))) or None

    pair = re.fullmatch(r"([+-]?[0-9]{1,2})[\s,]+([1-9])", comment)  # As in Gaussian and Psi4.
    pair = pair or _SHORT_PAIR.search(comment)
    charge = int(pair[1]) if pair else _stated(_CHARGE, comment, what)
    charge = total("initial_charges") if charge is None else charge
    spin = int(pair[2]) - 1 if pair else _spin(comment, what)
    if spin is None and (stated := _stated("spin", comment, what)) is not None:
        # Programs write 2S or 2S + 1 under this name, and the electron count allows only one.
        numbers = (ELEMENTS.index(a.symbol) + 1 for a in structure.atoms if a.symbol in ELEMENTS)
        spin = stated - (stated + sum(numbers) - (charge or 0)) % 2
        remarks.append(f"{what}: spin={stated} is read as {spin} unpaired electrons")
    # Only a capital is the total spin: a small s is the length of a reaction path.
    if spin is None and (total_spin := _TOTAL_SPIN.search(written)):
        spin = int(total_spin[1]) * (1 if total_spin[2] == "/2" else 2) + (total_spin[2] == ".5")
        remarks.append(f"{what}: {total_spin[0]} is read as {spin} unpaired electrons")
    if spin is None and (moment := total("initial_magmoms")):
        spin = abs(moment)
    names_an_ion = re.search(r"\b(charged?|(di)?(cat|an)ion|ion)\b", comment)
    if charge is None and (names_an_ion or _ION.search(written)):
        remarks.append(f"{what}: its comment line mentions a charge, but gives none as in charge=1")
    if spin is not None and spin < 0:
        raise LedgerError(f"{what}: its comment line states a spin that the molecule cannot have")
    return Frame(structure, charge, spin, tuple(remarks))


def _is_periodic(comment: str, lines: Sequence[str]) -> bool:
    if flags := re.search(r"\bpbc\s*=\s*([\"'\[{][^\"'\]}]*|\w+)", comment):
        return bool(re.search(r"\b(t|true|1)\b", flags[1]))
    cell = re.search(r"\b(lattice|cell)\s*[=:]([\s\"'\[,0-9.e+-]*)", comment)
    vectors = any(re.match(r"(tv|vec[123])\s", line, re.IGNORECASE) for line in lines)
    return vectors or bool(cell and re.search("[1-9]", re.sub(r"e[+-]?[0-9]+", "", cell[2])))


def _columns(comment: str, rows: Sequence[Sequence[str]], what: str) -> dict[str, slice]:
    """Return where each property stands in a row. Without `Properties`, extra ones are ignored."""
    listed = re.search(r"\bproperties\s*=\s*\"?([\w:]+)", comment)
    if not listed:
        # GAMESS puts the nuclear charge between the symbol and the coordinates.
        charged = all(len(row) == 5 and _is_nuclear_charge(row[1], row[0]) for row in rows)
        return {"species": slice(1), "pos": slice(1 + charged, 4 + charged)}
    columns, start = {}, 0
    for name, width in re.findall(r"(\w+):[sril]:([0-9]{1,3})", listed[1]):
        columns[name] = slice(start, start := start + int(width))
    if "z" in columns:
        columns.setdefault("species", columns["z"])
    if not {"species", "pos"} <= columns.keys() or any(len(row) != start for row in rows):
        raise LedgerError(
            f"{what}: Properties must name species and pos, and each line must have the {start} "
            "columns that it lists"
        )
    return columns


def _is_nuclear_charge(word: str, label: str) -> bool:
    symbol = element(label)
    return symbol in ELEMENTS and read_number(word) == ELEMENTS.index(str(symbol)) + 1


def _spin(comment: str, what: str) -> int | None:
    if (multiplicity := _stated(_MULTIPLICITY, comment, what)) is not None:
        return multiplicity - 1
    if (unpaired := _stated(_UNPAIRED, comment, what)) is not None:
        return unpaired
    named = [spin for spin, word in enumerate(_SPIN_WORDS) if re.search(rf"\b{word}\b", comment)]
    return named[0] if len(named) == 1 else None


def _stated(key: str, comment: str, what: str) -> int | None:
    """Return the whole number after a key, as in charge=1, "Charge: -1", "charge 2+" or JSON."""
    pattern = rf"(?<![\w+])(?:{key})[\"']?\s*[=:]?\s*[\"']?([+-]?)([0-9]{{1,4}}(?:[./][0-9]+)?)(-?)"
    values = set()
    for sign, digits, trailing in re.findall(pattern, comment):
        if not re.fullmatch(r"[0-9]+(\.0+)?", digits):
            raise LedgerError(
                f"{what}: its comment line gives {digits} for a charge or a spin: write whole "
                "numbers, as in charge=1 multiplicity=2"
            )
        values.add(int(float(digits)) * (-1 if "-" in (sign, trailing) else 1))
    if len(values) > 1:
        raise LedgerError(f"{what}: its comment line gives two values for the charge or the spin")
    return values.pop() if values else None
