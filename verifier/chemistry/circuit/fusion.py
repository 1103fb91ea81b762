"""Gathers a circuit's gates into blocks on a few qubits, each of which is applied as one matrix."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from ledger.formats.chemistry.documents import Gate
from verifier.chemistry.problem.vectors import Array

BLOCK_QUBITS = 4  # A wider block saves fewer passes than its larger matrix costs.


@dataclass(eq=False)
class Block:
    """Gates that follow one another on these qubits. A wider gate is a block of its own."""

    qubits: set[int]
    gates: list[Gate]


def blocks(gates: Sequence[Gate]) -> list[Block]:
    """Return blocks whose product is the circuit. Open blocks share no qubit, so they commute."""
    closed: list[Block] = []
    opened: list[Block] = []
    for gate in gates:
        met = [block for block in opened if not block.qubits.isdisjoint(gate.qubits)]
        opened = [block for block in opened if block not in met]
        met.sort(key=lambda block: len(block.qubits))
        while met and len(set(gate.qubits).union(*(b.qubits for b in met))) > BLOCK_QUBITS:
            closed.append(met.pop())
        joined = met.pop() if met else Block(set(), [])
        for block in (*met, Block(set(gate.qubits), [gate])):
            joined.qubits |= block.qubits
            joined.gates += block.gates
        (opened if len(joined.qubits) <= BLOCK_QUBITS else closed).append(joined)
    return closed + opened


def apply(block: Block, state: Array, apply_gate: Callable[[Array, Gate], Array]) -> Array:
    """Apply a block to a state that has one axis for each qubit, with qubit 0 last."""
    qubits = sorted(block.qubits)
    if len(qubits) > BLOCK_QUBITS:
        return apply_gate(state.ravel(), block.gates[0]).reshape(state.shape)
    # Each row of the identity is a state of the block's qubits, so this gives the transpose.
    size = 2 ** len(qubits)
    matrix = np.eye(size).ravel()
    for gate in block.gates:
        matrix = apply_gate(matrix, gate._replace(qubits=tuple(map(qubits.index, gate.qubits))))
    axes, front = [-1 - qubit for qubit in reversed(qubits)], range(len(qubits))
    product = matrix.reshape(size, size).T @ np.moveaxis(state, axes, front).reshape(size, -1)
    return np.moveaxis(product.reshape(state.shape), front, axes)
