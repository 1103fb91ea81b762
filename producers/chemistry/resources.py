"""Gate counts, on the one decomposition that docs/vqe-format.md gives for every ansatz."""

from collections.abc import Iterator
from itertools import pairwise

from ledger.formats.chemistry.documents import Circuit, Resources

_QUARTER_TURN = 1.5707963267948966
_CLIFFORD_RADIANS = 1e-12
_T_GATES_PER_ROTATION = 12


def count_resources(circuit: Circuit) -> Resources:
    levels = [0] * len(circuit.start)
    one_qubit = two_qubit = 0
    for first, second in _elementary_gates(circuit):
        levels[first] = levels[second] = max(levels[first], levels[second]) + 1
        one_qubit += first == second
        two_qubit += first != second
    rotations = sum(not _is_clifford(gate.angles[0]) for gate in circuit.gates if gate.angles)
    t_gates = sum(gate.name in ("t", "tdg") for gate in circuit.gates)
    return Resources(
        qubits=len(levels),
        depth=max(levels, default=0),
        one_qubit_gates=one_qubit,
        two_qubit_gates=two_qubit,
        non_clifford_rotations=rotations,
        t_estimate=_T_GATES_PER_ROTATION * rotations + t_gates,
    )


def _elementary_gates(circuit: Circuit) -> Iterator[tuple[int, int]]:
    """The qubits of each; a one-qubit gate names its qubit twice."""
    yield from ((qubit, qubit) for qubit, bit in enumerate(circuit.start) if bit == "1")
    for name, qubits, angles in circuit.gates:
        if not angles or len(qubits) == 1:
            yield qubits[0], qubits[-1]
            continue
        turns = [(q, q) for q, letter in zip(qubits, name[1:], strict=True) if letter != "z"]
        ladder = list(pairwise(qubits))
        yield from (*turns, *ladder, (qubits[-1], qubits[-1]), *reversed(ladder), *turns)


def _is_clifford(angle: float) -> bool:
    return abs(angle - round(angle / _QUARTER_TURN) * _QUARTER_TURN) <= _CLIFFORD_RADIANS
