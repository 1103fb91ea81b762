"""Tells wide circuits apart by one amplitude, which needs no large state.

For product states a and b, ⟨b|U|a⟩ is a network of small tensors. If U = exp(iφ)·V, then
|⟨b|U|a⟩| = |⟨b|V|a⟩|. So a difference proves the circuits unequal, and agreement proves nothing.
"""

import random
from collections.abc import Sequence
from itertools import count
from typing import NamedTuple, cast

import numpy as np

from ledger.formats.programs.meaning import Step
from verifier.programs.equivalence.gates import Matrix, matrix

PLAINLY_UNEQUAL = 1e-6
"""Amplitudes that differ by this much do so far beyond rounding, and beyond the tolerance."""

_MAX_STEPS = 400
_MAX_LEGS = 16


class _Tensor(NamedTuple):
    values: Matrix
    legs: list[int]
    """Each axis is a stretch of wire, and has its number. Two tensors share each number."""


def differ(first: Sequence[Step], second: Sequence[Step], qubits: Sequence[int]) -> bool:
    """Test ||⟨b|U|a⟩| − |⟨b|V|a⟩|| > PLAINLY_UNEQUAL. It is false if that would be costly."""
    if max(len(first), len(second)) > _MAX_STEPS:
        return False
    one, other = (_contracted(_network(steps, qubits)) for steps in (first, second))
    return one is not None and other is not None and abs(abs(one) - abs(other)) > PLAINLY_UNEQUAL


def _network(steps: Sequence[Step], qubits: Sequence[int]) -> list[_Tensor]:
    """Give the tensors of ⟨b|U|a⟩, with each gate on one qubit taken into the tensor before it."""
    chance, numbers = random.Random(0), count()

    def seeded_state() -> Matrix:
        return matrix("u", 1, (chance.uniform(0.5, 2.5), chance.uniform(-3, 3), 0.0))[:, 0]

    legs = {qubit: next(numbers) for qubit in qubits}
    tensors = [_Tensor(seeded_state(), [legs[qubit]]) for qubit in qubits]
    last = {qubit: place for place, qubit in enumerate(qubits)}
    for step in steps:
        wires = step.qubits[::-1]  # A gate's first qubit is the lowest bit of an index.
        before = [legs[qubit] for qubit in wires]
        legs |= {qubit: next(numbers) for qubit in wires}
        values = matrix(step.name, len(wires), cast(tuple[float, ...], step.values))
        gate = _Tensor(values.reshape([2] * 2 * len(wires)), [legs[q] for q in wires] + before)
        if len(wires) == 1:
            tensors[last[wires[0]]] = _joined(tensors[last[wires[0]]], gate)
        else:
            last |= dict.fromkeys(wires, len(tensors))
            tensors.append(gate)
    for qubit in qubits:
        tensors[last[qubit]] = _joined(tensors[last[qubit]], _Tensor(seeded_state(), [legs[qubit]]))
    return tensors


def _contracted(tensors: list[_Tensor]) -> complex | None:
    """Join the neighbours that grow the least, until only numbers are left, and multiply those."""

    def growth(pair: tuple[int, int]) -> int:
        one, other = (tensors[place].legs for place in pair)
        return (1 << len({*one} ^ {*other})) - (1 << len(one)) - (1 << len(other))

    while True:
        holders: dict[int, int] = {}
        neighbours = [
            (holders[leg], place)
            for place, tensor in enumerate(tensors)
            for leg in tensor.legs
            if holders.setdefault(leg, place) != place
        ]
        if not neighbours:
            return complex(np.prod([tensor.values for tensor in tensors]))
        earlier, later = min(neighbours, key=growth)
        if len({*tensors[earlier].legs} ^ {*tensors[later].legs}) > _MAX_LEGS:
            return None
        tensors[earlier] = _joined(tensors[earlier], tensors[later])
        del tensors[later]


def _joined(one: _Tensor, other: _Tensor) -> _Tensor:
    shared = [leg for leg in one.legs if leg in other.legs]
    axes = [one.legs.index(leg) for leg in shared], [other.legs.index(leg) for leg in shared]
    values = cast(Matrix, np.tensordot(one.values, other.values, axes))
    return _Tensor(values, [leg for leg in one.legs + other.legs if leg not in shared])
