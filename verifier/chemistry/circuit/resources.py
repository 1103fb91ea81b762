"""Counts a circuit's gates, by writing out the decomposition that docs/vqe-format.md gives."""

import math
from collections.abc import Iterator
from itertools import pairwise

from ledger.formats.chemistry.documents import Circuit, Resources
from verifier.chemistry import policy


def count(circuit: Circuit) -> Resources:
    """Return the circuit's depth and gate counts, with no gate cancelled."""
    layers = [0] * len(circuit.start)
    one_qubit = two_qubit = 0
    for qubits in _elementary_gates(circuit):
        if len(qubits) == 1:
            one_qubit += 1
            layers[qubits[0]] += 1
        else:
            two_qubit += 1
            layers[qubits[0]] = layers[qubits[1]] = 1 + max(layers[qubits[0]], layers[qubits[1]])
    rotations = sum(
        abs(math.remainder(angle, math.pi / 2)) > policy.CLIFFORD_RADIANS
        for gate in circuit.gates
        for angle in gate.angles
    )
    t_gates = sum(gate.name in ("t", "tdg") for gate in circuit.gates)
    return Resources(
        qubits=len(layers),
        depth=max(layers, default=0),
        one_qubit_gates=one_qubit,
        two_qubit_gates=two_qubit,
        non_clifford_rotations=rotations,
        t_estimate=policy.T_GATES_PER_ROTATION * rotations + t_gates,
    )


def check(stated: Resources, circuit: Circuit) -> str:
    """Prove that the stated depth and gate counts are those of the stored circuit."""
    found = count(circuit)
    policy.require_fields(stated, vars(found))
    return (
        f"{found.qubits} qubits, depth {found.depth:,}, {found.two_qubit_gates:,} two-qubit gates"
    )


def _elementary_gates(circuit: Circuit) -> Iterator[tuple[int, ...]]:
    """Yield the qubits of each one- and two-qubit gate."""
    yield from ((qubit,) for qubit, bit in enumerate(circuit.start) if bit == "1")
    for name, qubits, angles in circuit.gates:
        if not angles or len(qubits) == 1:
            yield qubits
            continue
        turned = [(qubit,) for qubit, axis in zip(qubits, name[1:], strict=True) if axis != "z"]
        ladder = list(pairwise(qubits))
        yield from (*turned, *ladder, qubits[-1:], *reversed(ladder), *turned)
