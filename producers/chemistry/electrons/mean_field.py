"""Builds a molecule for PySCF, and finds its Hartree-Fock orbitals.

Throughout this package, `mole` is PySCF's molecule and `field` is its self-consistent field.
"""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import lru_cache
from itertools import combinations
from math import dist
from pathlib import Path
from typing import Any

import numpy as np
from pyscf import gto, lib, scf
from pyscf.data.elements import ELEMENTS, ELEMENTS_PROTON
from pyscf.lib.exceptions import BasisNotFoundError, PointGroupSymmetryError
from threadpoolctl import threadpool_limits

from ledger.errors import LedgerError, UsageError
from ledger.formats.chemistry.documents import MAX_ATOMIC_ORBITALS, Atom, Molecule

_ABELIAN_SUBGROUPS = {"SO3": "D2h", "Dooh": "D2h", "Coov": "C2v"}
_CLOSEST_ANGSTROM = 0.1
_EXACT_SYMMETRY = 1e-11


@dataclass(frozen=True)
class System:
    """The part of a molecule's description that decides its Hartree-Fock solution."""

    atoms: tuple[Atom, ...]
    basis: str
    charge: int
    spin: int


def system_of(molecule: Molecule) -> System:
    return System(molecule.atoms, molecule.basis, molecule.charge, molecule.spin)


@contextmanager
def running_pyscf() -> Iterator[None]:
    """Keep PySCF on one thread, since threads sum in a varying order, and report its failures."""
    try:
        with threadpool_limits(1):
            yield
    except (RuntimeError, np.linalg.LinAlgError) as error:
        raise LedgerError(f"PySCF could not treat this molecule: {error!r}") from error


def build_mole(system: System) -> Any:
    """Check the system and build PySCF's molecule, from numbers since PySCF would `eval` text."""
    for symbol in dict.fromkeys(atom.symbol for atom in system.atoms):
        if symbol not in ELEMENTS[1:]:
            raise UsageError(f"{symbol} is not an element")
        _require_basis(system.basis, symbol)
    for (i, first), (j, second) in combinations(enumerate(system.atoms, 1), 2):
        if dist(first[1:], second[1:]) < _CLOSEST_ANGSTROM:
            raise UsageError(f"atoms {i} and {j} are less than {_CLOSEST_ANGSTROM} ångström apart")
    electrons = count_electrons(system.atoms, system.charge)
    if electrons < max(1, system.spin) or (electrons - system.spin) % 2:
        raise UsageError(
            f"charge {system.charge} leaves {electrons} electrons, which cannot have spin "
            f"{system.spin} (the number of unpaired electrons, 2S)"
        )
    mole = gto.M(
        atom=[(atom.symbol, atom[1:]) for atom in system.atoms],
        basis=system.basis,
        charge=system.charge,
        spin=system.spin,
        verbose=0,
        parse_arg=False,
    )
    if mole.nao > MAX_ATOMIC_ORBITALS:
        raise UsageError(f"{mole.nao} basis functions are over the limit of {MAX_ATOMIC_ORBITALS}")
    if mole.nelec[0] > mole.nao:
        raise UsageError(
            f"{mole.nao} basis functions cannot hold {mole.nelec[0]} electrons of one spin"
        )
    return mole


def count_electrons(atoms: tuple[Atom, ...], charge: int) -> int:
    """Return the number of electrons in the whole molecule."""
    return int(sum(ELEMENTS_PROTON.get(atom.symbol, 0) for atom in atoms)) - charge


@lru_cache(maxsize=1)
def hartree_fock(system: System) -> Any:
    """Solve RHF or ROHF, and order the orbitals by occupation, then energy.

    The result is cached, so callers must not change it.
    """
    mole = _with_symmetry(build_mole(system))
    # For one electron scf.RHF gives the core Hamiltonian's orbitals, which are not canonical.
    open_shell = scf.hf_symm.ROHF if mole.symmetry else scf.rohf.ROHF
    field = converged(open_shell(mole) if system.spin else scf.RHF(mole))
    if not field.converged:
        raise LedgerError("Hartree-Fock did not converge, so there is no reference to certify by")
    order = np.lexsort((field.mo_energy, -field.mo_occ))
    irreps = field.get_orbsym() if mole.symmetry else np.zeros(len(order), dtype=int)
    field.mo_coeff = lib.tag_array(field.mo_coeff[:, order], orbsym=irreps[order])
    field.mo_energy, field.mo_occ = np.asarray(field.mo_energy)[order], field.mo_occ[order]
    return field


def converged(field: Any, density: Any = None) -> Any:
    """Solve the field by DIIS. If that stalls, take second-order steps and try again."""
    field.gcp = None  # Without this attribute, PySCF imports all of its modules to look for it.
    field.set(conv_tol=1e-11, conv_tol_grad=1e-7, max_cycle=100, chkfile=None).kernel(density)
    if field.converged:
        return field
    newton = field.newton().run()
    field.kernel(newton.make_rdm1())
    return field if field.converged else newton.undo_soscf()


def _require_basis(basis: str, symbol: str) -> None:
    if Path(basis).is_file():
        raise UsageError(f"PySCF would read the file {basis} here in place of the basis: move it")
    with warnings.catch_warnings(action="ignore"):
        try:
            known = gto.basis.load(basis, symbol)
        except (BasisNotFoundError, KeyError, OSError):
            known = None
        if not known:
            raise UsageError(f"PySCF has no basis {basis} for {symbol}")
        try:
            potential = basis.startswith("gth") or gto.basis.load_ecp(basis, symbol)
        except (RuntimeError, TypeError):  # PySCF raises these if the basis has no core potential.
            potential = None
    if potential:
        raise UsageError(f"{basis} needs a core potential for {symbol}: use an all-electron basis")


def _with_symmetry(mole: Any) -> Any:
    """Give the molecule its Abelian point group, if it has that symmetry to the last digits.

    PySCF accepts coordinates that are 1e-5 off, and its orbitals are then not orthonormal.
    """
    try:
        symmetric = mole.copy().build(symmetry=True, parse_arg=False)
        if subgroup := _ABELIAN_SUBGROUPS.get(symmetric.groupname):
            symmetric.build(symmetry_subgroup=subgroup, parse_arg=False)
    except (PointGroupSymmetryError, IndexError):
        return mole
    overlap = symmetric.intor_symmetric("int1e_ovlp")
    mixing = [abs(a.T @ overlap @ b).max() for a, b in combinations(symmetric.symm_orb, 2)]
    return symmetric if mixing and max(mixing) < _EXACT_SYMMETRY else mole
