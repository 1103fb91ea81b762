"""Says which problem an entry solves, in a form that does not depend on how it was typed."""

import json
import re
from collections import Counter
from collections.abc import Sequence

from ledger.formats.chemistry.documents import Atom, Molecule, ScanPoint
from ledger.formats.chemistry.ids import basis_label
from ledger.results import Row

_MULTIPLICITIES = ("singlet", "doublet", "triplet", "quartet", "quintet", "sextet", "septet")
_NAME_OF_A_POINT = re.compile(r"(.+)-r(-?[0-9]+\.[0-9]+)")


def formula(atoms: Sequence[Atom], charge: int) -> str:
    """Return the formula in Hill's order, with a sign for each charge, as in H2O+."""
    counts = Counter(atom.symbol for atom in atoms)
    leading = [symbol for symbol in ("C", "H") if "C" in counts and symbol in counts]
    order = dict.fromkeys([*leading, *sorted(counts)])
    symbols = "".join(f"{symbol}{counts[symbol] if counts[symbol] > 1 else ''}" for symbol in order)
    return symbols + abs(charge) * ("+" if charge > 0 else "-")


def multiplicity(spin: int) -> str:
    """Name a total spin that is given as 2S: "triplet" for 2."""
    return _MULTIPLICITIES[spin] if spin < len(_MULTIPLICITIES) else f"{spin + 1}-plet"


def state_label(row: Row) -> str:
    """Describe the state of a row of `entries`, as in "triplet" or "singlet B1, excited state"."""
    words = [multiplicity(row.get("spin") or 0)]
    if irrep := row.get("irrep"):
        words.append(f"irrep {irrep}" if irrep.isdigit() else irrep)
    if root := row.get("root"):
        words.append(f"root {root}")
    return " ".join(words) + (", excited state" if row.get("excited_state") else "")


def problem_key(row: Row) -> tuple[str | int | bool, ...]:
    """Return what rows of `entries` share if they solve one problem, whatever its name.

    Rows with one key solve the same problem if their reference energies agree too. That energy
    stands for the geometry and the choice of orbitals, in any order and orientation of the atoms.
    """
    symbols = [atom.split()[0] for atom in (row["geometry"] or "").split(";") if atom.strip()]
    return (
        formula([Atom(symbol, 0, 0, 0) for symbol in symbols], row["charge"] or 0),
        row["spin"] or 0,
        basis_label(row["basis"] or ""),
        row["active_electrons"] or 0,
        row["active_orbitals"] or 0,
        row["orbitals"] or "",
        bool(row.get("excited_state")),
    )


def scan_point(molecule: Molecule) -> ScanPoint | None:
    """Return the molecule's place on a curve. Without the field `scan`, its name may give one."""
    if molecule.scan is None and (named := _NAME_OF_A_POINT.fullmatch(molecule.name)):
        return ScanPoint(curve=named[1], variable="r", coordinates={"r": float(named[2])})
    return molecule.scan


def curve_key(molecule: Molecule) -> str | None:
    """Return what the points of one curve share: its name, and all but their positions."""
    point = scan_point(molecule)
    if point is None:
        return None
    symbols = [[atom.symbol for atom in atoms] for atoms in (molecule.atoms, molecule.ghosts)]
    shared = vars(molecule) | {"name": point.curve, "atoms": symbols, "ghosts": (), "scan": None}
    return json.dumps(shared, sort_keys=True)
