"""Takes energies and gradients from a PennyLane device, for the gates that the entry will store."""

from functools import lru_cache
from typing import Any

import numpy as np

from ledger.errors import UnavailableError, import_extra
from ledger.formats.chemistry.documents import Gate
from producers.chemistry.engine.arithmetic import Reals
from producers.chemistry.engine.descent import Objective
from producers.chemistry.engine.encoding import Encoding
from producers.chemistry.engine.fermions import Operator
from producers.chemistry.engine.ladder import Ladder
from producers.chemistry.engine.paulis import qubit_terms, unit_rotations
from producers.chemistry.engine.rotations import Rotations


def device_objective(
    backend: str, operator: Operator, form: Rotations | Ladder, encoding: Encoding, start: int
) -> Objective:
    """Return an objective that runs the form's gates on the PennyLane device `backend`."""
    qml = import_extra("pennylane", "interop")
    gates, bits = _unit_gates(form, encoding), encoding.encode(start)

    def circuit(angles: Any) -> Any:
        for qubit in range(encoding.qubits):
            if bits >> qubit & 1:
                qml.PauliX(qubit)
        for index, (name, qubits, unit) in gates:
            if name == "cx":
                qml.CNOT(qubits)
            else:
                qml.PauliRot(unit[0] * angles[index], name[1:].upper(), qubits)
        return qml.expval(_observable(operator, encoding))

    try:
        device = qml.device(backend, wires=encoding.qubits)
    except (qml.exceptions.DeviceError, ImportError, RuntimeError) as error:
        raise UnavailableError(f"PennyLane cannot open {backend} here: {error}") from error
    differentiate = qml.grad(qml.QNode(circuit, device, diff_method="adjoint"))

    def objective(angles: Reals) -> tuple[float, Reals]:
        gradient = differentiate(qml.numpy.array(angles, requires_grad=True))
        return float(differentiate.forward), np.array(gradient, dtype=float)

    return objective


def _unit_gates(form: Rotations | Ladder, encoding: Encoding) -> list[tuple[int, Gate]]:
    """List the gates for angles that are all 1, each with the index of the angle scaling it."""
    if isinstance(form, Rotations):
        return [
            (index, gate)
            for index, excitation in enumerate(form.excitations)
            for gate in unit_rotations(excitation, encoding)
        ]
    gates = form.gates([1.0] * len(form.neutral_angles()))
    indices = np.cumsum([len(gate.angles) for gate in gates]) - 1
    return list(zip(indices.tolist(), gates, strict=True))


@lru_cache(maxsize=2)
def _observable(operator: Operator, encoding: Encoding) -> Any:
    qml = import_extra("pennylane", "interop")
    sentence = {
        qml.pauli.PauliWord(dict(enumerate(paulis))): coefficient
        for paulis, coefficient in qubit_terms(operator, encoding)
    }
    with qml.QueuingManager.stop_recording():
        return qml.pauli.PauliSentence(sentence).operation(wire_order=range(encoding.qubits))
