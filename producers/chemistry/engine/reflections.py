"""Real circuits of CZ and RY gates, written as products of reflections.

A block is 1 - 2|uv⟩⟨uv| on two qubits, where u = (-sin α, cos α) and v = (-sin β, cos β). It is one
CZ between rotations that undo each other, so it can be added or removed without touching its
neighbours, and two equal blocks cancel. A circuit opens with 1 - 2|u⟩⟨u| on each qubit, which
makes any real product state from |0…0⟩.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ledger.formats.chemistry.documents import Gate
from producers.chemistry.engine.arithmetic import Masks, Reals, cosines_and_sines
from producers.chemistry.engine.kernels import helper, kernel


@dataclass(frozen=True)
class Reflections:
    """Row k of `wires` holds the qubits of reflection k, whose angles are 2k and 2k + 1.

    The first `qubits` rows name one qubit twice, and leave their second angle unused.
    """

    qubits: int
    wires: Masks

    @property
    def blocks(self) -> int:
        return len(self.wires) - self.qubits

    def apply(self, angles: Reals, state: Reals, *, backwards: bool) -> Reals:
        """Return Uψ, or U†ψ if `backwards`."""
        return _apply(self.wires, *cosines_and_sines(angles), state.copy(), backwards)

    def gradient(self, angles: Reals, result: Reals, costate: Reals, *, backwards: bool) -> Reals:
        """Return the gradient of ⟨φ|A|φ⟩, where φ is the result of `apply` and costate = Aφ."""
        turns = cosines_and_sines(angles)
        return _unwind(self.wires, *turns, result.copy(), costate.copy(), backwards)

    def trail(self, angles: Reals, result: Reals, *, backwards: bool) -> Reals:
        """Carry a vector from the end of `apply` to every place. Place k is before row k."""
        cosines, sines = cosines_and_sines(angles)
        rows = range(len(self.wires))
        states = [result]
        for row in rows if backwards else reversed(rows):
            own = slice(2 * row, 2 * row + 2)
            wires = self.wires[row : row + 1]
            states.append(_apply(wires, cosines[own], sines[own], states[-1].copy(), False))
        return np.array(states if backwards else states[::-1])

    def gates(self, angles: Sequence[float]) -> list[Gate]:
        """Return the gates that make the same state from |0…0⟩, with neighbouring RY merged."""
        waiting = [4.0 * angles[2 * qubit] for qubit in range(self.qubits)]
        gates = []
        for row in range(self.qubits, len(self.wires)):
            pair = tuple(self.wires[row].tolist())
            for qubit, angle in zip(pair, angles[2 * row : 2 * row + 2], strict=True):
                gates.append(Gate("ry", (qubit,), (waiting[qubit] - 2.0 * angle,)))
                waiting[qubit] = 2.0 * angle
            gates.append(Gate("cz", pair))
        gates += [Gate("ry", (qubit,), (angle,)) for qubit, angle in enumerate(waiting)]
        return [gate for gate in gates if gate.angles != (0.0,)]


@kernel
def transitions(left: Reals, right: Reals, sites: Masks) -> Reals:
    """Trace |left⟩⟨right| down to two qubits, at each site (place, a, b) of two trails.

    The axes of a site's result are the bits a and b of `left`, and then those of `right`.
    """
    result = np.zeros((len(sites), 4, 4))
    for site in range(len(sites)):
        one, other = left[sites[site, 0]], right[sites[site, 0]]
        first, second = 1 << sites[site, 1], 1 << sites[site, 2]
        offsets = (0, second, first, first | second)
        for row in range(4):
            t0 = t1 = t2 = t3 = 0.0
            base = 0
            for _ in range(len(one) // 4):
                value = one[base + offsets[row]]
                t0 += value * other[base]
                t1 += value * other[base + second]
                t2 += value * other[base + first]
                t3 += value * other[base + first + second]
                base = _following(base, first | second)
            result[site, row, 0], result[site, row, 1] = t0, t1
            result[site, row, 2], result[site, row, 3] = t2, t3
    return result.reshape(len(sites), 2, 2, 2, 2)


@kernel
def _apply(wires: Masks, cosines: Reals, sines: Reals, state: Reals, backwards: bool) -> Reals:
    for step in range(len(wires)):
        row = len(wires) - 1 - step if backwards else step
        first, second = 1 << wires[row, 0], 1 << wires[row, 1]
        u0, u1, v0, v1 = (
            -sines[2 * row],
            cosines[2 * row],
            -sines[2 * row + 1],
            cosines[2 * row + 1],
        )
        base = 0
        if first == second:
            for _ in range(len(state) // 2):
                twice = 2.0 * (u0 * state[base] + u1 * state[base + first])
                state[base] -= twice * u0
                state[base + first] -= twice * u1
                base = _following(base, first)
            continue
        w0, w1, w2, w3 = u0 * v0, u0 * v1, u1 * v0, u1 * v1
        for _ in range(len(state) // 4):
            i0, i1, i2, i3 = _corners(base, first, second)
            x0, x1, x2, x3 = state[i0], state[i1], state[i2], state[i3]
            twice = 2.0 * ((w0 * x0 + w1 * x1) + (w2 * x2 + w3 * x3))
            state[i0], state[i1] = x0 - twice * w0, x1 - twice * w1
            state[i2], state[i3] = x2 - twice * w2, x3 - twice * w3
            base = _following(base, first | second)
    return state


@kernel
def _unwind(
    wires: Masks, cosines: Reals, sines: Reals, state: Reals, costate: Reals, backwards: bool
) -> Reals:
    """Undo each reflection 1 - 2wwᵀ, and collect g, the derivative of ⟨φ|A|φ⟩ in w, over 2.

    With x and y the state and costate after it, g = 2 Σ ((w·x) y - (w·y) x) across w.
    """
    gradient = np.zeros(2 * len(wires))
    for step in range(len(wires)):
        row = step if backwards else len(wires) - 1 - step
        first, second = 1 << wires[row, 0], 1 << wires[row, 1]
        u0, u1, v0, v1 = (
            -sines[2 * row],
            cosines[2 * row],
            -sines[2 * row + 1],
            cosines[2 * row + 1],
        )
        g0 = g1 = g2 = g3 = 0.0
        base = 0
        if first == second:
            for _ in range(len(state) // 2):
                x0, x1, y0, y1 = (
                    state[base],
                    state[base + first],
                    costate[base],
                    costate[base + first],
                )
                p, q = 2.0 * (u0 * x0 + u1 * x1), 2.0 * (u0 * y0 + u1 * y1)
                g0 += y1 * x0 - y0 * x1
                state[base], state[base + first] = x0 - p * u0, x1 - p * u1
                costate[base], costate[base + first] = y0 - q * u0, y1 - q * u1
                base = _following(base, first)
            gradient[2 * row] = 4.0 * g0
            continue
        w0, w1, w2, w3 = u0 * v0, u0 * v1, u1 * v0, u1 * v1
        for _ in range(len(state) // 4):
            i0, i1, i2, i3 = _corners(base, first, second)
            x0, x1, x2, x3 = state[i0], state[i1], state[i2], state[i3]
            y0, y1, y2, y3 = costate[i0], costate[i1], costate[i2], costate[i3]
            p = 2.0 * ((w0 * x0 + w1 * x1) + (w2 * x2 + w3 * x3))
            q = 2.0 * ((w0 * y0 + w1 * y1) + (w2 * y2 + w3 * y3))
            g0 += p * y0 - q * x0
            g1 += p * y1 - q * x1
            g2 += p * y2 - q * x2
            g3 += p * y3 - q * x3
            state[i0], state[i1] = x0 - p * w0, x1 - p * w1
            state[i2], state[i3] = x2 - p * w2, x3 - p * w3
            costate[i0], costate[i1] = y0 - q * w0, y1 - q * w1
            costate[i2], costate[i3] = y2 - q * w2, y3 - q * w3
            base = _following(base, first | second)
        gradient[2 * row] = 2.0 * (u0 * (v0 * g2 + v1 * g3) - u1 * (v0 * g0 + v1 * g1))
        gradient[2 * row + 1] = 2.0 * (v0 * (u0 * g1 + u1 * g3) - v1 * (u0 * g0 + u1 * g2))
    return gradient


@helper
def _following(index: int, clear: int) -> int:
    """Return the next index in which the bits of `clear` are 0."""
    return ((index | clear) + 1) & ~clear


@helper
def _corners(base: int, first: int, second: int) -> tuple[np.uint64, ...]:
    """Return the four indices that a block mixes. Unsigned, they need no test for wrapping."""
    return (
        np.uint64(base),
        np.uint64(base + second),
        np.uint64(base + first),
        np.uint64(base + first + second),
    )
