"""Applies products of rotations exp(angle (T - T†)) to real amplitudes of determinants."""

from dataclasses import dataclass

import numpy as np

from producers.chemistry.engine.arithmetic import Masks, Reals, cosines_and_sines, dot
from producers.chemistry.engine.determinants import Matrix, Pairs, Space
from producers.chemistry.engine.fermions import Excitation
from producers.chemistry.engine.kernels import kernel


@dataclass(frozen=True)
class Rotations:
    """The space's excitations at the indices `chosen`, applied in order to a determinant."""

    space: Space
    start: int
    chosen: Masks

    @property
    def excitations(self) -> list[Excitation]:
        return [self.space.excitations[index] for index in self.chosen]

    def state(self, angles: Reals) -> Reals:
        state = self.space.basis_state(self.start)
        _rotate(self.space.pairs, self.chosen, *cosines_and_sines(angles), state)
        return state

    def gradient(self, angles: Reals, state: Reals, costate: Reals) -> Reals:
        """Return the gradient of ⟨ψ|H|ψ⟩ in the angles. The adjoint method needs costate = Hψ."""
        return _unwind(
            self.space.pairs, self.chosen, *cosines_and_sines(angles), state.copy(), costate.copy()
        )

    def undo(self, angles: Reals, steps: slice, state: Reals, costate: Reals) -> None:
        """Take some of the rotations back from both vectors, in place."""
        turns = cosines_and_sines(angles[steps])
        _unwind(self.space.pairs, self.chosen[steps], *turns, state, costate)


def pool_gradients(space: Space, state: Reals, costate: Reals) -> Reals:
    """Return the energy's slope for each excitation, were its rotation appended at angle zero."""
    return _slopes(space.pairs, state, costate)


def curvature(matrix: Matrix, index: int, state: Reals, costate: Reals) -> float:
    """Estimate an appended rotation's second derivative, 2⟨Aψ|H|Aψ⟩ + 2⟨AAψ|H|ψ⟩, A = T - T†.

    It only scales a first move, so the diagonal of H stands in for H in the first term.
    """
    once = _generate(matrix.space.pairs, index, state)
    twice = _generate(matrix.space.pairs, index, once)
    return 2.0 * (dot(once, matrix.diagonal * once) + dot(twice, costate))


def _generate(pairs: Pairs, index: int, state: Reals) -> Reals:
    span = slice(*pairs.starts[index : index + 2])
    source, target, sign = pairs.source[span], pairs.target[span], pairs.sign[span]
    result = np.zeros(len(state))
    result[target] = sign * state[source]
    result[source] = -sign * state[target]
    return result


@kernel
def _rotate(pairs: Pairs, chosen: Masks, cosines: Reals, sines: Reals, state: Reals) -> None:
    starts, source, target, sign = pairs
    for step in range(len(chosen)):
        cosine, unsigned_sine = cosines[step], sines[step]
        for k in range(starts[chosen[step]], starts[chosen[step] + 1]):
            i, j, sine = source[k], target[k], unsigned_sine * sign[k]
            low, high = state[i], state[j]
            state[i], state[j] = cosine * low - sine * high, cosine * high + sine * low


@kernel
def _unwind(
    pairs: Pairs, chosen: Masks, cosines: Reals, sines: Reals, state: Reals, costate: Reals
) -> Reals:
    starts, source, target, sign = pairs
    gradient = np.empty(len(chosen))
    for step in range(len(chosen) - 1, -1, -1):
        cosine, unsigned_sine, slope = cosines[step], sines[step], 0.0
        for k in range(starts[chosen[step]], starts[chosen[step] + 1]):
            i, j, sine = source[k], target[k], unsigned_sine * sign[k]
            low, high, colow, cohigh = state[i], state[j], costate[i], costate[j]
            slope += sign[k] * (cohigh * low - colow * high)
            state[i], state[j] = cosine * low + sine * high, cosine * high - sine * low
            costate[i], costate[j] = cosine * colow + sine * cohigh, cosine * cohigh - sine * colow
        gradient[step] = 2.0 * slope
    return gradient


@kernel
def _slopes(pairs: Pairs, state: Reals, costate: Reals) -> Reals:
    starts, source, target, sign = pairs
    slopes = np.empty(len(starts) - 1)
    for index in range(len(slopes)):
        slope = 0.0
        for k in range(starts[index], starts[index + 1]):
            i, j = source[k], target[k]
            slope += sign[k] * (costate[j] * state[i] - costate[i] * state[j])
        slopes[index] = 2.0 * slope
    return slopes
