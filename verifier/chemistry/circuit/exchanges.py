"""Checks the form of an ADAPT circuit whose excitations are written in CNOT, CZ and RY gates."""

from ledger.formats.chemistry.documents import Circuit, Hamiltonian, Integrals
from verifier.chemistry.policy import require

_DIAGONAL = ("cz", "s", "sdg")


def is_compiled(circuit: Circuit) -> bool:
    """Tell whether a circuit has gates without angles, which Pauli rotations alone would not."""
    return any(not gate.angles for gate in circuit.gates)


def check(integrals: Integrals, hamiltonian: Hamiltonian, circuit: Circuit) -> str:
    """Prove that every rotation moves one or two electrons, beginning at the start determinant.

    Diagonal gates move none. A CNOT only changes which spin orbitals a flip of its control stands
    for, so the columns of the decode map are carried from the end of the circuit to its start.
    """
    columns = list(hamiltonian.decode_columns)
    for position, (name, qubits, _) in reversed(list(enumerate(circuit.gates))):
        if name == "cx":
            columns[qubits[0]] ^= columns[qubits[1]]
        elif name not in _DIAGONAL:
            require(
                name == "ry" and columns[qubits[0]].bit_count() in (2, 4),
                f"gate {position} ({name}) is no part of a qubit excitation",
            )
    occupied = hamiltonian.decode_offset
    for bit, column in zip(circuit.start, columns, strict=True):
        if bit == "1":
            occupied ^= column
    require(
        occupied == integrals.start_determinant,
        f"a {circuit.ansatz} circuit must begin at the start determinant",
    )
    return "each rotation flips two or four spin orbitals, beginning at the start determinant"
