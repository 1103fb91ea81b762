"""Hamiltonians against OpenFermion's, and circuits' energies against PennyLane's."""

from dataclasses import replace

import numpy as np
import pytest
from support.chemistry import ANSATZE, MAPPINGS, entry_of, mapped, searched, stored

from ledger.formats.chemistry import codec
from ledger.formats.chemistry.documents import Circuit, Gate, Hamiltonian, Integrals
from producers.chemistry.steps import perform


def qubit_operator(files):
    import openfermion

    operator = openfermion.QubitOperator()
    for paulis, coefficient in codec.load(Hamiltonian, files["hamiltonian.json"]).terms:
        operator.terms[tuple((q, p) for q, p in enumerate(paulis) if p != "I")] = coefficient
    return operator


def pennylane_energy(files):
    import pennylane as qml

    circuit = codec.load(Circuit, files["circuit.json"])
    named = {"h": qml.H, "x": qml.X, "y": qml.Y, "z": qml.Z, "s": qml.S, "t": qml.T}
    named |= {"cx": qml.CNOT, "cz": qml.CZ, "sdg": qml.adjoint(qml.S), "tdg": qml.adjoint(qml.T)}
    gates = [qml.X(qubit) for qubit, bit in enumerate(circuit.start) if bit == "1"]
    for name, qubits, angles in circuit.gates:
        gates.append(
            qml.PauliRot(angles[0], name[1:].upper(), qubits) if angles else named[name](qubits)
        )
    energy = qml.expval(qml.from_openfermion(qubit_operator(files)))
    device = qml.device("default.qubit", wires=len(circuit.start))
    return qml.execute([qml.tape.QuantumScript(gates, [energy])], device)[0]


@pytest.mark.parametrize("mapping", MAPPINGS)
@pytest.mark.parametrize("name", ["LiH", "N2"])
def test_the_untapered_hamiltonian_is_openfermions(name, mapping):
    import openfermion
    from pyscf import ao2mo, lib

    files = mapped(stored(name), mapping, tapered=False)
    integrals = codec.load(Integrals, files["integrals.json"])
    size = integrals.active_orbitals
    one, two = openfermion.chem.molecular_data.spinorb_from_spatial(
        lib.unpack_tril(np.array(integrals.one_body)),
        ao2mo.restore(1, np.array(integrals.two_body), size).transpose(0, 2, 3, 1),
    )
    fermionic = openfermion.get_fermion_operator(
        openfermion.InteractionOperator(integrals.core_ha, one, two / 2)
    )
    if mapping == "parity":
        theirs = openfermion.binary_code_transform(fermionic, openfermion.parity_code(2 * size))
    else:
        theirs = getattr(openfermion, mapping)(fermionic)
    ours = qubit_operator(files).terms
    differences = [abs(ours.get(t, 0) - theirs.terms.get(t, 0)) for t in {*ours, *theirs.terms}]
    assert max(differences) < 1e-7  # OpenFermion drops what is below 1e-8, sum by sum.


@pytest.mark.parametrize("mapping", MAPPINGS)
@pytest.mark.parametrize(("name", "qubits"), [("LiH", 5), ("N2", 7)])
def test_tapering_keeps_the_ground_energy(name, qubits, mapping):
    import openfermion

    files = mapped(stored(name), mapping)
    matrix = openfermion.get_sparse_operator(qubit_operator(files)).toarray()
    reference = codec.load(Integrals, files["integrals.json"]).reference_ha
    assert len(matrix) == 2**qubits
    assert np.linalg.eigvalsh(matrix)[0] == pytest.approx(reference, abs=1e-9)


@pytest.mark.parametrize("ansatz", ANSATZE)
@pytest.mark.parametrize("mapping", MAPPINGS)
def test_pennylane_gives_the_entrys_energy(mapping, ansatz):
    files = searched(mapped(stored("LiH"), mapping), ansatz=ansatz, multistart=2)
    assert pennylane_energy(files) == pytest.approx(entry_of(files).energy_ha, abs=1e-10)


@pytest.mark.parametrize("tapered", [True, False])
def test_an_entry_is_made_from_any_plain_gates_with_complex_amplitudes(tapered):
    files = searched(mapped(stored("LiH"), "parity", tapered), ansatz="uccsd")
    rng = np.random.default_rng(0)
    gates = []
    names = "h x y z s sdg t tdg cx cz rx ry rz rxx rzyx"
    for name in names.split() * 4:
        width = {"r": len(name) - 1, "c": 2}.get(name[0], 1)
        angles = (rng.normal(),) if name[0] == "r" else ()
        gates.append(Gate(name, tuple(rng.permutation(5)[:width].tolist()), angles))
    circuit = codec.load(Circuit, files["circuit.json"])
    files["circuit.json"] = codec.dump(replace(circuit, ansatz="submitted", gates=tuple(gates)))
    files |= perform("vqe/entry", {}, files).outputs
    assert pennylane_energy(files) == pytest.approx(entry_of(files).energy_ha, abs=1e-10)
    assert entry_of(files).tier == "research"
