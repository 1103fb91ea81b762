import gzip
import json
import shutil
import sys
from pathlib import Path

import pytest
from support.ledgers import assert_refused, contents
from support.manual import run_page
from support.mutations import mutants
from support.programs import SYNTHETIC, needs_bubblewrap, read_lines, write_lines
from support.servers import free_ports, running

import ledger
from ledger.api.programs.replay import cells as replay_cells
from ledger.api.programs.replay import journal as replay_journal
from ledger.api.programs.replay import report as replay_report
from ledger.disk import schemas
from ledger.formats.programs import frozen, program
from ledger.formats.programs.release import Release
from ledger.release import manifest
from verifier.programs import differences

ALLOW = "--acknowledge-code-execution"
TOTALS = [
    f"{name}_count" for name in ("execution", "assembly", "signature", "ordered", "parameter")
]


def replay(cli, *more, release=SYNTHETIC, out="out"):
    where = ["--release-dir", release, "--output-dir", out]
    return cli("replay", *where, "--cell-seconds", 1, "--jobs", 1, "--format", "json", *more)


def responses_of(model, release=SYNTHETIC):
    return release / Release.of_folder(release).panels[f"synthetic-{model}"].responses


@pytest.fixture
def doctored(tmp_path):
    """A release whose frozen verdicts are not those of one of its answers."""
    release = shutil.copytree(SYNTHETIC, tmp_path / "doctored")
    lines = read_lines(responses_of("careful", release))
    lines[0]["generated_code"] = lines[0]["generated_code"].replace(
        "QuantumCircuit(", "QuantumCircuot("
    )
    write_lines(responses_of("careful", release), lines)
    manifest.write(release)
    return release


@needs_bubblewrap
def test_every_cell_is_replayed_and_written_and_a_cut_off_journal_resumes(cli, monkeypatch):
    monkeypatch.setattr(replay_cells, "_TASK_SIZE", 10)
    stopped = replay(cli, ALLOW, "--timeout-seconds", 1e-9)
    assert_refused(stopped, 1, "run it again to resume")
    with Path("out", replay_journal.NAME).open("ab") as journal:
        journal.write(b'{"descriptions":{"0a')

    done = replay(cli, ALLOW)
    assert (done.exit_code, done.json["differences"], done.json["resumed"]) == (0, [], 10)
    assert [done.json[name] for name in TOTALS] == [17, 16, 12, 11, 9]
    assert (done.json["environment"]["qiskit"], done.json["run_type"]) == (
        "2.1.1",
        "archived_replay",
    )
    schemas.validate(done.json, "replay-report", "report")
    assert len(read_lines(f"out/{replay_journal.NAME}")) == 5
    assert not Path(".ledger").exists()

    evaluated = cli(
        "evaluate", "--evaluations", f"out/{replay_report.EVALUATIONS}", "--format=json"
    )
    summary = json.loads(Path("out", f"{replay_report.SUMMARY}.json").read_text())
    assert (
        [evaluated.json[n] for n in TOTALS] == [summary[n] for n in TOTALS] == [17, 16, 12, 11, 9]
    )
    release = Release.of_folder(SYNTHETIC)
    for model, panel in release.panels.items():
        path = Path("out/evaluations", panel.slug, f"{replay_report.HARNESS_REPORT}.json")
        ours = schemas.load(path.read_bytes(), "programs-model-report", model)["records"]
        theirs = frozen.report(release, model)["records"]
        assert [frozen.cell_of(model, r) for r in ours] == [
            frozen.cell_of(model, r) for r in theirs
        ]

    kept = contents("out")
    assert_refused(replay(cli, ALLOW, "--responses", responses_of("sloppy")), 2, "other responses")
    assert contents("out") == kept


@needs_bubblewrap
def test_a_difference_from_the_frozen_verdicts_is_shown_and_fails(cli, doctored):
    done = replay(cli, ALLOW, "--responses", responses_of("careful", doctored), release=doctored)
    assert (done.exit_code, done.json["valid"], done.json["cells"]) == (1, False, 8)
    cell = {"model": "synthetic-careful", "prompt_id": "synthetic_0001"}
    assert (
        cell | {"verdict": "execution", "frozen": True, "replayed": False}
        in done.json["differences"]
    )
    assert {found["prompt_id"] for found in done.json["differences"]} == {"synthetic_0001"}


@needs_bubblewrap
@pytest.mark.slow
def test_own_answers_are_recorded_and_verified_in_a_ledger(cli, monkeypatch):
    monkeypatch.setattr(program, "CELL_SECONDS", 1)
    write_lines(
        Path("mine.jsonl"), [n | {"model": "mine"} for n in read_lines(responses_of("careful"))[:3]]
    )
    cli("init")
    done = replay(cli, ALLOW, "--responses", "mine.jsonl")
    assert (done.exit_code, done.json["cells"], done.json["differences"]) == (0, 3, None)
    assert "no response to 5 prompts" in done.json["checks"][-1]["detail"]
    assert Path("out", f"{replay_report.HARNESS_REPORT}.md").exists()
    envelope = json.dumps(cli("show", done.json["record"], "--format=json").json)
    assert "bubblewrap" in envelope

    assert_refused(cli("verify", "--mode", "strict"), 2, ALLOW)
    checks = ledger.verify(mode="strict", acknowledge_code_execution=True, jobs=1).checks
    assert [(c.status, c.detail) for c in checks if c.check == "strict" and "same" in c.detail] == [
        ("ok", "the same 6 verdicts in each of 24 cells"),
        ("ok", "the same 6 verdicts in each of 3 cells"),
    ]


@pytest.mark.parametrize("mode", ["strict", pytest.param("certification", marks=pytest.mark.slow)])
@needs_bubblewrap
def test_only_a_replay_finds_verdicts_that_the_programs_do_not_earn(doctored, monkeypatch, mode):
    monkeypatch.setattr(program, "CELL_SECONDS", 1)
    assert ledger.verify(doctored, full=True).valid
    report = ledger.verify(doctored, mode=mode, acknowledge_code_execution=True, jobs=1)
    expected = {"strict": "synthetic_0001: execution was True", "certification": "17, replayed 16"}
    assert any(expected[mode] in error for error in report.errors)


@needs_bubblewrap
def test_refusals_run_and_write_nothing(cli, monkeypatch, doctored):
    assert_refused(replay(cli), 2, ALLOW)
    assert_refused(replay(cli, ALLOW, "--cell-seconds", 0), 2, "a cell gets 1 to")
    assert_refused(replay(cli, ALLOW, out="."), 2, "no replay to resume")
    assert_refused(replay(cli, ALLOW, release=doctored, out=doctored / "out"), 2, "in the release")
    write_lines(
        Path("two.jsonl"),
        [*read_lines(responses_of("careful")), {"prompt_id": "synthetic_0001", "model": "z"}],
    )
    assert_refused(replay(cli, ALLOW, "--responses", "two.jsonl"), 1, "replay each apart")
    plan = replay(cli, "--dry-run")
    schemas.validate(plan.json, "replay-report", "plan")
    assert (plan.json["executed"], plan.json["cells"]) == (False, 24)

    monkeypatch.setenv("PATH", str(doctored))
    assert_refused(replay(cli, ALLOW), 3, "no sandbox is usable")
    report = ledger.verify(SYNTHETIC, mode="strict", acknowledge_code_execution=True, jobs=1)
    assert report.exit_code == 3
    assert not Path("out").exists()


def test_a_journal_takes_one_environment_and_refuses_damage_cleanly(tmp_path):
    journal = replay_journal.Journal(tmp_path, "0" * 64)
    journal.add({"qiskit": "2.1.1"}, {"1" * 64: "{}"})
    with pytest.raises(ledger.UsageError, match="qiskit would differ"):
        replay_journal.Journal(tmp_path, "0" * 64).add({"qiskit": "2.2"}, {})
    path, refused = tmp_path / replay_journal.NAME, 0
    for mutant in mutants(path.read_bytes(), 3, 300):
        path.write_bytes(mutant)
        try:
            replay_journal.Journal(tmp_path, "0" * 64)
        except ledger.LedgerError:
            refused += 1
    assert refused > 200


@pytest.mark.slow
@needs_bubblewrap
def test_on_a_dask_cluster(cli, monkeypatch):
    monkeypatch.setattr(replay_cells, "_TASK_SIZE", 5)
    [port] = free_ports(1)
    dask, address = [sys.executable, "-m", "dask"], f"tcp://127.0.0.1:{port}"
    local = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
    worker = [*dask, "worker", address, *local, "--no-nanny", "--nthreads", 2]
    with running([*dask, "scheduler", "--port", port, *local]), running(worker):
        done = replay(cli, ALLOW, "--scheduler", address)
    assert (done.exit_code, [done.json[name] for name in TOTALS]) == (0, [17, 16, 12, 11, 9])


@pytest.mark.slow
@needs_bubblewrap
def test_all_of_pqid_bench(reference_data, tmp_path):
    folder, subset = reference_data / "pqid/release", reference_data / "pqid/SUBSET_MANIFEST.tsv"
    result = ledger.replay(
        folder, manifest=subset, output_dir=tmp_path / "out", acknowledge_code_execution=True
    )
    assert (result.exit_code, len(result.cells), result.differences) == (0, 3234, [])
    assert [result.data()[name] for name in TOTALS] == [2950, 2944, 1703, 1576, 1545]
    with gzip.open(reference_data / "pqid/derived/cell_audit.regenerated.jsonl.gz") as file:
        audit = {(line["model"], line["prompt_id"]): line for line in map(json.loads, file)}
    cells = frozen.cells(Release.of_folder(folder, subset))
    audited = [frozen.with_audit(cell, audit[cell.model, cell.prompt_id]) for cell in cells]
    assert differences.between(audited, result.cells) == []


@pytest.mark.slow
@needs_bubblewrap
def test_the_page(tmp_path):
    shutil.copytree(SYNTHETIC, tmp_path / "examples" / SYNTHETIC.name)
    assert "the same 5 verdicts in each of 8 cells" in run_page("docs/sandbox.md", tmp_path)
