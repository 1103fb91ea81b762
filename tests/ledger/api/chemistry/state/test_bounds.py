"""Bounds through the command line and the Python functions, against PySCF's energies."""

import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from pyscf import ao2mo
from pyscf.tools import fcidump
from support.manual import ROOT, run_page
from support.states import Model, chain, columns, random_model, random_rotation, sampled_counts

import ledger
from ledger.disk import schemas

SNAPSHOT = ROOT / "snapshots/n2-bounds-1.0.0"
JSON = ("--format", "json")


def read_model(path):
    read = fcidump.read(str(path), verbose=False)
    up = (read["NELEC"] + read["MS2"]) // 2
    two = ao2mo.restore(1, read["H2"], read["NORB"])
    return Model(read["H1"], two, read["ECORE"], (up, read["NELEC"] - up))


def product_file(model, side=6):
    """Write a state on the first strings of each spin, and return its energy and spin."""
    alpha, beta = (strings[:side] for strings in model.strings())
    matrix = np.random.default_rng(3).normal(size=(side, side))
    np.savez("state.npz", **columns(alpha, beta, matrix))
    return model.selected_values(alpha, beta, matrix)


def test_a_state_past_twelve_orbitals_through_every_command(cli):
    model = random_model(13, (3, 2))
    energy, spin = product_file(model)
    given = ("state.npz", "--fcidump", model.write("model.fcidump"), "--published", "-9.5")
    (entry,) = cli("submit", *given, "--published-source", "<b>a paper</b>", *JSON).json["entries"]
    assert (entry["energy_ha"], entry["spin_squared"]) == pytest.approx((energy, spin), abs=1e-10)
    stated = ("determinants", "alpha_electrons", "beta_electrons", "gap_mha", "tier")
    assert [entry[name] for name in stated] == [36, 3, 2, None, None]
    again = cli("submit", *given, "--published-source", "<b>a paper</b>", *JSON).json
    schemas.validate(again, "run-report", "the report")
    assert again["reused"] == 1
    schemas.validate(cli("leaderboard", *JSON).json, "leaderboard-report", "the boards")
    plan = cli("run", *given[1:3], "--method", "sci", "--determinants", 5, "--dry-run", *JSON)
    schemas.validate(plan.json, "run-report", "the plan")

    verified = cli("verify", "--full", *JSON).json
    statuses = {c["check"]: c["status"] for c in verified["checks"] if c["subject"] == entry["id"]}
    assert (statuses["upper-bound"], statuses["reference"]) == ("ok", "not_applicable")
    assert [r["standing"] for r in verified["results"] if r["id"] == entry["id"]] == ["proven"]
    shown = cli("show", entry["id"]).stdout
    assert f"Upper bound: {energy:.9f} Ha" in shown and "not checked" in shown
    assert "a submitted state" in cli("why", entry["id"]).stdout
    assert (
        cli("sql", "select determinants from bounds", "--format", "csv").stdout.split()[1] == "36"
    )
    assert cli("prove", entry["id"], "--lineage", "--out", "proof.json").exit_code == 0
    assert cli("freeze", "--out", "release").exit_code == 0
    assert cli("verify", "proof.json", "--full").exit_code == 0
    assert cli("verify", "release", "--mode", "strict").exit_code == 0
    assert cli("dashboard", "--release-dir", "release", "--output", "page.html").exit_code == 0
    page = Path("page.html").read_text()
    assert "Upper bounds on ground-state energies" in page and "<b>a paper" not in page


def test_a_state_with_its_bits_reversed_gets_a_warning(cli):
    model = chain(4)
    _, vector = model.ground_state()
    path = model.write("chain.fcidump")
    assert "single determinant" not in str(ledger.submit(vector, fcidump=path).warnings)
    backwards = ledger.submit(np.asarray(vector)[::-1, ::-1], fcidump=path)
    assert "above a single determinant" in str(backwards.warnings)


def test_a_claim_is_held_to_its_printed_digits(cli):
    model = chain(4)
    energy, vector = model.ground_state()
    np.save("state.npy", vector)
    submit = ("submit", "state.npy", "--fcidump", model.write("chain.fcidump"), "--claim")
    low = cli(*submit, f"{round(energy, 4) - 1e-4:.4f}")
    assert (low.exit_code, Path(".ledger").exists()) == (1, False)
    assert f"{round(energy, 4) - 1e-4:.4f} Ha" in low.stderr and f"{energy:.9f} Ha" in low.stderr
    for digits in (1, 2, 3, 4, 5, 14):  # Some of these round the energy downwards.
        done = cli(*submit, f"{energy:.{digits}f}".replace("-", "−"))
        assert (done.exit_code, "the claim" in done.stderr) == (0, False)
    high = cli(*submit, f"{energy + 0.01:.6f}")
    assert (high.exit_code, "is not this state's energy" in high.stderr) == (0, True)
    assert cli(*submit, "about -2").exit_code == 2


def test_a_rotated_state_and_a_vqe_entry_share_one_problem(cli):
    model, turn = chain(4), random_rotation(4)
    energy, vector = model.rotated(turn).ground_state()
    path = model.write("chain.fcidump")
    (circuit,) = ledger.run(fcidump=path, jobs=1).entries
    (bound,) = ledger.submit(vector, fcidump=path, rotation=turn).entries
    assert (bound["energy_ha"], bound["tier"]) == (pytest.approx(energy, abs=1e-9), "certified")
    for name in ("integrals_sha256", "reference_ha"):
        assert bound[name] == circuit[name]

    ledger.submit(np.ones_like(vector), fcidump=model.write("renamed.fcidump"))
    boards = cli("leaderboard", *JSON).json["boards"]
    assert [place["method"] for place in boards["bounds"]] == [
        "submitted",
        "vqe uccsd",
        "submitted",
    ]
    assert len({place["problem"] for board in boards.values() for place in board}) == 1
    with pytest.raises(ledger.LedgerError, match="the rotation is not orthogonal"):
        ledger.submit(vector, fcidump=path, rotation=turn.round(4))


def test_a_circuit_on_rotated_sites_is_a_rival_and_one_on_an_excited_state_is_not(cli):
    """The Hubbard dimer with t = 1 and U = 3 has singlets at -1, 3 and 4."""
    two = np.zeros((2, 2, 2, 2))
    two[0, 0, 0, 0] = two[1, 1, 1, 1] = 3.0
    model = Model(np.eye(2) - 1, two, 0.0, (1, 1))
    path = model.write("dimer.fcidump")
    for root in (0, 1):
        ledger.run(fcidump=path, root=root, ansatz="adapt", jobs=1)
    ledger.submit(np.array([[1, 2], [2, 1]]), fcidump=path)
    places = cli("leaderboard", *JSON).json["boards"]["bounds"]
    assert sorted(place["method"] for place in places) == ["submitted", "vqe adapt"]
    assert [place["energy_ha"] for place in places] == pytest.approx([-1, -1], abs=1e-3)
    assert {place["problem"] for place in places} == {"dimer fcidump (2,2) given singlet"}

    Path("paper.toml").write_text(
        '[[number]]\nname = "low"\nsql = "select min(energy_ha) from entries"\n'
        '[[number]]\nname = "high"\nsql = "select max(energy_ha) from entries"\n'
    )
    assert cli("freeze", "paper.toml", "--out", "release").exit_code == 0
    macros = cli("reproduce", "--release-dir", "release", "--format", "latex").stdout.splitlines()
    assert [line for line in macros if "excited" in line] == ["% high depends on: excited state"]


def test_the_gap_is_to_the_lowest_state_of_any_spin(cli):
    """Two electrons in two degenerate orbitals: the triplet, at J - K, lies below every singlet."""
    two = np.zeros((2, 2, 2, 2))
    two[0, 0, 0, 0] = two[1, 1, 1, 1] = 0.9
    two[0, 0, 1, 1] = two[1, 1, 0, 0] = 0.6
    two[0, 1, 0, 1] = two[0, 1, 1, 0] = two[1, 0, 0, 1] = two[1, 0, 1, 0] = 0.1
    path = Model(-np.eye(2), two, 0.0, (1, 1)).write("pair.fcidump")
    (triplet,) = ledger.submit(np.array([[0, 1], [-1, 0]]), fcidump=path).entries
    (singlet,) = ledger.submit(np.array([[0, 1], [1, 0]]), fcidump=path).entries
    found = [triplet[name] for name in ("energy_ha", "gap_mha", "spin_squared")]
    assert found == pytest.approx([-1.5, 0, 2], abs=1e-9)
    assert (singlet["gap_mha"], singlet["tier"]) == (pytest.approx(200), "research")


@pytest.mark.parametrize("space", [pytest.param("4,4", marks=pytest.mark.slow), "6,13"])
def test_an_exported_molecule_of_either_size(space, cli):
    water = ("--geometry", "O 0 0 0; H 0 0.76 0.59; H 0 -0.76 0.59", "--active-space", space)
    exported = cli("export", "hamiltonian", *water, "--out-dir", "water", *JSON)
    schemas.validate(exported.json, "export-hamiltonian-report", "the report")
    energy, _ = product_file(read_model("water/FCIDUMP"))
    (derived,) = cli("submit", "state.npz", "--problem", "water", *JSON).json["entries"]
    (given,) = cli("submit", "state.npz", "--fcidump", "water/FCIDUMP", *JSON).json["entries"]
    assert derived["energy_ha"] == pytest.approx(energy, abs=1e-10)
    assert (derived["basis"], derived["problem_sha256"]) == ("cc-pvdz", given["problem_sha256"])
    assert cli("verify", "--full").exit_code == 0

    problem = json.loads(Path("water/problem.json").read_text())
    problem["integrals"]["core_ha"] -= 0.01
    Path("water/problem.json").write_text(json.dumps(problem))
    assert cli("submit", "state.npz", "--problem", "water").exit_code == 1


@pytest.mark.slow
def test_without_pyscf_only_the_checks_that_need_it_are_skipped(cli):
    for name, size in (("small", 4), ("large", 13)):
        model = random_model(size, (2, 2))
        product_file(model)
        ledger.submit("state.npz", fcidump=model.write(f"{name}.fcidump"))
    water = {"geometry": "O 0 0 0; H 0 0.76 0.59; H 0 -0.76 0.59", "active_space": (4, 13)}
    ledger.submit("state.npz", problem=ledger.export_hamiltonian(**water))
    blocked = "import sys; sys.modules['pyscf'] = None; from ledger.cli import main; main()"
    command = [sys.executable, "-c", blocked, "verify", "--full", *JSON]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    checks = json.loads(done.stdout)["checks"]
    skipped = [c for c in checks if c["status"] == "skipped"]
    assert {(c["subject"].split("_")[0], c["check"]) for c in skipped} == {
        *[("small", "reference"), ("small", "tier"), ("H2O-custom", "integrals")]
    }
    assert done.returncode == 3 and all("PySCF is not installed" in c["detail"] for c in skipped)
    assert [c["status"] for c in checks if c["check"] == "upper-bound"] == ["ok"] * 3


@pytest.mark.slow
def test_sqd_with_its_controls(cli):
    fermion = pytest.importorskip("qiskit_addon_sqd.fermion")
    model = chain(6)
    exact, vector = model.ground_state()
    Path("counts.json").write_text(json.dumps(sampled_counts(model, vector, 500, flips=0.02)))
    run = ("run", "--fcidump", model.write("chain.fcidump"), "--samples", "counts.json")
    run += ("--determinants", 50, "--controls")
    entries = cli(*run, *JSON).json["entries"]
    found = [(entry["method"], entry["determinants"]) for entry in entries]
    assert found == [("sqd", 49), ("uniform", 49), ("sci", 49)]
    assert exact < entries[2]["energy_ha"] < entries[0]["energy_ha"] < entries[1]["energy_ha"]
    again = cli(*run).stdout
    assert "below uniform random samples" in again and "Reused 3" in again
    told = cli("why", entries[0]["id"]).stdout
    assert all(step in told for step in ("bound/samples", "bound/sqd", "bound/diagonalise"))
    assert cli("verify", "--mode", "strict").exit_code == 0

    alpha, beta = (strings[:5] for strings in model.strings())
    solved = fermion.solve_sci((alpha, beta), model.one, model.two, 6, (3, 3))
    solved.sci_state.save("saved.npz")
    for state in (solved.sci_state, "saved.npz"):
        (entry,) = ledger.submit(state, fcidump="chain.fcidump").entries
        assert entry["energy_ha"] == pytest.approx(model.core + solved.energy, abs=1e-9)


def test_the_board_of_sizes_marks_the_front(cli):
    model = chain(6)
    path = model.write("chain.fcidump")
    for size in (40, 5):
        assert (
            cli("run", "--fcidump", path, "--method", "sci", "--determinants", size).exit_code == 0
        )
    product_file(model, side=3)
    ledger.submit("state.npz", fcidump=path)
    boards = cli("leaderboard", *JSON).json["boards"]
    assert [(place["rank"], place["determinants"]) for place in boards["bounds"]] == [
        (1, 40),
        (2, 9),
    ]
    front = [(place["determinants"], place["on_front"]) for place in boards["determinants"]]
    assert front == [(5, True), (9, False), (40, True)]


@pytest.mark.parametrize(
    ("words", "said"),
    [
        ("--method sci", "needs --determinants"),
        ("--method sqd", "needs --samples"),
        ("--method dmrg", "give --samples FILE for SQD"),
        ("--method sci --determinants 0", "from 1 to 2,000,000"),
        ("--method sci --determinants 4 --controls", "--controls applies to SQD"),
        ("--method sci --determinants 4 --ansatz hea", "--ansatz does not apply"),
    ],
)
def test_a_wrong_request_is_bad_usage(words, said, cli):
    done = cli("run", "--molecule", "H2", *words.split())
    assert (done.exit_code, said in done.stderr) == (2, True)


@pytest.mark.slow
def test_the_shipped_snapshot_is_proven():
    report = ledger.verify(SNAPSHOT, full=True)
    assert (report.errors, report.complete) == ([], True)
    lowest = "select min(energy_ha) as energy from bounds group by problem_sha256"
    assert len(ledger.query(lowest, release_dir=SNAPSHOT).items) == 3
    assert sum(path.stat().st_size for path in SNAPSHOT.rglob("*") if path.is_file()) < 5e6


@pytest.mark.slow
def test_the_examples_of_the_page_run(tmp_path):
    (tmp_path / "snapshots").symlink_to(SNAPSHOT.parent)
    assert "uniform random samples" in run_page("docs/bounds.md", tmp_path)
