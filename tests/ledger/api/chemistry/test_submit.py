"""Problems leave, and circuits come back, through the real libraries."""

import json
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from support.manual import run_page
from support.mutations import json_mutants

import ledger
from ledger import LedgerError, UnavailableError, UsageError
from ledger.api.chemistry.export.problem import stored_problem
from ledger.disk import schemas
from ledger.disk.documents import sha256
from ledger.formats.chemistry import codec
from producers.chemistry.interop import qasm_worker
from producers.chemistry.steps import perform

H2_HA, LIH_HA, LIH_HF_HA = -1.1312865113, -7.9837729770, -7.9836422316  # QEncode's.


@pytest.fixture(scope="module")
def lih(tmp_path_factory):
    folder = tmp_path_factory.mktemp("export")
    problem = ledger.export_hamiltonian(molecule="LiH", mapping="bk", ledger=folder / "none")
    return problem.save(folder / "lih")


@pytest.fixture(scope="module")
def h2(tmp_path_factory):
    folder = tmp_path_factory.mktemp("export")
    problem = ledger.export_hamiltonian(molecule="H2", taper=False, ledger=folder / "none")
    return problem.save(folder / "h2")


def paired(angle=0.05, qubits=(0, 1, 2, 3)):
    """Hartree–Fock for H2, with a little of the double excitation."""
    from qiskit import QuantumCircuit

    circuit = QuantumCircuit(4)
    circuit.ry(-angle, qubits[2])
    for target in (3, 0, 1):
        circuit.cx(qubits[2], qubits[target])
    circuit.x(list(qubits[:2]))
    return circuit


@pytest.mark.slow
def test_the_manual(tmp_path):
    assert "ok: cross-check" in run_page("docs/own-circuit.md", tmp_path)
    places = ledger.leaderboard("cost", ansatz="submitted", ledger=tmp_path / ".ledger").rows()
    assert [(row["rank"], row["two_qubit_gates"]) for row in places] == [(1, 3), (2, 14)]
    assert [row["energy_ha"] for row in places] == pytest.approx([H2_HA] * 2, abs=1e-8)


def test_a_circuit_that_qiskit_optimised_comes_in_is_ranked_and_leaves_again(cli, h2):
    import pennylane as qml
    from qiskit import qasm2, qasm3
    from qiskit.quantum_info import Statevector
    from scipy.optimize import minimize_scalar

    def energy(circuit):
        return Statevector(circuit).expectation_value(h2.to_qiskit()).real

    best = minimize_scalar(lambda angle: energy(paired(angle)), bounds=(-1, 1))
    circuit = paired(best.x)
    circuit.measure_all()
    Path("circuit.qasm").write_text(qasm3.dumps(circuit), newline="\r\n")
    assert cli("submit", "circuit.qasm", "--problem", h2.files[0]).exit_code == 0
    places = ledger.leaderboard("cost", ansatz="submitted").rows()
    assert [(row["rank"], row["two_qubit_gates"]) for row in places] == [(1, 3)]
    assert places[0]["energy_ha"] == pytest.approx(best.fun, abs=1e-10)
    assert best.fun == pytest.approx(H2_HA, abs=1e-8)
    assert ledger.get("source") == Path("circuit.qasm").read_bytes()

    exported = ledger.export_circuit("H2")
    energies = [
        energy(qasm3.loads(cli("export", "H2").stdout)),
        energy(qasm2.loads(cli("export", "--format", "qasm2", "H2").stdout)),
        *qml.execute([exported.to_pennylane()], qml.device("default.qubit")),
    ]
    assert energies == pytest.approx([best.fun] * 3, abs=1e-10)
    assert exported.to_openfermion() == h2.to_openfermion()
    assert ledger.export_hamiltonian(entry="H2").hamiltonian == h2.hamiltonian
    report = cli("export", "circuit", places[0]["id"], "--format", "json").json
    schemas.validate(report, "export-circuit-report", "the report")
    assert cli("export", "source").exit_code == 2
    assert cli("retract", places[0]["id"], "--reason", "a trial").exit_code == 0
    assert "retracted" in cli("export", places[0]["id"]).stderr


def test_each_library_reads_its_file_in_its_own_qubit_order(lih):
    import openfermion
    import pennylane as qml
    from pyscf import fci
    from pyscf.tools import fcidump
    from qiskit.quantum_info import SparsePauliOp

    folder = Path(lih.files[0]).parent
    ours, theirs = (
        schemas.load((folder / f"{name}.json").read_bytes(), "vqe-operator", name)
        for name in ("pennylane", "qiskit")
    )
    words = [qml.pauli.string_to_pauli_word(paulis) for paulis, _ in ours["terms"]]
    loaded = openfermion.load_operator("openfermion", str(folder), plain_text=True)
    assert loaded.terms == lih.to_openfermion().terms
    assert ours["start"] != theirs["start"]
    for matrix, start in [
        (qml.dot([c for _, c in ours["terms"]], words).matrix(range(5)), ours["start"]),
        (lih.to_pennylane().matrix(range(5)), lih.start),
        (openfermion.get_sparse_operator(loaded).toarray(), lih.start),
        (SparsePauliOp.from_list(theirs["terms"]).to_matrix(), theirs["start"]),
        (lih.to_qiskit().to_matrix(), theirs["start"]),
    ]:
        assert np.linalg.eigvalsh(matrix)[0] == pytest.approx(LIH_HA, abs=1e-8)
        assert matrix[int(start, 2), int(start, 2)] == pytest.approx(LIH_HF_HA, abs=1e-8)
    read = fcidump.read(str(folder / "FCIDUMP"), verbose=False)
    energy = fci.direct_spin1.kernel(read["H1"], read["H2"], 4, 4, ecore=read["ECORE"])[0]
    assert energy == pytest.approx(LIH_HA, abs=1e-8)
    schemas.validate(lih.to_dict(), "export-hamiltonian-report", "the report")


def test_a_circuit_that_pennylane_optimised_and_exported(cli, lih):
    import pennylane as qml

    hamiltonian = lih.to_pennylane()

    @qml.qnode(qml.device("lightning.qubit", wires=5))
    def energy(angles):
        for wire in (4, 2, 0, 3, 1):
            qml.RY(angles[wire], wire)
        qml.CNOT([1, 2])
        qml.BasisState([int(bit) for bit in lih.start], wires=range(5))
        return qml.expval(hamiltonian)

    angles, optimiser = qml.numpy.full(5, 0.2), qml.GradientDescentOptimizer(0.3)
    for _ in range(8):
        angles = optimiser.step(energy, angles)
    text = qml.to_openqasm(energy, wires=qml.wires.Wires(range(5)), rotations=False)(angles)
    Path("mine.qasm").write_text(text)
    done = cli("submit", "mine.qasm", "--problem", lih.files[0], "--format", "json")
    assert done.json["entries"][0]["energy_ha"] == pytest.approx(energy(angles), abs=1e-10)
    (taped,) = ledger.submit(qml.workflow.construct_tape(energy)(angles), problem=lih).entries
    assert taped["energy_ha"] == pytest.approx(energy(angles), abs=1e-10)
    assert "Dropped 5 final measurements" in done.stderr
    schemas.validate(done.json, "run-report", "the report")


def test_a_problem_from_another_machine_keeps_its_own_orbitals(cli, h2):
    """There, PySCF gave an active orbital the other sign, which changes no energy of H2."""
    rows = h2.integrals.coefficients
    integrals = replace(h2.integrals, coefficients=(rows[0], tuple(-x for x in rows[1])))
    elsewhere = consistent(h2, integrals)
    (entry,) = ledger.submit(paired(), problem=elsewhere).entries
    assert entry["integrals_sha256"] == sha256(codec.dump(integrals))
    (own,) = ledger.run(molecule="H2", classical=False).entries
    assert own["integrals_sha256"] != entry["integrals_sha256"]
    assert cli("verify", "--mode", "strict", "--jobs", 1).exit_code == 0
    assert [row["rank"] for row in ledger.leaderboard("accuracy").rows()] == [1, 2]


def test_a_problem_file_as_people_save_it_gives_the_same_entry(cli, h2):
    first = ledger.submit(paired(), problem=h2)
    text = json.dumps(json.loads(Path(h2.files[0]).read_text()), indent="\t")
    Path("problem.json").write_bytes(("\ufeff" + text + "\n\n").replace("\n", "\r\n").encode())
    size = len(ledger.history().rows())
    again = ledger.submit(paired(), problem=".")
    assert (again.entries, again.reused) == (first.entries, 1)
    assert len(ledger.history().rows()) == size


def test_a_problem_from_an_fcidump_carries_that_file(cli, h2):
    done = cli("export", "hamiltonian", "--fcidump", h2.files[-1], "--no-taper", "--format", "json")
    assert not Path(".ledger").exists()
    (entry,) = ledger.submit(paired(), problem=done.json["problem_file"]).entries
    assert entry["reference_ha"] == pytest.approx(H2_HA, abs=1e-8)
    assert cli("verify", "--full").exit_code == 0


def test_reversed_qubits_are_refused_until_the_user_decides(cli, h2):
    backwards = paired(qubits=(3, 2, 1, 0))
    with pytest.raises(LedgerError, match="with its qubits reversed"):
        ledger.submit(backwards, problem=h2)
    assert not Path(".ledger").exists()
    (turned,) = ledger.submit(backwards, problem=h2, qubit_order="reversed").entries
    assert [turned] == ledger.submit(paired(), problem=h2).entries
    (given,) = ledger.submit(backwards, problem=h2, qubit_order="given").entries
    (poor,) = ledger.submit(paired(1.5), problem=h2).entries
    assert [e["tier"] for e in (turned, given, poor)] == ["certified", "research", "research"]


def test_what_cannot_be_submitted_records_nothing(cli, h2, lih):
    from qiskit.circuit import Parameter

    tapered = ledger.export_hamiltonian(molecule="H2")
    for circuit, problem, error, message in [
        (paired(), lih, LedgerError, "has 4 qubits, and the problem 5$"),
        (paired(), tapered, LedgerError, "--no-taper"),
        (paired(Parameter("t")), h2, LedgerError, "unbound"),
        (paired(), h2.files[1], LedgerError, "not a problem file"),
        (paired(), "absent.json", UsageError, "no such file"),
        ("OPENQASM 2.0;\n", h2, UsageError, "not its text"),
        (print, h2, UsageError, "construct_tape"),
    ]:
        with pytest.raises(error, match=message):
            ledger.submit(circuit, problem=problem)
    assert not Path(".ledger").exists()


@pytest.mark.parametrize(
    "arguments",
    [[], ["--molecule", "H2", "--entry", "H2"], ["--molecule", "H2", "--out-dir", "."]],
)
def test_an_export_that_is_refused_writes_nothing(cli, arguments):
    Path("mine").touch()
    assert cli("export", "hamiltonian", *arguments).exit_code == 2
    assert list(Path().iterdir()) == [Path("mine")]


def consistent(problem, integrals):
    """The problem on other integrals, with every digest and the Hamiltonian made to fit."""
    objects = [codec.dump(problem.molecule), codec.dump(integrals)]
    parameters = {"mapping": "jordan_wigner", "tapered": False}
    objects += perform("vqe/map", parameters, {"integrals.json": objects[1]}).outputs.values()
    return stored_problem(sha256(objects[2]), {sha256(data): data for data in objects}.__getitem__)


def test_a_problem_is_verified_and_not_believed(cli, h2):
    integrals, terms = h2.integrals, h2.hamiltonian.terms
    easier = replace(integrals, reference_ha=integrals.reference_ha + 0.002)
    other = replace(integrals, two_body=(integrals.two_body[0] + 1e-3, *integrals.two_body[1:]))
    for problem, message in [
        (replace(h2, integrals=easier), "integrals has been changed"),
        (replace(h2, hamiltonian=replace(h2.hamiltonian, terms=terms[:-1])), "map to"),
        (consistent(h2, easier), "reference"),
        (consistent(h2, other), "integrals failed"),
    ]:
        with pytest.raises(LedgerError, match=f"not a verified problem: .*{message}"):
            ledger.submit(paired(), problem=problem)
    assert not Path(".ledger").exists()


def test_no_damaged_problem_file_is_accepted(cli, h2):
    for mutant in json_mutants(Path(h2.files[0]).read_bytes(), seed=1, count=150):
        Path("damaged.json").write_bytes(mutant)
        with pytest.raises(LedgerError):
            ledger.submit(paired(), problem="damaged.json")
    assert not Path(".ledger").exists()


def test_without_qiskit_the_message_names_the_extra(monkeypatch):
    monkeypatch.setitem(sys.modules, "qiskit.qasm2", None)
    with pytest.raises(UnavailableError, match=r"\[interop\]"):
        qasm_worker.parse(2, "OPENQASM 2.0;")
