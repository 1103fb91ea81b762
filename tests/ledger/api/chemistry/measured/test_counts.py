"""Exported measurements go to Qiskit, PennyLane and Braket, and their counts come back."""

import json
import shutil
from pathlib import Path

import pytest
from support.manual import run_page
from support.measured import H3, aer_counts

import ledger
from ledger.disk import schemas


@pytest.fixture(scope="module")
def pristine(tmp_path_factory):
    folder = tmp_path_factory.mktemp("counts") / "ledger"
    entry = ledger.run(**H3, classical=False, ledger=folder).entries[0]
    exported = ledger.export_measurements(entry["id"], shots=20_000, ledger=folder)
    return folder, entry, exported, aer_counts(exported)


@pytest.fixture
def entry(pristine, cli):
    shutil.copytree(pristine[0], ".ledger")
    return pristine[1]


@pytest.fixture
def submit(cli, entry):
    def submitted(counts, *options):
        Path("counts.json").write_text(json.dumps(counts))
        return cli("submit", "counts.json", "--entry", entry["id"], *options, "--format", "json")

    return submitted


def assert_ideal(row, entry):
    assert 0 < row["error_ha"] < 0.02
    assert abs(row["energy_ha"] - entry["energy_ha"]) < 3 * row["error_ha"]
    assert (row["agrees_with_ideal"], row["below_reference"], row["too_regular"]) == (
        True,
        False,
        False,
    )


def reversed_bits(counts):
    return {name: {bits[::-1]: n for bits, n in tally.items()} for name, tally in counts.items()}


def in_hexadecimal(counts):
    return [
        {
            "header": {"name": name},
            "data": {"counts": {hex(int(b, 2)): n for b, n in tally.items()}},
        }
        for name, tally in counts.items()
    ]


def as_braket(tally):
    shots = [[int(b) for b in bits] for bits, n in tally.items() for _ in range(n)]
    return {"measurements": shots, "measuredQubits": [3, 2, 1, 0]}


def as_frequencies(tally):
    shots = sum(tally.values())
    shares = {bits[::-1]: n / shots for bits, n in tally.items()}
    return {
        "measurementProbabilities": shares,
        "measuredQubits": [0, 1, 2, 3],
        "taskMetadata": {"shots": shots},
    }


FORMS = {
    "by name": lambda counts: counts,
    "listed": lambda counts: list(counts.values()),
    "numbered": lambda counts: dict(enumerate(counts.values())),
    "by path": lambda counts: {f"out\\{name}.qasm": tally for name, tally in counts.items()},
    "qubit 0 first": reversed_bits,
    "a Qiskit result": lambda counts: {"results": in_hexadecimal(counts)[::-1]},
    "Braket's shots": lambda counts: list(map(as_braket, counts.values())),
    "Braket's frequencies": lambda counts: list(map(as_frequencies, counts.values())),
    "the export, filled in": lambda counts: {
        "circuits": [{"name": n, "counts": t} for n, t in counts.items()]
    },
}


@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_energy_that_qiskit_finds(submit, entry, pristine, form):
    from qiskit.quantum_info import SparsePauliOp
    from qiskit.result import sampled_expectation_value

    listed, counts = pristine[2].data(), pristine[3]
    expected = listed["constant_ha"]
    for circuit in listed["circuits"]:
        terms = [(p[::-1].replace("X", "Z").replace("Y", "Z"), c) for p, c in circuit["terms"]]
        expected += sampled_expectation_value(
            counts[circuit["name"]], SparsePauliOp.from_list(terms)
        )
    (row,) = submit(FORMS[form](counts)).json["measurements"]
    assert row["energy_ha"] == pytest.approx(expected, abs=1e-12)
    assert_ideal(row, entry)


def test_a_folder_of_counts_is_the_same_entry(cli, submit, entry, pristine):
    assert (
        cli("export", "measurements", entry["id"], "--shots", 20_000, "--out-dir", "out").exit_code
        == 0
    )
    listed = json.loads(Path("out/measurements.json").read_text())["circuits"]
    assert sum(circuit["shots"] for circuit in listed) == 20_000
    for circuit in listed:
        Path("out", circuit["file"]).with_suffix(".json").write_text(
            json.dumps(pristine[3][circuit["name"]])
        )
    first = cli("submit", "out", "--entry", entry["id"], "--format", "json").json
    again = submit(pristine[3]).json
    assert (first["entries"], first["reused"], again["reused"]) == (again["entries"], 0, 1)


def test_a_stated_order_is_kept_but_warned_of(submit, pristine):
    done = submit(pristine[3], "--bit-order", "braket")
    assert "far better with --bit-order qiskit" in done.stderr
    assert not done.json["measurements"][0]["agrees_with_ideal"]


@pytest.mark.parametrize(
    ("change", "code", "message"),
    [
        (lambda c: dict(list(c.items())[1:]), 1, "lacks 1 circuit"),
        (lambda c: list(c.values())[1:], 1, "in the order of the export"),
        (lambda c: {**c, "group_00_XXXXX": {"0000": 5}}, 1, "another entry"),
        (lambda c: [{"0000": 0.5, "0001": 0.5}] * len(c), 1, "not probabilities"),
        (lambda c: [{"000": 5}] * len(c), 1, "3 bits, and 4 are needed"),
        (lambda c: [{"0000": 1}] * len(c), 1, "only one shot"),
        (lambda c: [{"0001": 50, "1000": 50}] * len(c), 2, "give --bit-order"),
        (lambda c: {**c, "readout_0": {"1111": 9}, "readout_1": {"0000": 9}}, 1, "exchanged"),
        (lambda c: None, 1, "must hold the counts"),
    ],
)
def test_bad_counts_get_one_message_and_record_nothing(submit, pristine, change, code, message):
    done = submit(change(pristine[3]))
    assert (done.exit_code, message in done.stderr) == (code, True), done.stderr
    assert not ledger.query("select * from measurements").rows()


@pytest.mark.slow
def test_qiskits_sampler_result_is_taken_as_it_is(entry, pristine):
    from qiskit_aer.primitives import SamplerV2

    result = SamplerV2(seed=1).run(pristine[2].to_qiskit(), shots=1000).result()
    assert_ideal(ledger.submit(result, entry=entry["id"]).measurements[0], entry)


@pytest.mark.slow
def test_pennylane_and_braket_measure_the_energy(entry):
    import pennylane as qml
    from braket.devices import LocalSimulator
    from braket.ir.openqasm import Program

    exported = ledger.export_measurements(entry["id"], shots=20_000, zne=(1, 3), readout=True)
    programs = zip(exported.to_qasm("braket"), exported.shots, strict=True)
    by_braket = [
        LocalSimulator().run(Program(source=text), shots=n).result() for text, n in programs
    ]
    by_pennylane = qml.execute(exported.to_pennylane(), qml.device("default.qubit", seed=1))
    for results in (by_braket, by_pennylane):
        (row,) = ledger.submit(results, entry=entry["id"], zne=(1, 3), readout=True).measurements
        assert abs(row["energy_ha"] - entry["energy_ha"]) < 5 * row["error_ha"] < 0.1


@pytest.mark.slow
def test_corrections_undo_the_noise_of_qiskit_aer(submit, entry):
    from qiskit_aer import AerSimulator, noise

    device = noise.NoiseModel()
    device.add_all_qubit_quantum_error(noise.depolarizing_error(0.002, 2), ["cx", "cz"])
    for qubit in range(4):
        zero, one = 0.01 * (qubit + 1), 0.08 - 0.015 * qubit
        device.add_readout_error([[1 - zero, zero], [one, 1 - one]], [qubit])
    short = ledger.run(**H3, classical=False, ansatz="compact").entries[0]
    exported = ledger.export_measurements(short["id"], shots=60_000, zne="1,3", readout=True)
    counts = aer_counts(exported, AerSimulator(noise_model=device, method="density_matrix"))
    (row,) = ledger.submit(counts, entry=short["id"], device="Aer").measurements
    assert row["raw_energy_ha"] - short["energy_ha"] > 20 * row["raw_error_ha"]
    assert row["error_ha"] > row["raw_error_ha"]
    assert (row["device"], row["scales"], row["readout_corrected"]) == ("Aer", "1,3", True)
    assert_ideal(row, short)


@pytest.mark.parametrize("mapping", ["jw", "parity"])
def test_a_circuit_with_conventions_of_its_own_is_measured_on_its_own_qubits(cli, mapping):
    from qiskit.circuit.library import efficient_su2

    problem = ledger.export_hamiltonian(**H3, mapping=mapping, conventions="blocked")
    circuit = efficient_su2(problem.qubits, reps=1).decompose()
    circuit = circuit.assign_parameters([0.3 * k for k in range(circuit.num_parameters)])
    (entry,) = ledger.submit(circuit, problem=problem, conventions="given").entries
    assert "blocked" in entry["conventions"]
    counts = aer_counts(ledger.export_measurements(entry["id"], shots=20_000))
    assert_ideal(ledger.submit(counts, entry=entry["id"]).measurements[0], entry)


@pytest.mark.slow
def test_a_shorter_circuit_wins_under_noise(cli, entry):
    for ansatz in ("uccsd", "compact"):
        ledger.run(**H3, classical=False, ansatz=ansatz, shots=50_000, noise=0.002)
    report = cli("leaderboard", "measured", "--format", "json").json
    schemas.validate(report, "leaderboard-report", "the report")
    first, second = report["boards"]["measured"]
    assert [(p["ansatz"], p["rank"]) for p in (first, second)] == [("compact", 1), ("uccsd", 2)]
    assert second["gap_mha"] > 3 * first["gap_mha"]
    assert first["problem"].endswith("simulated with noise 0.002")
    assert "±" in cli("leaderboard").stdout


@pytest.mark.parametrize(
    "options",
    [
        ("--noise", 0.1),
        ("--shots", 0),
        ("--shots", 99, "--noise", 2),
        ("--shots", 99, "--zne", "1,2"),
    ],
)
def test_bad_shot_options_are_refused_before_any_search(cli, options):
    assert cli("run", "--molecule", "H2", *options).exit_code == 2
    assert not Path(".ledger").exists()


@pytest.mark.slow
def test_a_release_reproduces_but_is_never_proven(cli, submit, entry, pristine):
    (row,) = submit(pristine[3], "--device", "<b>fridge</b>").json["measurements"]
    assert "recorded, not proven" in cli("show", row["id"]).stdout
    assert "20,000 shots, as given" in cli("why", row["id"]).stdout
    assert cli("freeze", "--out", "v1").exit_code == 0
    assert cli("reproduce", "--release-dir", "v1", "--full", "--require", "recorded").exit_code == 0
    assert cli("verify", "v1", "--full", "--require", "proven").exit_code == 1
    assert cli("dashboard", "--release-dir", "v1", "--output", "report.html").exit_code == 0
    page = Path("report.html").read_text()
    assert ("Measured energies" in page, "<b>fridge" in page) == (True, False)


def test_score_takes_an_error_and_a_problem_of_the_ledger(cli, entry):
    def scored(above, *options):
        done = cli("score", entry["reference_ha"] + above, *options, "--format", "json")
        return done.exit_code, done.json

    code, exact = scored(0.001, "--molecule", entry["molecule"])
    assert (code, exact["chemical_accuracy"], exact["entry"], exact["rank"]) == (
        0,
        True,
        entry["id"],
        2,
    )
    _, vague = scored(0.001, "--entry", entry["id"], "--error", 0.005)
    assert (vague["gap_mha"], vague["largest_gap_mha"]) == pytest.approx((1.0, 10.8))
    assert (vague["tier"], vague["chemical_accuracy"]) == ("research", False)
    assert scored(-0.002, "--entry", entry["id"], "--error", 0.001)[0] == 0
    assert scored(-0.005, "--entry", entry["id"], "--error", 0.001)[0] == 1
    for wrong in (("--error", -1), ("--basis", "6-31g"), ("--molecule", "H2")):
        assert cli("score", -1, "--entry", entry["id"], *wrong).exit_code == 2


def test_score_asks_which_problem_of_one_name_is_meant(cli, entry):
    ledger.run(**H3 | {"geometry": "H 0 0 0; H 0 0 1; H 0 0 2"}, classical=False)
    done = cli("score", -1.5, "--molecule", entry["molecule"])
    assert (done.exit_code, entry["entry_sha256"][:12] in done.stderr) == (2, True)


@pytest.mark.slow
def test_the_page_of_the_docs_runs(tmp_path):
    assert "with which the estimate agrees" in run_page("docs/measured.md", tmp_path)
