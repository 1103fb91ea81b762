"""The step vqe/integrals for a geometry: its orbitals, their Hamiltonian and its reference."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import lru_cache, partial
from itertools import pairwise
from typing import Any

import numpy as np
from pyscf import ao2mo, lib, mcscf, scf

from ledger.disk.documents import sha256
from ledger.errors import LedgerError, UsageError
from ledger.formats.chemistry import codec
from ledger.formats.chemistry.documents import Atom, Integrals, Molecule
from producers.chemistry.electrons import (
    active_space,
    carrying,
    casscf,
    given,
    mean_field,
    point_group,
    reference,
    stability,
    states,
)
from producers.chemistry.electrons.mean_field import running_pyscf, system_of
from producers.chemistry.electrons.reference import Reference
from producers.chemistry.engine.arithmetic import Reals

Geometry = tuple[float, ...]
"""The x, y and z of each atom, and then of each ghost atom."""

_SAME_SOLUTION_HA = 1e-7
_SAME_SPACE = 0.8


@dataclass(frozen=True, eq=False)
class _Solution:
    """Solved integrals, and all their orbitals, over Löwdin's functions so that they can move."""

    integrals: Integrals
    orbitals: Reals

    @property
    def active(self) -> Reals:
        used = len(self.integrals.coefficients)
        return self.orbitals[:, used - self.integrals.active_orbitals : used]


@running_pyscf()
def derive_integrals(
    molecule: bytes, start_bond: Sequence[int], curve: tuple[Geometry, ...]
) -> Integrals:
    """Return the integrals of the state that a stored molecule asks for.

    `curve` lists the geometries of a scan, its own among them. CASSCF then also starts from the
    neighbours' orbitals, and the lowest solution is kept.
    """
    subject = codec.load(Molecule, molecule)
    if curve:
        if geometry_of(subject) not in curve or len(set(map(len, curve))) != 1:
            raise LedgerError("the parameter `curve` must list geometries of this molecule")
        shape = replace(_moved(subject, curve[0]), name="curve", scan=None)
        found = _along(codec.dump(shape), curve)[curve.index(geometry_of(subject))]
        if isinstance(found, LedgerError):
            raise found
    else:
        found = _solved(subject, start_bond)
    stable = stability.solutions(system_of(subject))[-1]
    integrals = _with_closed_shell_start(found, subject, stable)
    return _completed(integrals, subject, stable, sha256(molecule))


@running_pyscf()
def integrals_in_start_symmetry(molecule: bytes, start_bond: Sequence[int]) -> Integrals:
    """Return the integrals of the lowest state that has the Hartree-Fock determinant's symmetry.

    This is version 1 of the step. It still serves the catalogue, where that is the ground state.
    """
    subject = codec.load(Molecule, molecule)
    field = mean_field.hartree_fock(system_of(subject))

    def reference_on(orbitals: Reals) -> Reference:
        return reference.solve(_transform(field, subject, orbitals))

    orbitals = active_space.arranged(field, subject)
    if _is_optimised(subject, orbitals):
        start = _casscf_start(field, subject, orbitals, start_bond)
        found, _ = casscf.optimise_orbitals(*start, subject, reference_on, guided=False)
    else:
        found = reference_on(orbitals)
    return _completed(found.integrals, subject, field, sha256(molecule))


@running_pyscf()
def unsolved_integrals(molecule: bytes, fcidump: bytes | None) -> tuple[Integrals, list[str]]:
    """Return the integrals of a problem of any size, with no reference energy and no symmetries."""
    if fcidump is not None:
        return given.unsolved(molecule, fcidump), []
    subject = codec.load(Molecule, molecule)
    if subject.orbitals == "casscf":
        raise UsageError("CASSCF needs the exact state: use Hartree-Fock orbitals, or an FCIDUMP")
    field = stability.solutions(system_of(subject))[0]
    integrals = _transform(field, subject, active_space.arranged(field, subject))
    return _completed(integrals, subject, field, sha256(molecule)), []


def geometry_of(molecule: Molecule) -> Geometry:
    """Return a molecule's coordinates as the parameter `curve` lists them."""
    return tuple(value for atom in (*molecule.atoms, *molecule.ghosts) for value in atom[1:])


def _solved(molecule: Molecule, start_bond: Sequence[int] = ()) -> _Solution:
    """Solve from the symmetric and from the stable Hartree-Fock solution, and keep the lower.

    Irreps and orbital numbers refer to the symmetric solution, so with those it is the only one.
    """
    fields = stability.solutions(system_of(molecule))
    chosen = (molecule.active_indices, molecule.active_irreps, molecule.own_orbitals, start_bond)
    if molecule.irrep or any(chosen):
        fields = fields[:1]
    elif molecule.orbitals == "hf":  # Where both give one energy, the stable one starts lower.
        fields = fields[::-1]
    found, faults = list[_Solution](), []
    for field in fields:
        orbitals = active_space.arranged(field, molecule)
        try:
            if _is_optimised(molecule, orbitals):
                found.append(
                    _optimised(*_casscf_start(field, molecule, orbitals, start_bond), molecule)
                )
            else:
                integrals = _reference_on(field, molecule, orbitals).integrals
                found.append(_Solution(integrals, carrying.to_lowdin(field.mol, orbitals)))
        except LedgerError as error:
            faults.append(error)
    if not found:
        raise faults[0]
    return _lowest(found)


@lru_cache(maxsize=16)  # Every point of a curve asks for the whole of it.
def _along(shape: bytes, curve: tuple[Geometry, ...]) -> list[_Solution | LedgerError]:
    """Solve each point, and then carry orbitals forwards and backwards where neighbours differ."""
    molecules = [_moved(codec.load(Molecule, shape), geometry) for geometry in curve]
    found = [_attempt(partial(_solved, molecule)) for molecule in molecules]
    indices = range(len(curve))
    for before, now in (*pairwise(indices), *pairwise(reversed(indices))):
        source, own = found[before], found[now]
        if isinstance(source, LedgerError):
            continue
        if isinstance(own, LedgerError) or _likeness(source, own) < _SAME_SPACE:
            carried = _attempt(partial(_carried, source, molecules[now]))
            if not isinstance(carried, LedgerError):
                found[now] = carried if isinstance(own, LedgerError) else _lowest([carried, own])
    return found


def _with_closed_shell_start(found: _Solution, molecule: Molecule, field: Any) -> Integrals:
    """Mix the two open shells of a CASSCF singlet, unless the user has named irreps.

    The pair ab + ba is x² - y² in x, y = (a ± b) / √2, and the energy does not change. UCCSD
    reaches such a state from x², but not from ab.
    """
    integrals, orbitals = found.integrals, carrying.from_lowdin(field.mol, found.orbitals)
    size, start = molecule.active_orbitals, integrals.start_determinant
    cores = len(integrals.coefficients) - size
    shells = [cores + p for p in range(size) if (start >> 2 * p & 3).bit_count() == 1]
    named = molecule.irrep or molecule.active_irreps
    if molecule.orbitals != "casscf" or molecule.spin or named or len(shells) != 2:
        return integrals
    orbitals[:, shells] = orbitals[:, shells] @ np.array([[1, 1], [1, -1]]) / np.sqrt(2)
    return _reference_on(field, molecule, orbitals).integrals


def _attempt(solve: partial[_Solution]) -> _Solution | LedgerError:
    try:
        with running_pyscf():
            return solve()
    except LedgerError as error:
        return error


def _carried(source: _Solution, molecule: Molecule) -> _Solution:
    field = mean_field.hartree_fock(system_of(molecule))
    orbitals = carrying.from_lowdin(field.mol, source.orbitals)
    return _optimised(*_casscf_start(field, molecule, orbitals, ()), molecule)


def _likeness(one: _Solution, other: _Solution) -> float:
    """Return the cosine of the largest angle between two active spaces."""
    return float(np.linalg.svd(one.active.T @ other.active, compute_uv=False).min())


def _lowest(solutions: Sequence[_Solution]) -> _Solution:
    """Return the first of the solutions that have the lowest reference energy."""
    lowest = min(each.integrals.reference_ha for each in solutions)
    return next(s for s in solutions if s.integrals.reference_ha < lowest + _SAME_SOLUTION_HA)


def _moved(molecule: Molecule, geometry: Geometry) -> Molecule:
    places = np.reshape(geometry, (-1, 3)).tolist()
    centres = zip((*molecule.atoms, *molecule.ghosts), places, strict=True)
    atoms = tuple(Atom(atom.symbol, *place) for atom, place in centres)
    real = len(molecule.atoms)
    return replace(molecule, atoms=atoms[:real], ghosts=atoms[real:])


def _is_optimised(molecule: Molecule, orbitals: Reals) -> bool:
    return molecule.orbitals == "casscf" and len(orbitals) > 1  # One function cannot be rotated.


def _casscf_start(
    field: Any, molecule: Molecule, orbitals: Reals, start_bond: Sequence[int]
) -> tuple[Any, Reals]:
    """Return the field and orbitals that start CASSCF, without symmetry if they break it."""
    if start_bond:
        cores = (field.mol.nelectron - molecule.active_electrons) // 2
        window = range(cores, cores + molecule.active_orbitals)
        orbitals = casscf.localised_start(field, orbitals, window, start_bond)
    elif point_group.irreps_of(field.mol, orbitals) is not None:
        return field, orbitals
    plain = scf.RHF(mean_field.without_symmetry(field.mol))
    plain._eri, plain.e_tot = field._eri, field.e_tot
    return plain, orbitals


def _optimised(field: Any, orbitals: Reals, molecule: Molecule) -> _Solution:
    reference_on = partial(_reference_on, field, molecule)
    found, orbitals = casscf.optimise_orbitals(field, orbitals, molecule, reference_on, guided=True)
    return _Solution(found.integrals, carrying.to_lowdin(field.mol, orbitals))


def _reference_on(field: Any, molecule: Molecule, orbitals: Reals) -> Reference:
    integrals = _transform(field, molecule, orbitals)
    if molecule.irrep is None:
        return states.solve(integrals, states.Target(molecule.root))
    active = np.array(integrals.coefficients[-molecule.active_orbitals :]).T
    irreps = point_group.irreps_of(field.mol, active)
    if irreps is None:
        raise LedgerError(f"the orbitals break the point group, so no state is {molecule.irrep}")
    irrep = point_group.numbers(field.mol)[point_group.spelled(field.mol, molecule.irrep)]
    return states.solve(integrals, states.Target(molecule.root, irrep, irreps))


def _transform(field: Any, molecule: Molecule, orbitals: Reals) -> Integrals:
    """Return the integrals over the given orbitals, with no symmetries or reference energy yet."""
    size = molecule.active_orbitals
    casci = mcscf.casci.CASCI(field, size, molecule.active_electrons)
    one_body, core_ha = casci.get_h1eff(orbitals)
    return Integrals(
        molecule_sha256="",
        active_orbitals=size,
        alpha_electrons=int(casci.nelecas[0]),
        beta_electrons=int(casci.nelecas[1]),
        coefficients=mean_field.rows(orbitals[:, : casci.ncore + size]),
        hf_coefficients=(),
        core_ha=float(core_ha),
        one_body=tuple(lib.pack_tril(one_body).tolist()),
        two_body=tuple(ao2mo.restore(8, casci.get_h2eff(orbitals), size).ravel().tolist()),
        symmetries=(),
        hf_ha=float(field.e_tot),
        reference_ha=0.0,
    )


def _completed(integrals: Integrals, molecule: Molecule, field: Any, digest: str) -> Integrals:
    """Name the molecule and its Hartree-Fock solution, whose orbitals are added if they differ."""
    apart = molecule.orbitals != "hf" or integrals.hf_ha != field.e_tot
    occupied = np.asarray(field.mo_coeff)[:, field.mo_occ > 0]
    return replace(
        integrals,
        molecule_sha256=digest,
        hf_ha=float(field.e_tot),
        hf_coefficients=mean_field.rows(occupied) if apart else (),
    )
