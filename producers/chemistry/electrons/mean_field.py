"""Builds a molecule for PySCF, and finds its Hartree-Fock orbitals.

Throughout this package, `mole` is PySCF's molecule and `field` is its self-consistent field.
"""

import re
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
from threadpoolctl import threadpool_limits

from ledger.errors import LedgerError, UsageError
from ledger.formats.chemistry.documents import MAX_ATOMIC_ORBITALS, Atom, Molecule
from producers.chemistry.electrons.point_group import with_symmetry
from producers.chemistry.engine.arithmetic import Reals

_CLOSEST_ANGSTROM = 0.1
_GHOST = "GHOST-"
_GUESSES = ("minao", "mod_huckel", "1e")
_NEWTON_RUNS = 3
_STATIONARY = 1e-6


@dataclass(frozen=True)
class System:
    """The part of a molecule's description that decides its Hartree-Fock solution."""

    atoms: tuple[Atom, ...]
    basis: str
    charge: int
    spin: int
    element_basis: tuple[tuple[str, str], ...] = ()
    core_potentials: tuple[tuple[str, str], ...] = ()
    ghosts: tuple[Atom, ...] = ()


def system_of(molecule: Molecule) -> System:
    return System(
        molecule.atoms,
        molecule.basis,
        molecule.charge,
        molecule.spin,
        tuple(sorted(molecule.element_basis.items())),
        tuple(sorted(molecule.core_potentials.items())),
        molecule.ghosts,
    )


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
    names = dict(system.element_basis)
    ghosts = [atom._replace(symbol=_GHOST + atom.symbol) for atom in system.ghosts]
    centres = [*system.atoms, *ghosts]
    elements = {atom.symbol: atom.symbol.removeprefix(_GHOST) for atom in centres}
    basis = {key: _shells(names.get(each, system.basis), each) for key, each in elements.items()}
    potentials = {}
    for symbol, name in system.core_potentials:
        potentials[symbol] = core_potential(name, symbol)
        if potentials[symbol] is None:
            raise UsageError(f"PySCF has no core potential {name} for {symbol}")
    for (i, first), (j, second) in combinations(enumerate(centres, 1), 2):
        if dist(first[1:], second[1:]) < _CLOSEST_ANGSTROM:
            raise UsageError(f"atoms {i} and {j} are less than {_CLOSEST_ANGSTROM} ångström apart")
    electrons = count_electrons(system.atoms, system.charge)
    electrons -= sum(potentials[a.symbol][0] for a in system.atoms if a.symbol in potentials)
    if electrons < max(1, system.spin) or (electrons - system.spin) % 2:
        raise UsageError(
            f"charge {system.charge} leaves {electrons} electrons, which cannot have spin "
            f"{system.spin} (the number of unpaired electrons, 2S)"
        )
    mole = gto.M(
        atom=[(atom.symbol, atom[1:]) for atom in centres],
        basis=basis if names or ghosts else system.basis,
        ecp=potentials,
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


def core_potential(name: str, symbol: str) -> Any:
    """Return an element's core potential of this name, or None if PySCF has none."""
    return _load(gto.basis.load_ecp, name, symbol)


def core_potential_of(basis: str, symbol: str) -> str | None:
    """Name the core potential that a basis was made for, or return None if it is all-electron."""
    family = re.match(r"ccecp(-?(he|reg|28|36))?|bfd", basis)
    names = [basis, basis.removeprefix("aug-"), *([family[0]] if family else [])]
    return next((name for name in names if core_potential(name, symbol)), None)


def count_electrons(atoms: tuple[Atom, ...], charge: int) -> int:
    """Return the number of electrons in the whole molecule."""
    return int(sum(ELEMENTS_PROTON.get(atom.symbol, 0) for atom in atoms)) - charge


@lru_cache(maxsize=1)
def hartree_fock(system: System) -> Any:
    """Solve RHF or ROHF, in the molecule's point group if that converges.

    The result is cached, so callers must not change it.
    """
    plain = build_mole(system)
    mole = with_symmetry(plain)
    field = converged(unsolved(mole))
    if not field.converged:
        field = _second_order_from_guesses(mole) or _second_order_from_guesses(plain)
    if field is None:
        raise LedgerError(
            "Hartree-Fock did not converge, by DIIS or by second-order steps from any of "
            f"{len(_GUESSES)} guesses, so there is no reference to certify by"
        )
    return ordered(field)


def unsolved(mole: Any, *, like: Any = None) -> Any:
    """Return a restricted field for the molecule, with the repulsion integrals of `like`."""
    # For one electron scf.RHF gives the core Hamiltonian's orbitals, which are not canonical.
    open_shell = scf.hf_symm.ROHF if mole.symmetry else scf.rohf.ROHF
    field = _tightened(open_shell(mole) if mole.spin else scf.RHF(mole))
    field._eri = None if like is None else like._eri
    return field


def without_symmetry(mole: Any) -> Any:
    """Return a copy of the molecule in which orbitals may break the point group."""
    return mole.copy().build(symmetry=False, parse_arg=False)


def ordered(field: Any) -> Any:
    """Order a solved field's orbitals by occupation, then energy, and label their irreps."""
    order = np.lexsort((field.mo_energy, -field.mo_occ))
    irreps = field.get_orbsym() if field.mol.symmetry else np.zeros(len(order), dtype=int)
    field.mo_coeff = lib.tag_array(field.mo_coeff[:, order], orbsym=irreps[order])
    field.mo_energy, field.mo_occ = np.asarray(field.mo_energy)[order], field.mo_occ[order]
    return field


def converged(field: Any, density: Any = None) -> Any:
    """Solve the field by DIIS. If that stalls, take second-order steps and try again."""
    _tightened(field).kernel(density)
    if field.converged:
        return field
    newton = field.newton().run()
    field.kernel(newton.make_rdm1())
    return field if field.converged else newton.undo_soscf()


def second_order(field: Any, orbitals: Reals, occupations: Reals) -> Any:
    """Return a copy of the field that is solved by Newton's method, which only goes downhill."""
    solved = field.copy()
    for _ in range(_NEWTON_RUNS):  # A run ends early when its own small eigenproblem stalls.
        if np.linalg.norm(solved.get_grad(orbitals, occupations)) < _STATIONARY:
            break
        newton = field.newton().set(max_cycle=30, ah_conv_tol=1e-16, ah_lindep=1e-20)
        orbitals = newton.run(orbitals, occupations).mo_coeff
    density = solved.make_rdm1(orbitals, occupations)
    solved.mo_energy, solved.mo_coeff = solved.canonicalize(orbitals, occupations)
    solved.mo_occ, solved.e_tot = occupations, solved.energy_tot(density)
    solved.converged = np.linalg.norm(solved.get_grad(orbitals, occupations)) < _STATIONARY
    return solved


def rows(orbitals: Reals) -> tuple[tuple[float, ...], ...]:
    """Return orbitals, which are columns, as the rows that a document stores."""
    return tuple(map(tuple, orbitals.T.tolist()))


def _tightened(field: Any) -> Any:
    field.gcp = None  # Without this attribute, PySCF imports all of its modules to look for it.
    return field.set(conv_tol=1e-11, conv_tol_grad=1e-7, max_cycle=100, chkfile=None)


def _second_order_from_guesses(mole: Any) -> Any:
    """Return the lowest solution that second-order steps reach from several guesses, if any."""
    found = []
    for guess in _GUESSES:
        field = unsolved(mole)
        damped = {"level_shift": 0.5, "damp": 0.3, "max_cycle": 20, "conv_check": False}
        rough = unsolved(mole).run(init_guess=guess, **damped)
        found.append(second_order(field, rough.mo_coeff, rough.mo_occ))
    return min((each for each in found if each.converged), key=lambda f: f.e_tot, default=None)


def _load(loader: Any, name: str, symbol: str) -> Any:
    """Return an element's basis or core potential from PySCF's library, or None."""
    if Path(name).is_file():
        raise UsageError(f"PySCF would read the file {name} here in place of the basis: move it")
    with warnings.catch_warnings(action="ignore"):
        try:
            return loader(name, symbol) or None
        except (RuntimeError, LookupError, OSError, TypeError, ValueError):
            return None


def _shells(basis: str, symbol: str) -> Any:
    if symbol not in ELEMENTS[1:]:
        raise UsageError(f"{symbol} is not an element")
    shells = _load(gto.basis.load, basis, symbol)
    if shells is None:
        raise UsageError(f"PySCF has no basis {basis} for {symbol}")
    if basis.startswith("gth"):
        raise UsageError(f"{basis} is made for periodic pseudopotentials: use a molecular basis")
    return shells
