"""`ledger run`, from the command line and from Python."""

import signal
import subprocess
import sys
import time
from dataclasses import replace
from pathlib import Path

import pytest
from support.ledgers import assert_refused

import ledger
from ledger.api.chemistry.run.producing import recorded_entries
from ledger.api.workspace import Workspace
from ledger.disk import schemas
from ledger.formats.chemistry import catalogue
from ledger.release import suites
from producers.chemistry import entry, memory

LIH = ["run", "--molecule", "LiH", "--mapping", "parity", "--ansatz", "uccsd"]
PAIR = '[[run]]\nmolecule = ["H2", "HF"]\nmapping = ["jw", "bk"]\n'


def run_json(cli, *arguments):
    done = cli(*arguments, "--format", "json")
    assert done.exit_code == 0, done.stderr
    schemas.validate(done.json, "run-report", "the report")
    return done.json


def recorded_steps():
    return [row["step"] for row in ledger.query("SELECT step FROM records").rows()]


def ids(report):
    return [row["id"] for row in report["entries"]]


def test_a_first_run_makes_a_ledger_and_an_entry_that_verifies(cli):
    done = cli(*LIH)
    assert "Made a ledger" in done.stderr
    assert done.stdout.startswith("LiH_ccpvdz_PAR_UCCSD_v1_tapered__sha256_")
    (row,) = run_json(cli, *LIH)["entries"]
    assert row["reference_ha"] == pytest.approx(catalogue.find("LiH").casci_ha, abs=1e-6)
    assert (row["tier"], row["qubits"]) == ("certified", 5)
    assert cli("verify", "--full").exit_code == 0


def test_recorded_steps_are_reused_and_the_mappings_share_one_search(cli):
    first = run_json(cli, *LIH)
    before = recorded_steps()
    again = run_json(cli, *LIH, "--reps", 7, "--learning-rate", 0.3)
    assert (ids(again), again["reused"], recorded_steps()) == (ids(first), 1, before)
    run_json(cli, *LIH, "--mapping", "bk")
    assert sorted(recorded_steps()) == sorted([*before, "vqe/map", "vqe/circuit", "vqe/entry"])


def test_qencodes_spellings_name_the_same_entry(cli):
    ours = run_json(cli, "run", "--molecule", "H2", "--ansatz", "hea", "--reps", 3)
    theirs = "--molecule h2 --basis cc-pVDZ --mapping jordan_wigner --active-space 2,2 "
    theirs += (
        "--ansatz-type hardware_efficient --ansatz-reps 3 --orbital-opt HF --adapt-engine auto"
    )
    assert ids(run_json(cli, "run", *theirs.split())) == ids(ours)


def test_the_small_suite_is_accurate_in_all_nine_combinations_and_freezes(cli):
    rows = run_json(cli, "run", "vqe-small", "--jobs", 1)["entries"]
    assert len({(row["molecule"], row["mapping"], row["ansatz"]) for row in rows}) == 45
    assert all(row["chemical_accuracy"] and row["beats_hartree_fock"] for row in rows)
    assert cli("freeze", "vqe-small", "--out", "release").exit_code == 0
    numbers = cli("reproduce", "--release-dir", "release", "--format", "json").json["numbers"]
    assert {n["name"]: n["recomputed"] for n in numbers}["chemically_accurate"] == 45


def test_a_dry_run_lists_the_whole_suites_204_entries_and_writes_nothing(cli, tmp_path):
    planned = run_json(cli, "run", "vqe-suite", "--dry-run")["planned"]
    assert len(planned) == 204
    assert {plan["molecule"] for plan in planned} == set(catalogue.listings())
    assert not any(tmp_path.iterdir())


def test_options_beside_a_suite_override_its_runs(cli):
    Path("pair.toml").write_text(PAIR)
    rows = run_json(cli, "run", "pair.toml", "--mapping", "parity", "--jobs", 1)["entries"]
    assert [(row["molecule"], row["mapping"]) for row in rows] == [
        ("H2", "parity"),
        ("HF", "parity"),
    ]


def test_a_suite_that_was_not_run_has_no_recorded_entries(cli):
    Path("pair.toml").write_text(PAIR)
    run_json(cli, "run", "--molecule", "H2")
    with pytest.raises(ledger.LedgerError, match="lacks 3 of the suite's 4 entries"):
        recorded_entries(suites.load("pair.toml"), Workspace())


def test_worker_processes_and_a_cluster_make_the_same_entries(cli):
    from distributed import LocalCluster

    Path("pair.toml").write_text(PAIR)
    here = ids(run_json(cli, "run", "pair.toml", "--jobs", 1, "--ledger", "here"))
    assert ids(run_json(cli, "run", "pair.toml", "--jobs", 2, "--ledger", "workers")) == here
    options = {"n_workers": 1, "threads_per_worker": 1, "dashboard_address": None}
    with LocalCluster(host="127.0.0.1", **options) as cluster:
        remote = ["--scheduler", cluster.scheduler_address, "--ledger", "cluster"]
        assert ids(run_json(cli, "run", "pair.toml", *remote)) == here


@pytest.mark.slow
def test_a_killed_suite_resumes(cli):
    Path("slow.toml").write_text('[[run]]\nmolecule = ["H2", "N2"]\nansatz = "hea"\n')
    command = [sys.executable, "-m", "ledger", "run", "slow.toml", "--jobs", "1"]
    with subprocess.Popen(command, stderr=subprocess.DEVNULL) as process:
        while process.poll() is None and not (
            Path(".ledger").exists() and len(recorded_steps()) > 1
        ):
            time.sleep(0.05)
        process.kill()
    assert process.returncode == -signal.SIGKILL
    report = run_json(cli, "run", "slow.toml", "--jobs", 1)
    assert (len(report["entries"]), report["reused"]) == (2, 1)
    assert cli("verify", "--full").exit_code == 0


def test_what_the_verifier_refuses_is_not_recorded_and_holds_up_no_other_molecule(cli, monkeypatch):
    honest = entry.make_entry

    def buggy(**files):
        made = honest(**files)
        return replace(made, energy_ha=made.energy_ha - 1e-6) if made.molecule == "H2" else made

    monkeypatch.setattr(entry, "make_entry", buggy)
    alone = cli("run", "--molecule", "H2")
    assert (alone.exit_code, Path(".ledger").exists()) == (1, False)
    assert "energy" in alone.stderr
    Path("pair.toml").write_text(PAIR)
    assert cli("run", "pair.toml", "--jobs", 1).exit_code == 1
    assert ledger.query("SELECT DISTINCT molecule FROM entries").rows() == [{"molecule": "HF"}]


def test_out_dir_holds_one_file_that_verifies_on_its_own(cli):
    report = run_json(cli, *LIH, "--out-dir", "out", "--ledger", "elsewhere")
    assert report["files"] == [str(path) for path in Path("out").iterdir()]
    assert cli("verify", *report["files"], "--full").exit_code == 0


def test_an_active_space_too_large_for_this_machine_is_refused_with_the_estimate(cli, monkeypatch):
    monkeypatch.setattr(memory, "available", lambda: 4 * 10**9)
    done = cli("run", "--molecule", "N2", "--active-space", "12,12")
    assert done.exit_code == 2
    assert "need about 8.8 GB of memory; this machine has 4 GB" in done.stderr


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("", "give a suite file, or one of --molecule"),
        ("missing.toml", "no suite file"),
        ("--molecule unobtainium", "unknown molecule"),
        ("--molecule H2 --mapping bogus", "unknown mapping"),
        ("--molecule H2 --ansatz bogus", "unknown ansatz"),
        ("--molecule H2 --optimizer bogus", "unknown optimizer"),
        ("--molecule H2 --backend bogus", "unknown backend"),
        ("--molecule H2 --basis bogus", "no basis bogus"),
        ("--molecule H2 --basis ../file", "not the name"),
        ("--molecule H2 --active-space 4,4", "the molecule has 2"),
        ("--molecule H2 --active-space 2,40", "leaves only 10 orbitals"),
        ("--molecule H2 --active-space 2", "active_space"),
        ("--molecule H2 --active-space two", "whole numbers"),
        ("--molecule LiH --active-space 3,4", "cannot all be paired"),
        ("--molecule LiH --active-space 4,1", "at least 2 orbitals"),
        ("--molecule LiH --active-space 2,2 --active-orbitals 0,1", "hold 4 electrons"),
        ("--molecule LiH --active-orbitals 1,99", "numbered 0 to 18"),
        ("--molecule LiH --spin 1", "cannot have spin 1"),
        ("--molecule N2 --active-space 14,20", "GB of memory; the limit is 12"),
        ("--molecule N2 --active-space 2,12 --no-taper", "untapered"),
        ("--molecule H2 --max-iter 0", "max_iter"),
        ("--molecule H2 --multistart -1", "multistart"),
        ("--molecule H2 --target-mha nan", "finite"),
        ("--molecule H2 --out-dir /dev/null", "not a folder"),
    ],
)
def test_bad_usage_gets_one_line_and_changes_nothing(cli, tmp_path, arguments, cause):
    assert_refused(cli("run", *arguments.split()), 2, cause)
    assert not any(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "has no [[run]]"),
        (PAIR + '[[run]]\nmolecule = "H2"\nmaping = "jw"', "[[run]] 2: unknown setting 'maping'"),
        (PAIR + 'reps = "two"', "reps must be a whole number"),
        (PAIR + "scan = [1.0]", "a scan needs"),
        (PAIR + "[guard]\nclean = true", "[guard]"),
    ],
)
def test_a_faulty_suite_is_refused_before_any_of_it_runs(cli, text, cause):
    Path("suite.toml").write_text(text)
    done = cli("run", "suite.toml")
    assert done.exit_code in (1, 2)
    assert cause in done.stderr
    assert not Path(".ledger").exists()


def test_the_python_function_gives_rows(tmp_path):
    report = ledger.run(molecule="H2", mapping=["jw", "parity"], ledger=tmp_path / "own")
    assert [row["mapping"] for row in report.rows()] == ["jordan_wigner", "parity"]
    assert "| H2" in report.to_markdown()
