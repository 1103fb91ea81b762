"""The result of a search, as excitations with angles. One result serves every qubit mapping."""

from collections.abc import Sequence
from dataclasses import dataclass

from ledger.disk import documents, schemas
from ledger.formats.chemistry import codec
from ledger.formats.chemistry.documents import Ansatz, Circuit, Gate, Hamiltonian
from producers.chemistry.engine.encoding import stored_encoding
from producers.chemistry.engine.fermions import Excitation
from producers.chemistry.engine.paulis import unit_rotations

_SCHEMA = "vqe-amplitudes"


@dataclass(frozen=True)
class Amplitudes:
    """The state made by applying exp(angle (T - T†)) to `start` for each excitation T in turn."""

    ansatz: Ansatz
    start: int
    excitations: Sequence[Excitation]
    angles: Sequence[float]

    def dump(self) -> bytes:
        """Return the bytes of amplitudes.json."""
        rotations = [
            [excitation.created, excitation.annihilated, angle]
            for excitation, angle in zip(self.excitations, self.angles, strict=True)
        ]
        fields = {"ansatz": self.ansatz, "start": self.start, "rotations": rotations}
        return documents.dump({"schema": f"{_SCHEMA}/1", **fields})


def load_amplitudes(data: bytes) -> Amplitudes:
    """Read the bytes of amplitudes.json, or raise a LedgerError that says what is wrong."""
    document = schemas.load(data, _SCHEMA, "amplitudes.json")
    rotations = document["rotations"]
    return Amplitudes(
        document["ansatz"],
        int(document["start"]),
        [Excitation(tuple(map(int, high)), tuple(map(int, low))) for high, low, _ in rotations],
        [float(angle) for *_, angle in rotations],
    )


def compile_circuit(amplitudes: Amplitudes, hamiltonian: bytes) -> Circuit:
    """Write the excitations as Pauli rotations on the qubits of a stored Hamiltonian."""
    encoding = stored_encoding(codec.load(Hamiltonian, hamiltonian))
    return Circuit(
        hamiltonian_sha256=documents.sha256(hamiltonian),
        ansatz=amplitudes.ansatz,
        start=encoding.bits(amplitudes.start),
        gates=tuple(
            Gate(name, qubits, (angle * unit,))
            for excitation, angle in zip(amplitudes.excitations, amplitudes.angles, strict=True)
            for name, qubits, (unit,) in unit_rotations(excitation, encoding)
        ),
    )
