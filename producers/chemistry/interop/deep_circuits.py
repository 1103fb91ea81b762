"""Simulates a deep circuit of one- and two-qubit gates in place, with the same bits on any CPU.

The one-qubit gates between two CNOTs are first multiplied into one. Up to a phase, each is a unit
quaternion (w, x, y, z), which stands for the matrix w - i (x X + y Y + z Z).
"""

from collections.abc import Iterator, Sequence
from itertools import pairwise
from math import sqrt

import numpy as np

from ledger.formats.chemistry.documents import Gate
from producers.chemistry.engine.arithmetic import PI, Masks, Reals, cosines_and_sines, dot
from producers.chemistry.engine.binary import mask
from producers.chemistry.engine.kernels import helper, kernel

_Quaternion = tuple[float, float, float, float]

_DEEP_AMPLITUDE_UPDATES = 2**28
_NO_CONTROL = -1
_VECTORISED_PAIRS = 16
_ROOT_HALF = sqrt(0.5)
_IDENTITY: _Quaternion = (1.0, 0.0, 0.0, 0.0)
_HADAMARD: _Quaternion = (0.0, _ROOT_HALF, 0.0, _ROOT_HALF)
_TO_Z_AND_BACK = {"x": ("h", "h"), "y": ("sx", "sxdg")}
_AS_ROTATION = {
    **{axis: (axis, PI) for axis in "xyz"},
    **{"s": ("z", PI / 2), "sdg": ("z", -PI / 2), "t": ("z", PI / 4), "tdg": ("z", -PI / 4)},
    **{"sx": ("x", PI / 2), "sxdg": ("x", -PI / 2)},
}


def is_deep(qubits: int, gates: Sequence[Gate]) -> bool:
    """Say whether a circuit is long enough, and its gates narrow enough, to gain from this."""
    narrow = sum(len(gate.qubits) for gate in gates) <= 3 * len(gates)
    return narrow and len(gates) << qubits >= _DEEP_AMPLITUDE_UPDATES


def simulate_gate_by_gate(start: str, gates: Sequence[Gate]) -> Reals:
    """Return the rows of real and imaginary amplitudes, up to a global phase."""
    operations = list(_fused(len(start), list(_cnots_and_single_gates(gates))))
    parts = np.zeros((2, 1 << len(start)))
    parts[0, mask(qubit for qubit, bit in enumerate(start) if bit == "1")] = 1.0
    _apply_all(
        np.array([qubits for qubits, _ in operations], dtype=np.int64).reshape(-1, 2),
        np.array([quaternion for _, quaternion in operations], dtype=float).reshape(-1, 4),
        parts[0],
        parts[1],
    )
    # Tens of thousands of Hadamard gates all round the norm the same way.
    return parts / sqrt(dot(parts.ravel(), parts.ravel()))


def _cnots_and_single_gates(gates: Sequence[Gate]) -> Iterator[Gate]:
    for gate in gates:
        name, qubits, angles = gate
        if name == "cz":
            yield from (Gate("h", qubits[1:]), Gate("cx", qubits), Gate("h", qubits[1:]))
        elif name == "cx" or len(qubits) == 1:
            yield gate
        else:
            axes = zip(name[1:], qubits, strict=True)
            turns = [(_TO_Z_AND_BACK[axis], qubit) for axis, qubit in axes if axis != "z"]
            ladder = [Gate("cx", pair) for pair in pairwise(qubits)]
            yield from (Gate(there, (qubit,)) for (there, _), qubit in turns)
            yield from (*ladder, Gate("rz", qubits[-1:], angles), *reversed(ladder))
            yield from (Gate(back, (qubit,)) for (_, back), qubit in turns)


def _fused(width: int, gates: Sequence[Gate]) -> Iterator[tuple[tuple[int, ...], _Quaternion]]:
    """Yield each operation's control and target, and its quaternion if it has no control."""
    turns = [_AS_ROTATION.get(name) or (name[-1], sum(angles)) for name, _, angles in gates]
    cosines, sines = cosines_and_sines(np.array([0.5 * angle for _, angle in turns], dtype=float))
    waiting = [_IDENTITY] * width
    for gate, (axis, _), cosine, sine in zip(
        gates, turns, cosines.tolist(), sines.tolist(), strict=True
    ):
        if gate.name == "cx":
            for qubit in gate.qubits:
                if waiting[qubit] != _IDENTITY:
                    yield (_NO_CONTROL, qubit), waiting[qubit]
                    waiting[qubit] = _IDENTITY
            yield gate.qubits, _IDENTITY
        else:
            x, y, z = (sine if axis == each else 0.0 for each in "xyz")
            factor = _HADAMARD if gate.name == "h" else (cosine, x, y, z)
            waiting[gate.qubits[0]] = _product(factor, waiting[gate.qubits[0]])
    yield from (((_NO_CONTROL, qubit), last) for qubit, last in enumerate(waiting))


def _product(later: _Quaternion, earlier: _Quaternion) -> _Quaternion:
    (a, b, c, d), (w, x, y, z) = later, earlier
    return (
        a * w - b * x - c * y - d * z,
        a * x + b * w + c * z - d * y,
        a * y - b * z + c * w + d * x,
        a * z + b * y - c * x + d * w,
    )


@kernel
def _apply_all(qubits: Masks, quaternions: Reals, real: Reals, imaginary: Reals) -> None:
    for step in range(len(qubits)):
        control, target = qubits[step, 0], qubits[step, 1]
        if control == _NO_CONTROL:
            _turn(real, imaginary, 1 << target, quaternions[step])
        else:
            _exchange(real, 1 << control, 1 << target)
            _exchange(imaginary, 1 << control, 1 << target)


@helper
def _turn(real: Reals, imaginary: Reals, bit: int, quaternion: Reals) -> None:
    turn = quaternion[0], quaternion[1], quaternion[2], quaternion[3]
    for base in range(0, len(real), 2 * bit):
        if bit < _VECTORISED_PAIRS:
            for index in range(base, base + bit):
                zero, one = np.uint64(index), np.uint64(index + bit)
                real[zero], imaginary[zero], real[one], imaginary[one] = _turned(
                    turn, real[zero], imaginary[zero], real[one], imaginary[one]
                )
        else:  # Numba vectorises the loop only if each half is an array of its own.
            middle, end = base + bit, base + 2 * bit
            a, b = real[base:middle], imaginary[base:middle]
            c, d = real[middle:end], imaginary[middle:end]
            for i in range(bit):
                a[i], b[i], c[i], d[i] = _turned(turn, a[i], b[i], c[i], d[i])


@helper
def _turned(turn: _Quaternion, a: float, b: float, c: float, d: float) -> _Quaternion:
    """Return the parts of the amplitudes a + ib and c + id after the turn."""
    w, x, y, z = turn
    return (
        w * a + z * b - y * c + x * d,
        w * b - z * a - y * d - x * c,
        y * a + x * b + w * c - z * d,
        y * b - x * a + w * d + z * c,
    )


@helper
def _exchange(amplitudes: Reals, control: int, target: int) -> None:
    low, high = min(control, target), max(control, target)
    for outer in range(control, len(amplitudes), 2 * high):
        for base in range(outer, outer + high - low, 2 * low):
            for index in range(base, base + low):
                zero, one = np.uint64(index), np.uint64(index + target)
                amplitudes[zero], amplitudes[one] = amplitudes[one], amplitudes[zero]
