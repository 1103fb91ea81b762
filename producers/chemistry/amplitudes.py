"""Excitations with their angles: a search's result before any mapping, which all three share."""

from collections.abc import Sequence
from dataclasses import dataclass

from ledger.disk import documents, schemas
from ledger.formats.chemistry import codec
from ledger.formats.chemistry.documents import Ansatz, Circuit, Gate, Hamiltonian
from producers.chemistry.engine.encoding import Encoding, stored_encoding
from producers.chemistry.engine.fermions import Excitation
from producers.chemistry.engine.paulis import unit_rotations

_SCHEMA = "vqe-amplitudes"


@dataclass(frozen=True)
class Amplitudes:
    """exp(angle (T - T+)) for each excitation T in turn, on the determinant `start`."""

    ansatz: Ansatz
    start: int
    excitations: Sequence[Excitation]
    angles: Sequence[float]

    def dump(self) -> bytes:
        rotations = [
            [excitation.created, excitation.annihilated, angle]
            for excitation, angle in zip(self.excitations, self.angles, strict=True)
        ]
        fields = {"ansatz": self.ansatz, "start": self.start, "rotations": rotations}
        return documents.dump({"schema": f"{_SCHEMA}/1", **fields})


def load_amplitudes(data: bytes) -> Amplitudes:
    document = schemas.load(data, _SCHEMA, "amplitudes.json")
    rotations = document["rotations"]
    return Amplitudes(
        document["ansatz"],
        int(document["start"]),
        [Excitation(tuple(map(int, high)), tuple(map(int, low))) for high, low, _ in rotations],
        [float(angle) for *_, angle in rotations],
    )


def compile_circuit(amplitudes: Amplitudes, hamiltonian: bytes) -> Circuit:
    encoding = stored_encoding(codec.load(Hamiltonian, hamiltonian))
    return Circuit(
        hamiltonian_sha256=documents.sha256(hamiltonian),
        ansatz=amplitudes.ansatz,
        start=start_bits(encoding, amplitudes.start),
        gates=tuple(
            Gate(name, qubits, (angle * unit,))
            for excitation, angle in zip(amplitudes.excitations, amplitudes.angles, strict=True)
            for name, qubits, (unit,) in unit_rotations(excitation, encoding)
        ),
    )


def start_bits(encoding: Encoding, determinant: int) -> str:
    state = encoding.encode(determinant)
    return "".join(str(state >> qubit & 1) for qubit in range(encoding.qubits))
