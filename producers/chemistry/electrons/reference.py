"""Finds the integrals' symmetries, and the lowest state of one symmetry sector."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy.sparse.linalg import ArpackError, LinearOperator, eigsh

from ledger.errors import LedgerError
from ledger.formats.chemistry.documents import Integrals
from producers.chemistry.engine import sector
from producers.chemistry.engine.arithmetic import Masks, Reals, uniform
from producers.chemistry.engine.binary import has_parities, null_space
from producers.chemistry.engine.determinants import Matrix

_NEARLY_ZERO_HA = (1e-4, 1e-6)
ZERO_HA = 1e-9
_ROUNDING_HA = 1e-6
_KEEPS_REFERENCE_HA = 1e-9
_DENSE_SIZE = 64
_SPIN_WEIGHTS_HA = (0.0, 0.5, 4.0, 64.0)


@dataclass(frozen=True)
class Reference:
    """The integrals with their symmetries and reference energy, and the state that has it."""

    integrals: Integrals
    determinants: Masks
    amplitudes: Reals


def solve(integrals: Integrals) -> Reference:
    """Find the lowest state that has the start determinant's symmetry."""
    exact = _lowest(replace(integrals, symmetries=symmetries(integrals, ZERO_HA)))
    return with_near_symmetries(exact)


def with_near_symmetries(exact: Reference, including: Sequence[int] = ()) -> Reference:
    """Use as many near symmetries as leave the reference's energy unchanged."""
    integrals = exact.integrals
    for threshold in _NEARLY_ZERO_HA:
        found = symmetries(integrals, threshold, including)
        if found == integrals.symmetries:
            break
        near = _lowest(replace(integrals, symmetries=found))
        if near.integrals.reference_ha - integrals.reference_ha < _KEEPS_REFERENCE_HA:
            return near
    return exact


def symmetries(
    integrals: Integrals, threshold: float, including: Sequence[int] = ()
) -> tuple[int, ...]:
    """Return the orbital masks whose parity H keeps. Of two complements, one omits orbital 0.

    The masks `including` are kept although rounding may break them by more than the threshold.
    """
    flips = set()
    for tensor in sector.unpacked(integrals):
        large = np.abs(tensor) > threshold
        flipped = np.bitwise_xor.reduce(1 << np.argwhere(large), axis=1)
        kept = has_parities(flipped, including, like=0)
        if (size := np.abs(tensor[large][~kept]).max(initial=0)) > max(threshold, _ROUNDING_HA):
            raise LedgerError(
                f"the orbitals do not have their stated irreps: an integral of {size:.2g} Ha "
                "breaks the symmetry"
            )
        flips.update(flipped[kept].tolist())
    return tuple(null_space(sorted({1, *flips}), integrals.active_orbitals))


def lowest_state(problem: sector.SectorProblem, *, deflation_ha: float = 0.0) -> Reals:
    """Find the lowest state of the requested spin, penalising higher spins until it wins."""
    matrix = problem.deflated(problem.hamiltonian, weight=deflation_ha)
    for weight in _SPIN_WEIGHTS_HA:
        state = _lowest_vector(problem, matrix, weight)
        if problem.excess.expectation(state) < 1e-11:
            return state
    raise LedgerError("the reference did not converge on a state of the requested spin")


def _lowest(integrals: Integrals) -> Reference:
    # ARPACK's tolerance is relative, so energies are counted from well above the answer.
    zero = integrals.hf_ha + 1.0
    operator = sector.hamiltonian_operator(integrals, zero=zero)
    problem = sector.SectorProblem(sector.target_sector(integrals), operator)
    state = lowest_state(problem)
    energy = zero + problem.hamiltonian.expectation(state)
    determinants = problem.hamiltonian.space.determinants
    return Reference(replace(integrals, reference_ha=energy), determinants, state)


def _lowest_vector(problem: sector.SectorProblem, matrix: Matrix, spin_weight: float) -> Reals:
    """Diagonalise H. Lanczos starts at random, so that no hidden symmetry can hide a state."""

    def apply(state: Reals) -> Reals:
        image = matrix.apply(state)
        return image + spin_weight * problem.excess.apply(state) if spin_weight else image

    size = len(matrix.diagonal)
    if size <= _DENSE_SIZE:
        vectors = np.linalg.eigh(np.array([apply(row) for row in np.eye(size)]))[1]
    else:
        operator = LinearOperator((size, size), matvec=apply, dtype=float)
        start = problem.project(uniform(size, seed=0, stream=0))
        try:
            vectors = eigsh(operator, k=1, which="SA", v0=start, tol=1e-8, maxiter=500)[1]
        except ArpackError as error:
            raise LedgerError("the reference did not converge") from error
    return np.array(vectors[:, 0], dtype=float)
