"""Builds a PySCF molecule from a stranger's geometry, leaving PySCF no text to evaluate."""

import math
import warnings
from collections.abc import Sequence
from itertools import combinations
from pathlib import Path
from typing import Any

from pyscf import gto
from pyscf.data.elements import ELEMENTS

from ledger.errors import LedgerError, UnavailableError
from ledger.formats.chemistry.documents import MAX_ATOMIC_ORBITALS, Atom
from verifier.chemistry import policy
from verifier.chemistry.policy import require


def build(atoms: Sequence[Atom], basis: str, charge: int, spin: int) -> Any:
    """Return the molecule. A schema must have checked that `basis` is a name, and not a path."""
    for atom in atoms:
        require(atom.symbol in ELEMENTS[1:], f"{atom.symbol} is not an element")
    require(
        all(
            math.dist(one[1:], other[1:]) >= policy.CLOSEST_ATOMS_ANGSTROM
            for one, other in combinations(atoms, 2)
        ),
        f"two atoms are within {policy.CLOSEST_ATOMS_ANGSTROM} Å",
    )
    electrons = sum(ELEMENTS.index(atom.symbol) for atom in atoms) - charge
    require(
        electrons >= max(spin, 1) and (electrons - spin) % 2 == 0,
        f"{electrons} electrons cannot have spin {spin}",
    )
    molecule = gto.M(
        atom=[(atom.symbol, atom[1:]) for atom in atoms],
        basis={atom.symbol: _shells(basis, atom.symbol) for atom in atoms},
        charge=charge,
        spin=spin,
        verbose=0,
        parse_arg=False,
    )
    require(
        molecule.nao <= MAX_ATOMIC_ORBITALS,
        f"the basis has {molecule.nao} functions; the limit is {MAX_ATOMIC_ORBITALS}",
    )
    return molecule


def _shells(basis: str, symbol: str) -> Any:
    if Path(basis).is_file():
        raise UnavailableError(
            f"PySCF would read the file {basis} in this folder for the basis: verify from another"
        )
    try:
        with warnings.catch_warnings(action="ignore"):
            return gto.basis.load(basis, symbol)
    except (RuntimeError, LookupError, OSError, ValueError) as error:
        raise LedgerError(f"PySCF has no basis {basis} for {symbol}") from error
