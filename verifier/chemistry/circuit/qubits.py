"""Pauli sums and circuits on a state vector, in NumPy. Bit i of an index is qubit i.

A Pauli string is a pair of masks: P|b> = i^(number of Y) (-1)^(z.b) |b xor x>. Strings with one
X mask move amplitudes alike, so they are applied together.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby
from math import cos, sin
from typing import NamedTuple

import numpy as np

from ledger.formats.chemistry.documents import Gate, Term
from verifier.chemistry import policy
from verifier.chemistry.circuit import cliffords, fusion
from verifier.chemistry.problem.vectors import Array

_ROUNDING = 1e-15
_WORTH_FUSING = 2**26  # Amplitude updates.


class _Pauli(NamedTuple):
    x: int
    z: int
    weight: float

    @property
    def motion(self) -> tuple[int, int]:
        """Return the X mask, and 1 if the matrix is imaginary. Strings alike in both commute."""
        return self.x, (self.x & self.z).bit_count() % 2


class PauliSum:
    """A Hermitian operator, applied without building its matrix."""

    def __init__(self, terms: Iterable[Term], qubits: int) -> None:
        self._qubits = qubits
        self._groups: dict[tuple[int, int], list[_Pauli]] = defaultdict(list)
        for letters, coefficient in terms:
            policy.require(len(letters) == qubits, f"term {letters!r} is not on {qubits} qubits")
            pauli = _pauli(letters.lower(), range(qubits), coefficient)
            self._groups[pauli.motion].append(pauli)
        _require_affordable(len(self._groups), qubits, "the Hamiltonian")
        self.is_real = not any(imaginary for _, imaginary in self._groups)

    def diagonals(self) -> Iterator[tuple[int, Array]]:
        """Yield pairs (x, w), such that the operator is the sum of w[b] |b xor x><b|."""
        for (x, imaginary), paulis in self._groups.items():
            weights = _weights(paulis, self._qubits)
            yield x, 1j * weights if imaginary else weights

    def apply(self, state: Array) -> Array:
        """Return Hψ."""
        index = np.arange(state.size)
        result = np.zeros_like(state, dtype=None if self.is_real else complex)
        # Reused, because mapping fresh arrays of this size costs more than the arithmetic.
        sources, weighted, moved = np.empty_like(index), *np.empty((2, state.size), result.dtype)
        for x, weights in self.diagonals():
            np.multiply(weights, state, out=weighted)
            result += weighted.take(np.bitwise_xor(index, x, out=sources), out=moved, mode="clip")
        return result

    def expectation(self, state: Array) -> float:
        """Return ⟨ψ|H|ψ⟩."""
        # Rounding errors are left out, if together they are far below any tolerance.
        tiny = np.abs(state) < _ROUNDING
        support = np.flatnonzero(~tiny if np.linalg.norm(state[tiny]) < 100 * _ROUNDING else state)
        amplitudes = state[support]
        return sum(
            float(np.vdot(state.take(support ^ x), weights.take(support) * amplitudes).real)
            for x, weights in self.diagonals()
        )


def simulate(start: str, gates: Sequence[Gate]) -> Array:
    """Return the state after well-formed gates, up to a global phase.

    Of two exact rewritings, the one with fewer passes over the state is run: runs of commuting
    rotations without the Clifford gates, or blocks of neighbouring gates.
    """
    qubits = len(start)
    runs = _runs(gates, qubits)
    blocks = fusion.blocks(gates) if len(runs) << qubits > _WORTH_FUSING else None
    _require_affordable(min(len(runs), len(blocks or runs)), qubits, "the circuit")
    state: Array = np.zeros(2**qubits)
    state[sum(int(bit) << qubit for qubit, bit in enumerate(start))] = 1.0
    if blocks and len(blocks) < len(runs):
        state = state.reshape([2] * qubits)
        for block in blocks:
            state = fusion.apply(block, state, _apply_gate)
    else:
        for run in runs:
            state = _rotated(state, run)
    # Many gates can all round the norm the same way, which a large constant term would magnify.
    normalised: Array = state.ravel() / np.linalg.norm(state)
    return normalised


def _pauli(letters: str, qubits: Iterable[int], weight: float) -> _Pauli:
    x = z = 0
    for letter, qubit in zip(letters, qubits, strict=True):
        x |= (letter in "xy") << qubit
        z |= (letter in "zy") << qubit
    return _Pauli(x, z, -weight if (x & z).bit_count() & 2 else weight)  # Each YY gives i*i.


def _weights(paulis: Sequence[_Pauli], qubits: int) -> Array:
    """Return the sum of weight * (-1)^(z.b) for every b, as a product over b's two halves."""
    low = qubits // 2
    z = np.array([pauli.z for pauli in paulis])
    high_signs = 1.0 - 2.0 * (
        np.bitwise_count(np.arange(2 ** (qubits - low))[:, None] & z >> low) & 1
    )
    low_signs = 1.0 - 2.0 * (np.bitwise_count(z[:, None] & np.arange(2**low)) & 1)
    weights: Array = (high_signs * [pauli.weight for pauli in paulis]) @ low_signs
    return weights.ravel()


def _runs(gates: Sequence[Gate], qubits: int) -> list[list[_Pauli]]:
    """Write the circuit as runs of commuting rotations, weighted by half their angles."""
    rotations = (
        _Pauli(string.x, string.z, -angle / 2 if string.phase & 2 else angle / 2)
        for string, angle in cliffords.rotations(gates, qubits)
    )
    return [list(alike) for _, alike in groupby(rotations, lambda pauli: pauli.motion)]


def _rotated(state: Array, paulis: Sequence[_Pauli]) -> Array:
    """exp(-i sum(weight P)) turns each pair of amplitudes (b, b xor x) by an angle of its own."""
    x, imaginary = paulis[0].motion
    angles = _weights(paulis, state.size.bit_length() - 1)
    moved = np.flatnonzero(np.abs(angles) > _ROUNDING)
    angles = angles[moved]
    if not imaginary:
        state = state.astype(complex, copy=False)
    phase = 1 if imaginary else 1j
    state[moved] = np.cos(angles) * state[moved] - phase * np.sin(angles) * state[moved ^ x]
    return state


def _apply_gate(state: Array, gate: Gate) -> Array:
    """Apply one gate. For one Pauli string, exp(-iθP/2) = cos(θ/2) - i sin(θ/2) P."""
    index = np.arange(state.size)
    if gate.name in ("cx", "cz"):
        control, target = gate.qubits
        on = index >> control & 1
        if gate.name == "cx":
            return state.take(index ^ on << target)
        return np.where(on & index >> target, -state, state)
    for letters, angle in cliffords.gate_rotations(gate):
        pauli = _pauli(letters, gate.qubits, sin(angle / 2))
        weight = pauli.weight if pauli.motion[1] else 1j * pauli.weight
        weights = np.where(np.bitwise_count(index & pauli.z) & 1, -weight, weight)
        state = cos(angle / 2) * state - weights * state.take(index ^ pauli.x)
    return state


def _require_affordable(passes: int, qubits: int, what: str) -> None:
    policy.require(
        passes << qubits <= policy.MAX_AMPLITUDE_UPDATES,
        f"{what} needs {passes:,} passes over {qubits} qubits; "
        f"the limit is {policy.MAX_AMPLITUDE_UPDATES >> qubits:,}",
    )
