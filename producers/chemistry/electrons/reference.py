"""The symmetries of the integrals, and the lowest state in the start determinant's sector."""

from dataclasses import dataclass, replace

import numpy as np

from ledger.errors import LedgerError
from ledger.formats.chemistry.documents import Integrals
from producers.chemistry.engine.arithmetic import Masks, Reals
from producers.chemistry.engine.binary import null_space
from producers.chemistry.engine.measurement import Problem
from producers.chemistry.engine.sector import hamiltonian_operator, target_sector, unpacked
from producers.chemistry.engine.seeded import uniform

_NEARLY_ZERO_HA = (1e-4, 1e-6)
_ZERO_HA = 1e-9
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
    """Take as many near symmetries as keep the energy that the exact symmetries give."""
    exact = _lowest(replace(integrals, symmetries=_symmetries(integrals, _ZERO_HA)))
    for threshold in _NEARLY_ZERO_HA:
        symmetries = _symmetries(integrals, threshold)
        if symmetries == exact.integrals.symmetries:
            break
        near = _lowest(replace(integrals, symmetries=symmetries))
        if near.integrals.reference_ha - exact.integrals.reference_ha < _KEEPS_REFERENCE_HA:
            return near
    return exact


def _symmetries(integrals: Integrals, threshold: float) -> tuple[int, ...]:
    """Orbital 0 is in none: a mask's complement says the same, given the electron count."""
    flips = {1}
    for tensor in unpacked(integrals):
        bits = 1 << np.argwhere(np.abs(tensor) > threshold)
        flips.update(np.bitwise_xor.reduce(bits, axis=1).tolist())
    return tuple(null_space(sorted(flips), integrals.active_orbitals))


def _lowest(integrals: Integrals) -> Reference:
    """Higher spins share these determinants, and are lifted until none lies lowest."""
    # Counted from above the answer, which ARPACK's relative tolerance needs to be far from zero.
    zero = integrals.hf_ha + 1.0
    problem = Problem(target_sector(integrals), hamiltonian_operator(integrals, zero=zero))
    for weight in _SPIN_WEIGHTS_HA:
        state = _lowest_vector(problem, weight)
        if problem.excess.expectation(state) < 1e-11:
            energy = zero + problem.hamiltonian.expectation(state)
            determinants = problem.hamiltonian.space.determinants
            return Reference(replace(integrals, reference_ha=energy), determinants, state)
    raise LedgerError("the reference did not converge on a state of the requested spin")


def _lowest_vector(problem: Problem, spin_weight: float) -> Reals:
    """Lanczos starts at random: from a determinant it could miss a state of a hidden symmetry."""
    from scipy.sparse.linalg import ArpackError, LinearOperator, eigsh

    def apply(state: Reals) -> Reals:
        image = problem.hamiltonian.apply(state)
        return image + spin_weight * problem.excess.apply(state) if spin_weight else image

    size = len(problem.hamiltonian.diagonal)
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
