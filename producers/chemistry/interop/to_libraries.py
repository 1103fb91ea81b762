"""Converts a stored Hamiltonian or circuit to the objects and files of other programs."""

from collections.abc import Sequence
from typing import Any

from ledger.errors import import_extra
from ledger.formats.chemistry.documents import Circuit, Integrals, Term


def pennylane_hamiltonian(terms: Sequence[Term]) -> Any:
    """Return the terms as a `qml.Hamiltonian`."""
    qml = import_extra("pennylane", "interop")
    with qml.QueuingManager.stop_recording():
        # The identity on the last wire gives a tape that measures this the problem's width.
        last = qml.Identity(max(len(terms[0].paulis) - 1, 0))
        words = [qml.pauli.PauliWord(dict(_factors(term))) for term in terms]
        return qml.Hamiltonian(
            [term.coefficient for term in terms],
            [word.operation() if word else last for word in words],
        )


def pennylane_tape(circuit: Circuit, terms: Sequence[Term]) -> Any:
    """Return a PennyLane tape that runs the circuit and measures the terms' energy."""
    qml = import_extra("pennylane", "interop")
    named = {"h": qml.H, "x": qml.X, "y": qml.Y, "z": qml.Z, "s": qml.S, "t": qml.T}
    named |= {"cx": qml.CNOT, "cz": qml.CZ, "sdg": qml.adjoint(qml.S), "tdg": qml.adjoint(qml.T)}
    named |= {"rx": qml.RX, "ry": qml.RY, "rz": qml.RZ}
    with qml.QueuingManager.stop_recording():
        operations = [qml.X(qubit) for qubit, bit in enumerate(circuit.start) if bit == "1"]
        operations += [
            named[name](*angles, wires=qubits)
            if name in named
            else qml.PauliRot(angles[0], name[1:].upper(), wires=qubits)
            for name, qubits, angles in circuit.gates
        ]
        return qml.tape.QuantumScript(operations, [qml.expval(pennylane_hamiltonian(terms))])


def openfermion_operator(terms: Sequence[Term]) -> Any:
    """Return the terms as OpenFermion's `QubitOperator`."""
    operator = import_extra("openfermion", "interop").QubitOperator()
    # Adding them one by one would drop those below 1e-8.
    operator.terms = {_factors(term): term.coefficient for term in terms}
    return operator


def openfermion_text(terms: Sequence[Term]) -> str:
    """Return the text that `openfermion.load_operator(..., plain_text=True)` reads."""
    lines = [
        f"{term.coefficient!r} [{' '.join(f'{p}{qubit}' for qubit, p in _factors(term))}]"
        for term in terms
    ]
    return "QubitOperator:\n" + " +\n".join(lines) + "\n"


def qiskit_operator(terms: Sequence[Term]) -> Any:
    """Return the terms as Qiskit's `SparsePauliOp`."""
    operators = import_extra("qiskit.quantum_info", "interop")
    return operators.SparsePauliOp.from_list(qiskit_terms(terms))


def qiskit_terms(terms: Sequence[Term]) -> list[Term]:
    """Reverse each Pauli string, since Qiskit writes qubit 0 last."""
    return [Term(paulis[::-1], coefficient) for paulis, coefficient in terms]


def fcidump_text(integrals: Integrals) -> str:
    """Write an FCIDUMP with every digit. It states no point group, so every ORBSYM is 1."""
    size, up, down = integrals.active_orbitals, integrals.alpha_electrons, integrals.beta_electrons
    pairs = [f"{p} {q}" for p in range(1, size + 1) for q in range(1, p + 1)]
    places = [f"{pq} {rs}" for index, pq in enumerate(pairs) for rs in pairs[: index + 1]]
    places += [*(f"{pq} 0 0" for pq in pairs), "0 0 0 0"]
    values = [*integrals.two_body, *integrals.one_body, integrals.core_ha]
    lines = [
        f" &FCI NORB={size},NELEC={up + down},MS2={up - down},",
        f"  ORBSYM={'1,' * size}",
        "  ISYM=1,",
        " &END",
        *(f"{value: .16e} {place}" for value, place in zip(values, places, strict=True)),
    ]
    return "\n".join(lines) + "\n"


def _factors(term: Term) -> tuple[tuple[int, str], ...]:
    return tuple((qubit, letter) for qubit, letter in enumerate(term.paulis) if letter != "I")
