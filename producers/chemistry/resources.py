"""Counts a circuit's gates, in the decomposition that docs/vqe-format.md defines."""

from ledger.formats.chemistry.documents import Circuit, Resources
from producers.chemistry.interop.to_qasm import elementary_gates

_QUARTER_TURN = 1.5707963267948966
_CLIFFORD_RADIANS = 1e-12
_T_GATES_PER_ROTATION = 12


def count_resources(circuit: Circuit) -> Resources:
    """Return a circuit's depth, its gate counts and an estimate of the T gates that it needs."""
    levels = [0] * len(circuit.start)
    one_qubit = two_qubit = 0
    for _, qubits in elementary_gates(circuit):
        first, second = qubits[0], qubits[-1]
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


def _is_clifford(angle: float) -> bool:
    return abs(angle - round(angle / _QUARTER_TURN) * _QUARTER_TURN) <= _CLIFFORD_RADIANS
