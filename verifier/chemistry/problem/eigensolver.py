"""Finds the lowest eigenpair of a symmetric operator, from a random start.

A solver that starts from a determinant keeps that determinant's symmetries, and can settle on an
excited state. This one has a positive preconditioner, so each step lowers the Rayleigh quotient,
whose only local minimum is the lowest state.
"""

from collections.abc import Callable

import numpy as np

from ledger.errors import UnavailableError
from verifier.chemistry import policy
from verifier.chemistry.problem.vectors import Array

_SUBSPACE, _KEPT_AT_RESTART = 48, 12
_PRECONDITIONER_SHIFT_HA = 0.1


def lowest(
    apply: Callable[[Array], Array],
    diagonal: Array,
    start: Array,
    project: Callable[[Array], Array] = lambda vector: vector,
    *,
    tolerance: float = policy.RESIDUAL_HA,
) -> tuple[float, Array]:
    """Return the lowest eigenvalue and its vector in the range of `project`, by Davidson."""
    preconditioner = 1 / (diagonal - diagonal.min() + _PRECONDITIONER_SHIFT_HA)
    basis, images = np.empty((2, _SUBSPACE, start.size))
    matrix = np.empty((_SUBSPACE, _SUBSPACE))
    size, direction = 0, preconditioner * start
    for _ in range(policy.MAX_ITERATIONS):
        for _ in range(2):  # The second pass removes what rounding left after the first.
            direction = project(direction - basis[:size] @ direction @ basis[:size])
            direction = direction / np.linalg.norm(direction)
        basis[size], images[size] = direction, project(apply(direction))
        matrix[size, : size + 1] = basis[: size + 1] @ images[size]
        size += 1
        values, vectors = np.linalg.eigh(matrix[:size, :size])
        state = vectors[:, 0] @ basis[:size]
        residual = vectors[:, 0] @ images[:size] - values[0] * state
        if np.linalg.norm(residual) <= tolerance:
            return float(values[0]), state
        if size == _SUBSPACE:
            size, kept = _KEPT_AT_RESTART, vectors[:, :_KEPT_AT_RESTART].T
            basis[:size], images[:size] = kept @ basis, kept @ images
            matrix[:size, :size] = np.diag(values[:size])
        direction = preconditioner * residual
    raise UnavailableError(f"the eigensolver did not converge in {policy.MAX_ITERATIONS} steps")
