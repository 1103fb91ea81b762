"""The exact state of a problem, for the searches that steer by it."""

import math
from collections.abc import Callable

from producers.chemistry.engine.arithmetic import Reals, dot, uniform
from producers.chemistry.engine.sector import SectorProblem

Linear = Callable[[Reals], Reals]
"""A function that applies a symmetric operator to a vector."""

_NOISE = 0.01
_CLOSE_ENOUGH_HA = 1e-9
_CLEARLY_LOWER_HA = -1e-7
_MOST_ITERATIONS = 300


def exact_state(problem: SectorProblem) -> Reals:
    """Return a unit vector ψ of the target sector with Hψ = 0, energies being counted from it.

    The noise in the first vector reaches a state that a symmetry hides from the start determinant.
    """
    start = problem.hamiltonian.space.basis_state(problem.sector.start)
    noise = _NOISE / math.sqrt(len(start)) * uniform(len(start), seed=0, stream=0)
    first = problem.project(start + noise)
    return _settled(lambda vector: problem.project(problem.hamiltonian.apply(vector)), first)


def has_lower_state(operator: Linear, size: int) -> bool:
    """Say whether an operator on vectors of this size has a negative eigenvalue."""
    state = _settled(operator, uniform(size, seed=0, stream=0))
    return dot(state, operator(state)) < _CLEARLY_LOWER_HA


def _settled(operator: Linear, state: Reals) -> Reals:
    """Lower ⟨x|A|x⟩ by conjugate gradients until it is no longer positive, and normalise x.

    If A has no negative eigenvalue, this removes from x all but its part in the null space of A.
    """
    direction = residual = -operator(state)
    for _ in range(_MOST_ITERATIONS):
        if -dot(state, residual) <= _CLOSE_ENOUGH_HA * dot(state, state):
            break
        image, size = operator(direction), dot(residual, residual)
        curvature = dot(direction, image)
        if curvature <= 0.0:
            state = direction
            break
        state = state + size / curvature * direction
        residual = residual - size / curvature * image
        direction = residual + dot(residual, residual) / size * direction
    return state / math.sqrt(dot(state, state))
