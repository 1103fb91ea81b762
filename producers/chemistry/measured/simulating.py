"""Draws the counts that a device with depolarising gates and misread bits would give.

After a two-qubit gate, its qubits are replaced by the maximally mixed state with probability P, and
after a one-qubit gate with P/10. The turns to the measured basis are exact. A noisy state is held
as the expectations of all 4^n Pauli strings, with one axis for each qubit, so the distribution of
outcomes is exact and costs the same for any number of shots.
"""

from collections.abc import Iterator, Sequence
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from ledger.errors import UnavailableError
from ledger.formats.chemistry.documents import Circuit, Gate
from ledger.formats.chemistry.measured.documents import Simulation, Tally
from producers.chemistry.engine.arithmetic import Reals
from producers.chemistry.interop.deep_circuits import is_deep
from producers.chemistry.interop.state import qubit_state
from producers.chemistry.measured.circuits import device_gates, inverse
from producers.chemistry.measured.planning import CALIBRATIONS, Run

ONE_QUBIT_SHARE = 0.1
MAX_NOISY_QUBITS = 12
_MAX_NOISY_UPDATES = 2**33

_LETTERS = "IXYZ"
_PAULIS = np.array([[[1, 0], [0, 1]], [[0, 1], [1, 0]], [[0, -1j], [1j, 0]], [[1, 0], [0, -1]]])
_PAIRS = np.array([np.kron(first, second) for first in _PAULIS for second in _PAULIS])
_HADAMARD = np.array([[1, 1], [1, -1]]) / np.sqrt(2)
_EIGHTHS = {"s": 2, "sdg": -2, "t": 1, "tdg": -1}
_UNITARIES = {
    **dict(zip("xyz", _PAULIS[1:], strict=True)),
    **{name: np.diag([1, np.exp(0.25j * np.pi * turn)]) for name, turn in _EIGHTHS.items()},
    "h": _HADAMARD,
    "cx": np.eye(4)[[0, 1, 3, 2]],
    "cz": np.diag([1, 1, 1, -1]),
}
_TO_Z = {"X": _HADAMARD, "Y": _HADAMARD @ _UNITARIES["sdg"]}


def draw(
    circuit: Circuit, runs: Sequence[Run], shots: Sequence[int], model: Simulation
) -> list[Tally]:
    """Return a tally for each run, with qubit 0 first."""
    generator, width = np.random.default_rng(model.seed), len(circuit.start)
    tallies: list[Tally] = []
    for chances, number in zip(distributions(circuit, runs, model), shots, strict=True):
        drawn = generator.multinomial(number, chances / chances.sum())
        tallies.append({f"{at:0{width}b}": int(drawn[at]) for at in np.flatnonzero(drawn)})
    return tallies


def distributions(circuit: Circuit, runs: Sequence[Run], model: Simulation) -> Iterator[Reals]:
    """Yield the chance of each outcome of each run. Qubit 0 is an index's highest bit."""
    width, gates = len(circuit.start), device_gates(circuit) if model.noise else []
    if model.noise:
        _require_affordable(width, gates, max(run.scale for run in runs))
    misread = np.abs(np.eye(2) - model.readout_error)
    folds, state = _folded_states(width, gates, model.noise), np.empty(0)
    reached = 0
    for run in runs:
        if run.group is None:
            chances = np.zeros(2**width)
            chances[-1 if run.name == CALIBRATIONS[1] else 0] = 1
        elif model.noise:
            while reached < run.scale:
                state, reached = next(folds), reached + 1
            seen = state[np.ix_(*([0, _LETTERS.index(axis)] for axis in run.basis))]
            chances = _on_each_qubit(np.array([[0.5, 0.5], [0.5, -0.5]]), seen.ravel())
        else:
            chances = ideal_distribution(circuit, run.basis)
        yield np.maximum(_on_each_qubit(misread, chances) if model.readout_error else chances, 0)


def ideal_distribution(circuit: Circuit, basis: str) -> Reals:
    """Return the chance of each outcome without noise. Qubit 0 is an index's highest bit."""
    parts = qubit_state(circuit.start, circuit.gates, is_deep(len(basis), circuit.gates))
    amplitudes = parts[0] + 1j * parts[1] if len(parts) == 2 else parts[0]
    state = amplitudes.reshape([2] * len(basis)).T
    for axis in basis:  # Each pass moves the first qubit to the end.
        halves = state.reshape(2, -1)
        state = halves.T if axis == "Z" else halves.T @ _TO_Z[axis].T
    chances: Reals = np.abs(state.ravel()) ** 2
    return chances


def _on_each_qubit(matrix: Reals, vector: Reals) -> Reals:
    for _ in range(vector.size.bit_length() - 1):
        vector = (vector.reshape(2, -1).T @ matrix.T).ravel()
    return vector


def _require_affordable(width: int, gates: Sequence[Gate], scale: int) -> None:
    if width > MAX_NOISY_QUBITS:
        raise UnavailableError(
            f"gate noise is simulated on at most {MAX_NOISY_QUBITS} qubits, and the circuit has "
            f"{width}: leave out --noise"
        )
    pairs, limit = scale * sum(len(g.qubits) == 2 for g in gates), _MAX_NOISY_UPDATES // 4**width
    if pairs > limit:
        raise UnavailableError(
            f"on {width} qubits, noise is simulated for at most {limit:,} two-qubit gates, and "
            f"this takes {pairs:,}: try --ansatz compact"
        )


def _folded_states(width: int, gates: Sequence[Gate], noise: float) -> Iterator[Reals]:
    """Yield the state after U, after U† U, after U U† U, and so on."""
    state = np.zeros([4] * width)
    state[np.ix_(*[[0, 3]] * width)] = 1
    while True:
        for qubits, channel in _fused(width, gates, noise):
            size = len(qubits)
            applied = np.tensordot(
                channel.reshape([4] * 2 * size), state, (list(range(size, 2 * size)), qubits)
            )
            state = np.moveaxis(applied, range(size), qubits)
        yield state
        gates = inverse(gates)


def _fused(width: int, gates: Sequence[Gate], noise: float) -> Iterator[tuple[list[int], Reals]]:
    """Yield the noisy gates, with each run of one-qubit gates joined to the next two-qubit gate."""
    waiting: list[Reals] = [np.eye(4)] * width
    for name, qubits, angles in gates:
        channel = _channel(name, angles, noise)
        if len(qubits) == 1:
            waiting[qubits[0]] = channel @ waiting[qubits[0]]
        else:
            first, second = qubits
            yield [first, second], channel @ np.kron(waiting[first], waiting[second])
            waiting[first] = waiting[second] = np.eye(4)
    yield from (([qubit], channel) for qubit, channel in enumerate(waiting))


@lru_cache(maxsize=64)
def _channel(name: str, angles: tuple[float, ...], noise: float) -> Reals:
    """Return R[i, j] = tr(P_i U P_j U†) / d, with every row but the identity's damped by noise."""
    unitary = _unitary(name, angles)
    paulis, chance = (_PAIRS, noise) if len(unitary) == 4 else (_PAULIS, noise * ONE_QUBIT_SHARE)
    turned = unitary @ paulis @ unitary.conj().T
    channel: Reals = np.einsum("iab,jba->ij", paulis, turned).real / len(unitary)
    channel[1:] *= 1 - chance
    return channel


def _unitary(name: str, angles: Sequence[float]) -> NDArray[np.complex128]:
    if not angles:
        return np.asarray(_UNITARIES[name], dtype=complex)
    half = angles[0] / 2
    return np.asarray(np.cos(half) * _PAULIS[0] - 1j * np.sin(half) * _UNITARIES[name[1]])
