"""Builds a PySCF molecule from a stranger's geometry, leaving PySCF no text to evaluate."""

import math
import warnings
from collections.abc import Callable, Mapping, Sequence
from itertools import combinations
from pathlib import Path
from typing import Any

from pyscf import gto
from pyscf.data.elements import ELEMENTS

from ledger.errors import UnavailableError
from ledger.formats.chemistry.documents import MAX_ATOMIC_ORBITALS, MIXED_BASIS, Atom, Molecule
from verifier.chemistry import policy
from verifier.chemistry.policy import require


def of(molecule: Molecule) -> Any:
    """Return a stored molecule, with its own basis sets, core potentials and ghost atoms."""
    present = {atom.symbol for atom in (*molecule.atoms, *molecule.ghosts)}
    require(
        molecule.element_basis.keys() == (present if molecule.basis == MIXED_BASIS else set()),
        f"each element has a basis of its own if, and only if, the basis is {MIXED_BASIS!r}",
    )
    for symbol in {atom.symbol for atom in molecule.atoms} - molecule.core_potentials.keys():
        basis = molecule.element_basis.get(symbol, molecule.basis)
        needed = symbol in ELEMENTS[1:] and _load(gto.basis.load_ecp, basis, symbol)
        require(not needed, f"{basis} needs its core potential for {symbol}, and has none")
    return build(
        molecule.atoms,
        molecule.element_basis or molecule.basis,
        molecule.charge,
        molecule.spin,
        ghosts=molecule.ghosts,
        core_potentials=molecule.core_potentials,
    )


def build(
    atoms: Sequence[Atom],
    basis: str | Mapping[str, str],
    charge: int,
    spin: int,
    *,
    ghosts: Sequence[Atom] = (),
    core_potentials: Mapping[str, str] | None = None,
) -> Any:
    """Return the molecule. A schema must have checked that each basis is a name, and not a path."""
    centres = [(atom.symbol, atom) for atom in atoms]
    centres += [(f"GHOST-{atom.symbol}", atom) for atom in ghosts]
    shells, potentials = dict[str, Any](), dict[str, Any]()
    for label, symbol in {label: atom.symbol for label, atom in centres}.items():
        require(symbol in ELEMENTS[1:], f"{symbol} is not an element")
        name = basis if isinstance(basis, str) else basis[symbol]
        shells[label] = _load(gto.basis.load, name, symbol)
        require(shells[label], f"PySCF has no basis {name} for {symbol}")
    for symbol, name in (core_potentials or {}).items():
        potentials[symbol] = _load(gto.basis.load_ecp, name, symbol) if symbol in shells else None
        require(potentials[symbol], f"the molecule can have no core potential {name} for {symbol}")
    require(
        all(
            math.dist(one[1:], other[1:]) >= policy.CLOSEST_ATOMS_ANGSTROM
            for one, other in combinations((*atoms, *ghosts), 2)
        ),
        f"two atoms are within {policy.CLOSEST_ATOMS_ANGSTROM} Å",
    )
    replaced = sum(potentials[atom.symbol][0] for atom in atoms if atom.symbol in potentials)
    electrons = sum(ELEMENTS.index(atom.symbol) for atom in atoms) - replaced - charge
    require(
        electrons >= max(spin, 1) and (electrons - spin) % 2 == 0,
        f"{electrons} electrons cannot have spin {spin}",
    )
    molecule = gto.M(
        atom=[(label, atom[1:]) for label, atom in centres],
        basis=shells,
        ecp=potentials,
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


def _load(loader: Callable[[str, str], Any], name: str, symbol: str) -> Any:
    """Return an element's basis or core potential from PySCF's library, or None."""
    if Path(name).is_file():
        raise UnavailableError(
            f"PySCF would read the file {name} in this folder for the basis: verify from another"
        )
    try:
        with warnings.catch_warnings(action="ignore"):
            return loader(name, symbol)
    except (RuntimeError, LookupError, OSError, TypeError, ValueError):
        return None
