"""UCCSD, the hardware-efficient ladder and ADAPT, each as what one attempt does."""

from dataclasses import replace

import numpy as np

from producers.chemistry.engine.arithmetic import PI, Reals, largest
from producers.chemistry.engine.binary import mask
from producers.chemistry.engine.descent import Point
from producers.chemistry.engine.ladder import Ladder
from producers.chemistry.engine.rotations import Rotations, curvature, pool_gradients
from producers.chemistry.engine.seeded import uniform
from producers.chemistry.search.attempt import Attempt, Found

_CONVERGED_SLOPE = 1e-7  # Ha per radian
_PERTURBATION = 0.1  # radians
_LEAST_CURVATURE = 0.2  # Ha per square radian; near a degeneracy the estimate means little


def uccsd(attempt: Attempt, restart: int) -> Found:
    """One Trotter step of the doubles, then the singles, out of the start determinant."""
    space, start = attempt.matrix.space, attempt.setting.problem.sector.start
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
    setting, encoding = attempt.setting, attempt.setting.encoding
    assert encoding is not None
    form = Ladder(
        encoding.qubits,
        setting.search.reps,
        encoding.encode(setting.problem.sector.start),
        np.argsort(encoding.determinants()),
    )
    angles = _restart_angles(attempt, form.neutral_angles(), restart)
    point = attempt.start(form, angles, np.eye(len(angles)))
    return attempt.found(form, attempt.minimise(form, point, tolerance=_CONVERGED_SLOPE))


def adapt(attempt: Attempt, restart: int) -> Found:
    """Append the steepest generalised single or double, minimise over all angles, and repeat."""
    setting, space = attempt.setting, attempt.matrix.space
    form = Rotations(space, setting.problem.sector.start, np.empty(0, dtype=np.int64))
    point = attempt.start(form, np.empty(0), np.empty((0, 0)))
    for _ in range(setting.search.adapt_max_ops):
        if 1000.0 * point.energy < setting.goal_mha:  # Only then is the projection worth its cost.
            found = attempt.found(form, point)
            if found.strayed or found.standing.within(setting.goal_mha):
                return found
        state, costate = attempt.states(form, point.angles)
        slopes = pool_gradients(space, state, costate)
        if largest(slopes) <= setting.search.adapt_threshold:
            break
        index = int(np.argmax(np.abs(slopes)))
        form = replace(form, chosen=np.append(form.chosen, index))
        point = _extended(point, slopes[index], _step_scale(attempt, index, state, costate))
        point = attempt.minimise(form, point, tolerance=0.1 * largest(slopes))
    return attempt.found(form, point)


def _extended(point: Point, slope: float, scale: float) -> Point:
    """With one more angle, at zero. What BFGS has learnt of the others is kept."""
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
    """The start determinant first; then, in turn, a point near it and one anywhere."""
    if restart == 0:
        return neutral
    noise = uniform(len(neutral), seed=attempt.setting.search.seed, stream=restart)
    return neutral + (_PERTURBATION if restart % 2 else PI) * noise
