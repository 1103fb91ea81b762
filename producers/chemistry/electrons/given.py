"""Poses the problem of an FCIDUMP, whose orbitals may come in any order, or be lattice sites."""

from dataclasses import replace
from itertools import combinations
from typing import Any

import numpy as np
from pyscf import ao2mo, gto, lib

from ledger.disk.documents import sha256
from ledger.errors import LedgerError
from ledger.formats.chemistry import codec
from ledger.formats.chemistry.documents import Integrals, Molecule
from ledger.formats.chemistry.fcidump import Fcidump, read_fcidump
from producers.chemistry.electrons import mean_field, reference, stability, states
from producers.chemistry.engine import sector
from producers.chemistry.engine.arithmetic import Masks, Reals
from producers.chemistry.engine.binary import mask

_SAME_HA = 1e-9
_STATIONARY = 1e-6
_LEAST_OVERLAP = 0.5


@mean_field.running_pyscf()
def given_integrals(molecule: bytes, fcidump: bytes, *, keep_orbitals: bool) -> Integrals:
    """Return the file's integrals, with a mean field and the state that the molecule asks for.

    If no determinant of the file's orbitals is near the mean field, as for lattice sites, the
    orbitals are rotated to the mean field's, unless `keep_orbitals`.
    """
    given = read_fcidump(fcidump, "FCIDUMP")
    target = _target(codec.load(Molecule, molecule), given)
    occupations = _best_occupations(given)
    integrals = _starting_from(given, occupations, sha256(molecule))
    filled = np.eye(given.orbitals)[:, np.argsort(-occupations, kind="stable")]
    model, shells = _model(given), np.sort(occupations)[::-1].astype(float)
    field = _mean_field(model, filled, shells)
    if field is None:
        solved = states.solve(integrals, target).integrals
        return replace(solved, hf_ha=_start_energy(solved))
    up = integrals.alpha_electrons
    orbitals = np.asarray(field.mo_coeff)
    integrals = replace(
        integrals, hf_ha=float(field.e_tot), hf_coefficients=mean_field.rows(orbitals[:, :up])
    )
    overlap = np.prod(
        [np.linalg.det(filled[:, :n].T @ orbitals[:, :n]) for n in model.mol.nelec if n]
    )
    is_a_start = overlap**2 > _LEAST_OVERLAP or (
        np.linalg.norm(model.get_grad(filled, shells)) < _STATIONARY
    )
    if not (is_a_start or keep_orbitals or target.irrep is not None):
        repulsion = ao2mo.restore(8, ao2mo.full(given.two_body, orbitals), given.orbitals)
        integrals = replace(
            integrals,
            start=None,
            coefficients=mean_field.rows(orbitals),
            one_body=tuple(lib.pack_tril(orbitals.T @ model.get_hcore() @ orbitals).tolist()),
            two_body=tuple(repulsion.ravel().tolist()),
        )
    return states.solve(integrals, target).integrals


@mean_field.running_pyscf()
def integrals_in_file_order(molecule: bytes, fcidump: bytes) -> Integrals:
    """Replay version 1 of the step, which filled the first orbitals and kept their symmetry."""
    integrals = read_fcidump(fcidump, "FCIDUMP").as_integrals(sha256(molecule))
    return reference.solve(replace(integrals, hf_ha=_start_energy(integrals))).integrals


def unsolved(molecule: bytes, fcidump: bytes) -> Integrals:
    """Return the file's integrals with a low determinant and its energy, and no reference."""
    given = read_fcidump(fcidump, "FCIDUMP")
    return _starting_from(given, _best_occupations(given), sha256(molecule))


def _target(molecule: Molecule, given: Fcidump) -> states.Target:
    if molecule.irrep is None:
        return states.Target(molecule.root)
    if not molecule.irrep.isdigit() or not given.irrep_codes():
        raise LedgerError("an FCIDUMP's irrep is a number, and needs ORBSYM in the file")
    return states.Target(
        molecule.root, int(molecule.irrep) - given.first_irrep, given.irrep_codes()
    )


def _start_energy(integrals: Integrals) -> float:
    problem = sector.pose(replace(integrals, reference_ha=0.0))
    start = problem.hamiltonian.space.basis_state(problem.sector.start)
    return problem.hamiltonian.expectation(start)


def _starting_from(given: Fcidump, occupations: Masks, molecule_sha256: str) -> Integrals:
    start = mask(
        2 * p + spin for p, held in enumerate(occupations.tolist()) for spin in range(held)
    )
    energy = float(_energies(given, occupations[None])[0])
    return replace(given.as_integrals(molecule_sha256), start=start, hf_ha=energy)


def _best_occupations(given: Fcidump) -> Masks:
    """Return the electrons in each orbital of a low determinant, whose open shells are all up.

    It fills the orbitals in the file's order, by their stated energies, and by h_pp. From each of
    these it exchanges the occupations of two orbitals for as long as that lowers the energy.
    """
    size, up = given.orbitals, (given.electrons + given.spin) // 2
    shells = (np.arange(size) < up).astype(np.int64) + (np.arange(size) < up - given.spin)
    orders = [np.arange(size), np.array(given.orbital_energies or range(size))]
    orders.append(np.diag(lib.unpack_tril(given.one_body)))
    swaps = np.tile(np.arange(size), (1 + size * (size - 1) // 2, 1))
    for swap, (p, q) in zip(swaps[1:], combinations(range(size), 2), strict=True):
        swap[[p, q]] = q, p
    found = []
    for order in orders:
        occupations = shells[np.argsort(np.argsort(order, kind="stable"))]
        while (energies := _energies(given, occupations[swaps])).min() < energies[0] - _SAME_HA:
            occupations = occupations[swaps[energies.argmin()]]
        found.append(occupations)
    energies = _energies(given, np.array(found))
    return np.asarray(found[int(np.argmax(energies < energies.min() + _SAME_HA))])


def _energies(given: Fcidump, occupations: Masks) -> Reals:
    """Return the energy of the determinant in each row, by the Slater-Condon rule."""
    pair = lib.unpack_tril(np.arange(len(given.one_body), dtype=float)).astype(np.int64)
    own = np.diag(pair)
    high, low = np.maximum.outer(own, own), np.minimum.outer(own, own)
    coulomb, exchange = (
        given.two_body[high * (high + 1) // 2 + low],
        given.two_body[pair * (pair + 3) // 2],
    )
    energies = given.core + occupations @ given.one_body[own]
    energies += np.sum(occupations @ coulomb * occupations, axis=1) / 2
    for spin in (occupations > 0, occupations > 1):
        energies -= np.sum(spin @ exchange * spin, axis=1) / 2
    return np.asarray(energies)


def _model(given: Fcidump) -> Any:
    """Return an unsolved field whose basis functions are the file's orbitals."""
    mole = gto.M(verbose=0, parse_arg=False)
    mole.set(nelectron=given.electrons, spin=given.spin, nao=given.orbitals, incore_anyway=True)
    field = mean_field.unsolved(mole)
    field._eri = given.two_body
    field.get_hcore = lambda *_: lib.unpack_tril(given.one_body)
    field.get_ovlp = lambda *_: np.eye(given.orbitals)
    field.energy_nuc = lambda *_: given.core
    return field


def _mean_field(model: Any, filled: Reals, shells: Reals) -> Any:
    """Return the lowest stable solution from the best determinant and from h's eigenvectors."""
    starts = (filled, np.linalg.eigh(model.get_hcore())[1])
    tried = (mean_field.second_order(model, orbitals, shells) for orbitals in starts)
    best = None
    for field in (stability.descended(each) for each in tried if each.converged):
        if best is None or field.e_tot < best.e_tot - _SAME_HA:
            best = field
    return best
