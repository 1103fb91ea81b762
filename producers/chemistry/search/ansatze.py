"""The three ansätze. Each function here makes one attempt at the lowest energy."""

from dataclasses import replace

import numpy as np

from producers.chemistry.engine.arithmetic import PI, Reals, largest, uniform
from producers.chemistry.engine.binary import mask
from producers.chemistry.engine.descent import Point
from producers.chemistry.engine.ladder import Ladder
from producers.chemistry.engine.rotations import Rotations, curvature, pool_gradients
from producers.chemistry.search.attempt import Attempt, Found

_CONVERGED_SLOPE = 1e-7  # Ha per radian
_PERTURBATION = 0.1  # radians
_LEAST_CURVATURE = 0.2  # Ha per square radian. Smaller estimates come from near degeneracies.


def uccsd(attempt: Attempt, restart: int) -> Found:
    """Optimise one Trotter step of the start determinant's double, then single, excitations."""
    space, start = attempt.matrix.space, attempt.context.problem.sector.start
    chosen = [
        index
        for rank in (2, 1)
        for index, excitation in enumerate(space.excitations)
        if len(excitation.created) == rank
        and mask(excitation.created + excitation.annihilated) & start
        in (mask(excitation.created), mask(excitation.annihilated))
    ]
    form = Rotations(space, start, np.array(chosen, dtype=np.int64))
    zeros = np.zeros(len(chosen))
    at_start = attempt.states(form, zeros)
    scales = np.array([_step_scale(attempt, index, *at_start) for index in chosen], dtype=float)
    point = attempt.start(form, _restart_angles(attempt, zeros, restart), np.diag(scales))
    return attempt.found(form, attempt.minimise(form, point, tolerance=_CONVERGED_SLOPE))


def hardware_efficient(attempt: Attempt, restart: int) -> Found:
    """Optimise layers of RY rotations that are separated by CNOT ladders."""
    context, encoding = attempt.context, attempt.context.encoding
    assert encoding is not None
    form = Ladder(
        encoding.qubits,
        context.search.reps,
        encoding.encode(context.problem.sector.start),
        np.argsort(encoding.determinants()),
    )
    angles = _restart_angles(attempt, form.neutral_angles(), restart)
    point = attempt.start(form, angles, np.eye(len(angles)))
    return attempt.found(form, attempt.minimise(form, point, tolerance=_CONVERGED_SLOPE))


def adapt(attempt: Attempt, restart: int) -> Found:
    """Append the steepest generalised single or double, minimise over all angles, and repeat."""
    context, space = attempt.context, attempt.matrix.space
    form = Rotations(space, context.problem.sector.start, np.empty(0, dtype=np.int64))
    point = attempt.start(form, np.empty(0), np.empty((0, 0)))
    for _ in range(context.search.adapt_max_ops):
        if 1000.0 * point.energy < context.goal_mha:  # Only then is the projection worth its cost.
            found = attempt.found(form, point)
            if found.strayed or found.grade.within(context.goal_mha):
                return found
        state, costate = attempt.states(form, point.angles)
        slopes = pool_gradients(space, state, costate)
        if largest(slopes) <= context.search.adapt_threshold:
            break
        index = int(np.argmax(np.abs(slopes)))
        form = replace(form, chosen=np.append(form.chosen, index))
        point = _extended(point, slopes[index], _step_scale(attempt, index, state, costate))
        point = attempt.minimise(form, point, tolerance=0.1 * largest(slopes))
    return attempt.found(form, point)


def _extended(point: Point, slope: float, scale: float) -> Point:
    """Add one more angle, at zero, and keep what BFGS has learnt about the others."""
    inverse_hessian = np.pad(point.inverse_hessian, (0, 1))
    inverse_hessian[-1, -1] = scale
    return replace(
        point,
        angles=np.append(point.angles, 0.0),
        gradient=np.append(point.gradient, slope),
        inverse_hessian=inverse_hessian,
    )


def _step_scale(attempt: Attempt, index: int, state: Reals, costate: Reals) -> float:
    return 1.0 / max(_LEAST_CURVATURE, curvature(attempt.matrix, index, state, costate))


def _restart_angles(attempt: Attempt, neutral: Reals, restart: int) -> Reals:
    """Start from the neutral angles at first, and later by turns near them and anywhere."""
    if restart == 0:
        return neutral
    noise = uniform(len(neutral), seed=attempt.context.search.seed, stream=restart)
    return neutral + (_PERTURBATION if restart % 2 else PI) * noise
