"""UCCSD, ADAPT and the hardware-efficient ansatz. Each function makes one attempt at a state."""

from dataclasses import replace

import numpy as np

from producers.chemistry.engine.arithmetic import PI, Reals, largest, uniform
from producers.chemistry.engine.binary import mask
from producers.chemistry.engine.descent import Point
from producers.chemistry.engine.exchanges import Exchanges, Placed, build_pool
from producers.chemistry.engine.frames import occupation_frames
from producers.chemistry.engine.ladder import Ladder
from producers.chemistry.engine.rotations import Rotations, curvature, pool_gradients
from producers.chemistry.search.attempt import Attempt, Found

CONTINUED = -1
"""This stands for the number of the start that takes the search's `start_rotations`."""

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
    if restart == CONTINUED:
        rotations = attempt.context.search.start_rotations
        given = {(*created, *annihilated): angle for created, annihilated, angle in rotations}
        modes = (each.created + each.annihilated for each in form.excitations)
        angles = np.array([given.get(each, 0.0) for each in modes], dtype=float)
    else:
        angles = _restart_angles(attempt, zeros, restart)
    point = attempt.start(form, angles, np.diag(scales))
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
    """Append the steepest member of the pool, minimise over all angles, and repeat."""
    context = attempt.context
    form = _empty_form(attempt)
    point = attempt.start(form, np.empty(0), np.empty((0, 0)))
    for _ in range(context.search.adapt_max_ops):
        if 1000.0 * point.energy < context.stop_mha:  # Only then is the projection worth its cost.
            found = attempt.found(form, point)
            if found.strayed or found.grade.within(context.stop_mha):
                return found
        state, costate = attempt.states(form, point.angles)
        if isinstance(form, Rotations):
            slopes = pool_gradients(form.space, state, costate)
        else:
            everything = np.arange(len(form.pool.exchanges))
            slopes, bends = form.pool.slopes(state, costate, attempt.matrix.diagonal, everything)
        if largest(slopes) <= context.search.adapt_threshold:
            break
        index = int(np.argmax(np.abs(slopes)))
        if isinstance(form, Rotations):
            form = replace(form, chosen=np.append(form.chosen, index))
            scale = _step_scale(attempt, index, state, costate)
        else:
            form = replace(form, placed=(*form.placed, Placed(index, frame=0)))
            scale = 1.0 / max(_LEAST_CURVATURE, bends[index])
        point = _extended(point, slopes[index], scale)
        point = attempt.minimise(form, point, tolerance=0.1 * largest(slopes))
    return attempt.found(form, point)


def _empty_form(attempt: Attempt) -> Rotations | Exchanges:
    context, space = attempt.context, attempt.matrix.space
    sector = context.problem.sector
    if not context.search.has_exchanges:
        return Rotations(space, sector.start, np.empty(0, dtype=np.int64))
    assert context.encoding is not None
    frames = occupation_frames(context.encoding, sector.modes)[-1:]
    pool = build_pool(space, frames, coupled=context.search.pool == "ceo", signed=False)
    return Exchanges(pool, sector.start)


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
