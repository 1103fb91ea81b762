"""The portable minimisers: BFGS and Adam."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from producers.chemistry.engine.arithmetic import Reals, dot, largest, symmetric_product
from producers.chemistry.engine.kernels import kernel

Objective = Callable[[Reals], tuple[float, Reals]]
"""An objective takes angles, and returns the energy and its gradient."""

_SUFFICIENT_DECREASE = 1e-4
_LONGEST_MOVE = 1.0  # The energy is periodic, so a move of more radians than this is a guess.
_ENERGY_RESOLUTION = 1e-15  # A predicted gain of fewer hartrees than this is lost in rounding.


@dataclass(frozen=True)
class Point:
    """A minimiser's current angles, with what BFGS has learnt of the curvature on its way there."""

    angles: Reals
    energy: float
    gradient: Reals
    inverse_hessian: Reals
    iterations: int = 0


def bfgs(objective: Objective, point: Point, tolerance: float, max_iterations: int) -> Point:
    """Descend until no slope exceeds `tolerance`, or until rounding hides any further gain."""
    for _ in range(max_iterations):
        if largest(point.gradient) <= tolerance:
            break
        following = _line_search(objective, point)
        if following is None:
            break
        point = following
    return point


def _line_search(objective: Objective, point: Point) -> Point | None:
    """Step along the quasi-Newton direction, shortening the step until the energy falls enough."""
    direction = -symmetric_product(point.inverse_hessian, point.gradient)
    slope = dot(direction, point.gradient)
    length = _LONGEST_MOVE / max(_LONGEST_MOVE, largest(direction))
    while -length * slope > _ENERGY_RESOLUTION:
        move = length * direction
        energy, gradient = objective(point.angles + move)
        gain = energy - point.energy
        if gain <= _SUFFICIENT_DECREASE * length * slope:
            inverse = _updated(point.inverse_hessian, move, gradient - point.gradient)
            return Point(point.angles + move, energy, gradient, inverse, point.iterations + 1)
        length *= min(0.5, max(0.1, 0.5 * length * slope / (length * slope - gain)))
    return None


def _updated(inverse: Reals, move: Reals, change: Reals) -> Reals:
    curvature = dot(move, change)
    if curvature <= 0.0:
        # The energy bends downwards here: lengthen the next move, and stay positive definite.
        return 2.0 * inverse if largest(move) < 0.5 * _LONGEST_MOVE else inverse
    image = symmetric_product(inverse, change)
    partner = (0.5 * (1.0 + dot(change, image) / curvature) * move - image) / curvature
    return plus_symmetrised(inverse, move, partner)


@kernel
def plus_symmetrised(matrix: Reals, left: Reals, right: Reals) -> Reals:
    """Return matrix + left rightᵀ + right leftᵀ."""
    result = np.empty((len(left), len(left)))
    for row in range(len(left)):
        for column in range(len(left)):
            change = left[row] * right[column] + left[column] * right[row]
            result[row, column] = matrix[row, column] + change
    return result


def adam(
    objective: Objective, point: Point, tolerance: float, max_iterations: int, learning_rate: float
) -> Point:
    """Run Adam with decay rates 0.9 and 0.999. It can climb, so return the best point visited."""
    best = point
    mean, square = np.zeros(len(point.angles)), np.zeros(len(point.angles))
    mean_bias = square_bias = 1.0
    for _ in range(max_iterations):
        if largest(best.gradient) <= tolerance:
            break
        mean = 0.9 * mean + 0.1 * point.gradient
        square = 0.999 * square + 0.001 * (point.gradient * point.gradient)
        mean_bias, square_bias = 0.9 * mean_bias, 0.999 * square_bias
        rate = learning_rate * math.sqrt(1.0 - square_bias) / (1.0 - mean_bias)
        angles = point.angles - rate * mean / (np.sqrt(square) + 1e-8)
        point = Point(angles, *objective(angles), point.inverse_hessian, point.iterations + 1)
        if point.energy < best.energy:
            best = point
    return replace(best, iterations=point.iterations)
