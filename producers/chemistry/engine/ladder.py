"""The hardware-efficient ansatz: layers of RY on every qubit, with a CNOT ladder between layers."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ledger.formats.chemistry.documents import Gate
from producers.chemistry.engine.arithmetic import PI, Masks, Reals, cosines_and_sines
from producers.chemistry.engine.kernels import helper, kernel


@dataclass(frozen=True)
class Ladder:
    """The ansatz lists amplitudes by determinant, and `order` gives each one's basis state."""

    qubits: int
    reps: int
    start: int
    order: Masks

    def state(self, angles: Reals) -> Reals:
        state = np.zeros(1 << self.qubits)
        state[self.start] = 1.0
        return _climb(self.qubits, *cosines_and_sines(0.5 * angles), state)[self.order]

    def gradient(self, angles: Reals, state: Reals, costate: Reals) -> Reals:
        """Return the gradient of ⟨ψ|H|ψ⟩ in the angles. The adjoint method needs costate = Hψ."""
        own, other = np.empty(len(state)), np.empty(len(state))
        own[self.order], other[self.order] = state, costate
        return _descend(self.qubits, *cosines_and_sines(0.5 * angles), own, other)

    def neutral_angles(self) -> Reals:
        """Return the angles that give the start state back: the last layer undoes the CNOTs."""
        bits = self.start
        for _ in range(self.reps):
            for qubit in range(self.qubits - 1):
                bits ^= (bits >> qubit & 1) << (qubit + 1)
        last = [PI * ((bits ^ self.start) >> qubit & 1) for qubit in range(self.qubits)]
        return np.array([0.0] * (self.reps * self.qubits) + last)

    def gates(self, angles: Sequence[float]) -> list[Gate]:
        """Return the gates to store for the given angles."""
        gates = []
        for index in range(len(angles)):
            if index and index % self.qubits == 0:
                gates += [Gate("cx", (qubit, qubit + 1)) for qubit in range(self.qubits - 1)]
            gates.append(Gate("ry", (index % self.qubits,), (angles[index],)))
        return gates


@kernel
def _climb(qubits: int, cosines: Reals, sines: Reals, state: Reals) -> Reals:
    for index in range(len(cosines)):
        if index and index % qubits == 0:
            state = _ladder(state, True)
        _rotate_y(state, 1 << (index % qubits), cosines[index], sines[index])
    return state


@kernel
def _descend(qubits: int, cosines: Reals, sines: Reals, state: Reals, costate: Reals) -> Reals:
    gradient = np.empty(len(cosines))
    for index in range(len(cosines) - 1, -1, -1):
        bit, slope = 1 << (index % qubits), 0.0
        for base in range(0, len(state), 2 * bit):
            for low in range(base, base + bit):
                slope += costate[low + bit] * state[low] - costate[low] * state[low + bit]
        gradient[index] = slope
        _rotate_y(state, bit, cosines[index], -sines[index])
        _rotate_y(costate, bit, cosines[index], -sines[index])
        if index and index % qubits == 0:
            state, costate = _ladder(state, False), _ladder(costate, False)
    return gradient


@helper
def _ladder(state: Reals, forwards: bool) -> Reals:
    """Apply or undo the CNOT ladder, which gives each qubit the parity of those up to it."""
    result = np.empty_like(state)
    for after in range(len(state)):
        before = (after ^ (after << 1)) & (len(state) - 1)
        if forwards:
            result[after] = state[before]
        else:
            result[before] = state[after]
    return result


@helper
def _rotate_y(state: Reals, bit: int, cosine: float, sine: float) -> None:
    for base in range(0, len(state), 2 * bit):
        for low in range(base, base + bit):
            zero, one = state[low], state[low + bit]
            state[low], state[low + bit] = cosine * zero - sine * one, cosine * one + sine * zero
