"""Circuits in other conventions. Each expected energy is that of the library that made it."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from support import libraries
from support.libraries import H4

import ledger
from ledger import LedgerError, UsageError
from ledger.api.chemistry.export.problem import priced
from ledger.disk.documents import sha256
from ledger.formats.chemistry import codec
from ledger.formats.chemistry.conventions import Conventions
from ledger.formats.chemistry.documents import Circuit, Entry
from producers.chemistry.interop import deep_circuits
from producers.chemistry.interop.from_qiskit import read_qiskit
from verifier.chemistry import Verifier

CHAIN = {"geometry": H4, "basis": "sto-3g", "active_space": (4, 4)}
CONVERGED_HA = 1e-6  # The libraries converge Hartree–Fock less tightly than we do.


@pytest.fixture(scope="module")
def problem(tmp_path_factory):
    return ledger.export_hamiltonian(**CHAIN, taper=False, ledger=tmp_path_factory.mktemp("none"))


def moved(circuit, places):
    return circuit.copy_empty_like().compose(circuit, places)


def with_orbital_flipped(circuit, orbital):
    flipped = circuit.copy()
    flipped.z([orbital, orbital + 4])
    return flipped


@pytest.mark.parametrize(
    ("change", "named"),
    [
        (lambda circuit: circuit, "blocked spins"),
        (lambda circuit: with_orbital_flipped(circuit, 2), "blocked spins"),
        (lambda circuit: circuit.reverse_bits(), "its qubits reversed and blocked spins"),
        (lambda circuit: moved(circuit, [0, 2, 4, 6, 1, 3, 5, 7]), "signs of blocked spins"),
    ],
)
def test_a_good_circuit_is_refused_until_its_conventions_are_accepted(cli, problem, change, named):
    run = libraries.nature(H4, "jw")
    circuit = change(run.circuit)
    with pytest.raises(LedgerError, match=f"with .*{named}.*--conventions auto"):
        ledger.submit(circuit, problem=problem)
    assert not Path(".ledger").exists()
    (entry,) = ledger.submit(circuit, problem=problem, conventions="auto").entries
    assert entry["energy_ha"] == pytest.approx(run.energy_ha, abs=CONVERGED_HA)
    assert named in entry["conventions"]
    exported = ledger.export_circuit(entry["id"])
    assert list(exported.circuit.gates) == read_qiskit(circuit).gates
    assert expectation(circuit, exported.problem) == pytest.approx(entry["energy_ha"], abs=1e-9)


def test_a_poor_circuit_that_leaks_only_as_it_was_read_gets_a_warning(cli, problem):
    from qiskit import QuantumCircuit

    circuit = QuantumCircuit(8)
    circuit.x([0, 2, 4, 6])  # With blocked spins, these are two closed shells.
    report = ledger.submit(circuit, problem=problem)
    assert report.entries[0]["leak"] == pytest.approx(1)
    assert "--conventions auto would accept" in "".join(report.warnings)


def expectation(circuit, problem):
    from qiskit.quantum_info import Statevector

    return Statevector(circuit).expectation_value(problem.to_qiskit()).real


@pytest.mark.slow
@pytest.mark.parametrize(
    ("mapping", "stored"), [("parity", "parity"), ("reduced", "parity"), ("bk", "bravyi_kitaev")]
)
def test_the_mapping_is_found_too_and_every_check_agrees(cli, problem, mapping, stored):
    run = libraries.nature(H4, mapping)
    with pytest.raises(LedgerError, match="--conventions auto"):
        ledger.submit(run.circuit, problem=problem)
    (entry,) = ledger.submit(run.circuit, problem=problem, conventions="auto").entries
    assert (entry["mapping"], entry["qubits"]) == (stored, run.circuit.num_qubits)
    assert entry["energy_ha"] == pytest.approx(run.energy_ha, abs=CONVERGED_HA)
    assert cli("verify", "--mode", "strict", "--cross-check", "--jobs", 1).exit_code == 0

    again = ledger.export_hamiltonian(entry=entry["id"]).save("again")
    assert expectation(run.circuit, again) == pytest.approx(entry["energy_ha"], abs=1e-9)
    assert ledger.submit(run.circuit, problem="again").entries == [entry]


@pytest.mark.slow
def test_pennylanes_own_orbitals_differ_only_in_sign(cli, problem):
    run = libraries.pennylane(H4)
    (entry,) = ledger.submit(run.circuit, problem=problem, conventions="auto").entries
    assert entry["energy_ha"] == pytest.approx(run.energy_ha, abs=CONVERGED_HA)
    assert entry["chemical_accuracy"]


@pytest.mark.slow
def test_degenerate_orbitals_are_found_if_swapped_and_named_if_mixed(cli):
    import pennylane as qml

    pi_space = {"geometry": libraries.N2, "basis": "sto-3g", "active_orbitals": [4, 5, 7, 8]}
    (own,) = ledger.run(**pi_space, taper=False, classical=False, jobs=1).entries
    exported = ledger.export_circuit(own["id"])

    def submitted(*last):
        tape = qml.tape.QuantumScript([*exported.to_pennylane().operations, *last])
        return ledger.submit(tape, problem=exported.problem, conventions="auto")

    swaps = [qml.FermionicSWAP(np.pi, [wire, wire + 1]) for wire in (5, 4, 6, 5)]
    (swapped,) = submitted(*swaps).entries
    assert swapped["energy_ha"] == pytest.approx(own["energy_ha"], abs=1e-9)
    assert "the orbitals in the order 0, 1, 3, 2" in swapped["conventions"]
    mixed = submitted(qml.OrbitalRotation(np.pi / 2, [4, 5, 6, 7]))
    assert mixed.entries[0]["gap_mha"] > own["gap_mha"] + 10
    assert any("degenerate orbitals" in warning for warning in mixed.warnings)


def test_a_circuit_can_be_recorded_as_it_is_under_a_name(cli, problem):
    circuit = libraries.nature(H4, "jw").circuit
    (entry,) = ledger.submit(circuit, problem=problem, conventions="given", name=" my  UCC").entries
    assert entry["energy_ha"] == pytest.approx(expectation(circuit, problem), abs=1e-9)
    assert (entry["tier"], entry["conventions"]) == ("research", None)
    assert (entry["ansatz"], entry["ansatz_name"]) == ("submitted", "my UCC")
    board = cli("leaderboard", "research").stdout
    assert 'submitted as "my UCC"' in board
    assert "the submitter's word" in board
    for wrong in ({"name": "=1+1"}, {"conventions": "mine"}, {"mapping": "bk"}, {"claim": "-2"}):
        with pytest.raises(UsageError):
            ledger.submit(circuit, problem=problem, **wrong)


def test_an_export_in_blocked_order_is_qiskit_natures_hamiltonian(cli):
    from qiskit import QuantumCircuit

    run = libraries.nature(H4, "reduced")
    problem = ledger.export_hamiltonian(
        orbitals=run.orbitals, active_space=(4, 4), mapping="parity", conventions="blocked"
    )
    assert expectation(run.circuit, problem) == pytest.approx(run.energy_ha, abs=1e-9)
    start = QuantumCircuit(6)
    start.x([qubit for qubit, bit in enumerate(problem.start) if bit == "1"])
    assert expectation(start, problem) == pytest.approx(run.orbitals.e_tot, abs=1e-9)


@pytest.mark.parametrize(
    ("stated", "failing"),
    [
        (Conventions.blocked(), {"energy", "state"}),
        (Conventions(flipped_orbitals=(1,)), {"energy", "state"}),
        (Conventions(operator_order="blocked"), {"energy", "state"}),
        (Conventions(orbital_order=(0, 1, 3, 2)), {"energy", "state"}),
        (Conventions(orbital_order=(0, 1, 2)), {"conventions"}),
        (Conventions(flipped_orbitals=(4,)), {"conventions"}),
        (Conventions.blocked(two_qubit_reduction=True), {"documents"}),
    ],
)
def test_the_verifier_holds_an_entry_to_its_stated_conventions(problem, stated, failing):
    gates = read_qiskit(libraries.nature(H4, "jw").circuit).gates
    objects = priced(problem.objects(), "0" * 8, gates)
    circuit = codec.dump(replace(codec.load(Circuit, objects["circuit.json"]), conventions=stated))
    entry = codec.load(Entry, objects["entry.json"])
    forged = codec.dump(replace(entry, circuit_sha256=sha256(circuit), conventions=stated))
    stored = {sha256(data): data for data in (*objects.values(), circuit, forged)}
    (checks,) = Verifier().judge([sha256(forged)], stored.__getitem__).values()
    assert {check.check for check in checks if check.status == "failed"} == failing


@pytest.mark.slow
def test_a_deep_circuit_is_replayed_by_the_simulator_that_priced_it(cli, problem, monkeypatch):
    circuit = libraries.nature(H4, "jw").circuit
    with monkeypatch.context() as patch:
        patch.setattr(deep_circuits, "_DEEP_AMPLITUDE_UPDATES", 0)
        (deep,) = ledger.submit(circuit, problem=problem, conventions="auto").entries
    (plain,) = ledger.submit(circuit, problem=problem, conventions="auto").entries
    assert deep["entry_sha256"] != plain["entry_sha256"]
    assert np.isclose(deep["energy_ha"], plain["energy_ha"], rtol=0, atol=1e-12)
    assert cli("verify", "--mode", "strict", "--jobs", 1).exit_code == 0


@pytest.mark.parametrize(
    ("name", "energy_ha"), [("pl_H4_dhf", -2.166313), ("qn_dump_block", -2.166308)]
)
@pytest.mark.slow
def test_the_reference_circuits(cli, reference_data, name, energy_ha):
    folder = reference_data / "cases" / "chemistry"
    command = ("submit", folder / f"{name}.qasm", "--problem", folder / "h4_chain.problem.json")
    assert cli(*command).exit_code == 1
    (entry,) = cli(*command, "--conventions", "auto", "--format", "json").json["entries"]
    assert entry["energy_ha"] == pytest.approx(energy_ha, abs=1e-6)
