"""Expands a PennyLane tape into stored gates, by PennyLane's own decompositions alone."""

from collections.abc import Iterable
from numbers import Integral
from typing import Any

from ledger.errors import LedgerError
from producers.chemistry.interop.reading import Collector, Reading, mid_circuit, not_a_gate

_PLAIN = {"Hadamard": "h", "PauliX": "x", "PauliY": "y", "PauliZ": "z", "CNOT": "cx", "CZ": "cz"}
_PLAIN |= {"S": "s", "Adjoint(S)": "sdg", "T": "t", "Adjoint(T)": "tdg"}
_ROTATIONS = {"RX": "x", "RY": "y", "RZ": "z", "PhaseShift": "z", "MultiRZ": "z"}
_ROTATIONS |= {"IsingXX": "x", "IsingYY": "y", "IsingZZ": "z"}


def read_pennylane(tape: Any) -> Reading:
    """Read a tape. Wire i becomes qubit i, in whatever order the tape first uses its wires."""
    import pennylane as qml

    if tape.batch_size is not None:
        raise LedgerError("the tape has a batch of parameters: submit one set of values")
    if strange := [wire for wire in tape.wires if not isinstance(wire, Integral) or wire < 0]:
        raise LedgerError(f"the wires must be numbered from 0, and one is {strange[0]!r}")
    collector = Collector()
    with qml.QueuingManager.stop_recording():
        _lower(tape.operations, collector)
    for _ in tape.measurements:
        collector.measure(())
    return collector.finish(int(max(tape.wires, default=-1)) + 1)


def _lower(operations: Iterable[Any], collector: Collector) -> None:
    import pennylane as qml

    for operation in operations:
        collector.visit()
        name, wires = operation.name, list(map(int, operation.wires))
        if isinstance(operation, qml.ops.MidMeasure | qml.ops.Conditional):
            raise mid_circuit(f"the tape has {name} on wires {wires}")
        if name in _PLAIN:
            collector.gate(_PLAIN[name], wires)
        elif name in _ROTATIONS or name == "PauliRot":
            word = operation.hyperparameters.get("pauli_word") or _ROTATIONS[name] * len(wires)
            collector.rotation(word, wires, float(qml.math.to_numpy(operation.data[0])))
        elif name == "Barrier":
            collector.drop("barrier")
        elif name in ("Identity", "GlobalPhase"):
            continue
        elif operation.has_decomposition:
            _lower(operation.decomposition(), collector)
        else:
            raise not_a_gate(name)
