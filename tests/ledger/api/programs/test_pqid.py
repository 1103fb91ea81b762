"""verify and reproduce, straight on a checkout."""

import csv
import gzip
import json
import runpy
import shutil
from importlib.util import find_spec

import pytest
from support import programs
from support.ledgers import assert_fails, contents, flip, in_process
from support.mutations import json_mutants, mutants
from support.programs import BROKEN, CAREFUL, SLOPPY, SYNTHETIC, counts

import ledger
from ledger.disk import schemas
from ledger.errors import LedgerError
from ledger.formats.programs import frozen, tables
from ledger.formats.programs.prompts import Response
from ledger.formats.programs.release import Release
from ledger.release import manifest
from verifier.programs import claims

REPORT = f"{SLOPPY}/*report.json"
ROSTER, ORDERED, SENSITIVITY = "*layer_audit.json", "*validation.json", "*sensitivity.json"
AUDIT, SPLIT, REPEATS = "*cell_audit.jsonl", "*_manifest.json", "*outcomes.csv"


@pytest.fixture
def release(tmp_path):
    return programs.copy(tmp_path / "release")


def statuses(report):
    return {check["check"]: check["status"] for check in report["checks"]}


def swap(rows):
    rows[0]["model"], rows[1]["model"] = rows[1]["model"], rows[0]["model"]


def test_the_builder_writes_the_committed_benchmark(tmp_path):
    runpy.run_path(str(SYNTHETIC.parent / "build_synthetic_benchmark.py"))["build"](tmp_path)
    assert contents(tmp_path) == contents(SYNTHETIC)


def test_a_checkout_is_reproduced_with_upstreams_keys_and_left_as_it_was(cli, release):
    verified = cli("verify", release, "--full", "--format", "json")
    reproduced = cli("reproduce", "--release-dir", release, "--format", "json")
    assert (verified.exit_code, reproduced.exit_code) == (0, 0)
    schemas.validate(verified.json, "verify-report", "verify")
    schemas.validate(reproduced.json, "reproduce-report", "reproduce")
    assert counts(verified.json["summary"]) == counts(reproduced.json) == [17, 16, 12, 11, 9]
    assert verified.json["release_parity_errors"] == []
    assert verified.json["repeatability_parity_errors"] == []
    assert verified.json["manifest"]["checked"] == 19
    assert reproduced.json["canonical_parity"] is True
    assert reproduced.json["benchmark_release"] == "synthetic-1"
    assert reproduced.json["structural_hallucination_rate"] == 3 / 15
    assert {row["model"]: counts(row) for row in reproduced.json["by_model"]} == {
        CAREFUL: [8, 8, 7, 7, 7],
        SLOPPY: [7, 6, 4, 3, 1],
        BROKEN: [2, 2, 1, 1, 1],
    }
    assert contents(release) == contents(SYNTHETIC)


def test_every_format_gives_the_numbers(cli):
    def printed(form):
        return cli("reproduce", "--release-dir", SYNTHETIC, "--format", form).stdout

    rows = {row["metric_key"]: row for row in csv.DictReader(printed("csv").splitlines())}
    assert (rows["execution"]["count"], rows["execution"]["canonical_parity"]) == ("17", "true")
    assert "17 / 24" in printed("text")
    assert f"| {SLOPPY}" in printed("markdown")
    assert r"\newcommand{\ledgerExecutionCount}{\ensuremath{17}}" in printed("latex")


def test_without_the_cell_audit_ordered_counts_are_null_and_no_skip(release):
    programs.remove(release, AUDIT)
    report = ledger.reproduce(release).to_dict()
    assert (report["passed"], counts(report)) == (True, [17, 16, 12, None, None])
    assert statuses(report)["ordered_count"] == "not_applicable"


@pytest.mark.slow
@pytest.mark.skipif(not shutil.which("bwrap"), reason="run apt install bubblewrap")
@pytest.mark.skipif(not find_spec("qiskit"), reason="run pip install '.[programs]'")
def test_a_replay_tests_the_ordered_counts_that_a_release_only_states(release, monkeypatch):
    monkeypatch.setattr("ledger.formats.programs.program.CELL_SECONDS", 1)
    programs.remove(release, AUDIT)
    programs.edit(release, ORDERED, lambda d: d["by_model"][1].update(ordered_wire_tape_matches=4))
    assert_fails(ledger.verify(release, full=True), "the models' counts add up to 12")
    total = "ordered_wire_tape_given_signature"
    programs.edit(release, ORDERED, lambda d: d["overall"][total].update(count=12))
    assert ledger.verify(release, full=True).passed
    report = ledger.verify(release, mode="strict", acknowledge_code_execution=True, jobs=1)
    assert counts(report.to_dict()["summary"]) == [17, 16, 12, 11, 9]
    assert len(report.errors) == 2
    assert_fails(report, "ordered_count as 12, not 11")
    assert_fails(report, f"{SLOPPY}.ordered_count as 4, not 3")


def test_a_stale_digest_is_a_warning(release):
    programs.edit(release, ROSTER, lambda d: d["source_reports"][0].update(sha256="0" * 64))
    report = ledger.verify(release, full=True)
    assert report.passed
    assert any("1 stale digest" in warning for warning in report.warnings)


def test_unknown_rules_are_a_skip(release):
    programs.edit(release, ORDERED, lambda d: d["design"].update(evaluator_version="later"))
    assert ledger.verify(release, full=True).exit_code == 3


def test_a_damaged_file_fails_with_a_report(cli, release):
    flip(programs.file(release, REPORT))
    done = cli("reproduce", "--release-dir", release, "--format", "json")
    assert (done.exit_code, done.json["canonical_parity"], done.json["cells"]) == (1, False, None)
    assert "has changed" in done.json["errors"][0]


def inflate(report):
    report["records"][2]["structural_checks"] = report["records"][0]["structural_checks"]


FALSEHOODS = {
    "swapped in the roster": (ROSTER, lambda d: swap(d["source_reports"]), "the roster calls"),
    "swapped in the table": (ORDERED, lambda d: swap(d["by_model"]), f"{CAREFUL}.signature_count"),
    "a model left out": (SENSITIVITY, lambda d: d["by_model"].pop(), "one row for each model"),
    "a total": (ROSTER, lambda d: d["counts"].update(E=18), "execution_count as 18, not 17"),
    "a rate": (ROSTER, lambda d: d["rates"].update(M_sig=0.5000001), "signature_rate"),
    "the subset": (SENSITIVITY, lambda d: d["exceptions"].clear(), "identifiable_cells"),
    "a verdict": (REPORT, inflate, "do not follow from its recorded circuit"),
    "a dropped cell": (REPORT, lambda d: d["records"].pop(), "lacks synthetic_0008"),
    "a doubled cell": (REPORT, lambda d: d["records"].append(d["records"][0]), "repeats"),
    "other rules": (REPORT, lambda d: d.update(evaluator_version="x"), "other rules"),
    "another answer": (
        f"{SLOPPY}_responses.jsonl",
        lambda lines: lines[0].update(generated_code="pass"),
        "not about the archived response",
    ),
    "an ordered verdict": (
        AUDIT,
        lambda lines: lines[9].update(ordered_wire_tape_match=True),
        "do not follow from its tapes",
    ),
    "a reference": (
        AUDIT,
        lambda lines: lines[9].update(reference_tape=lines[9]["candidate_tape"]),
        "reference tape",
    ),
    "a leak": (
        "train.jsonl",
        lambda lines: lines[0]["metadata"].update(repo_name="test"),
        "is in both train and test",
    ),
    "a split": (SPLIT, lambda d: d["split_counts"]["train"].update(rows=4), "train_rows"),
    "a target": (
        "*prompts_8.jsonl",
        lambda lines: lines[7]["target_metadata"].update(gate_count=9),
        "not that of its source row",
    ),
    "a lost repeat": (REPEATS, lambda text: text[: text.rindex("3,")], "one for each model"),
    "the first run": (REPEATS, lambda text: text.replace("1,1,1,0", "1,1,0,0", 1), "frozen cell"),
    "a mean": ("*summary.csv", lambda text: text.replace("0.25", "0.26"), "mean_signature_rate"),
}


@pytest.mark.parametrize(("pattern", "change", "words"), FALSEHOODS.values(), ids=FALSEHOODS)
def test_a_falsehood_under_a_fresh_manifest_fails(release, pattern, change, words):
    programs.edit(release, pattern, change)
    assert ledger.verify(release).passed
    assert_fails(ledger.verify(release, full=True), words)
    assert_fails(ledger.reproduce(release), words)


@pytest.mark.parametrize("pattern", [ROSTER, "*prompts_8.jsonl", "test.jsonl", REPEATS, REPORT])
def test_a_release_that_lacks_a_part_fails(release, pattern):
    programs.remove(release, pattern)
    assert ledger.verify(release, full=True).exit_code == 1


def test_windows_files_give_the_same_numbers(release):
    for path in release.rglob("*.*"):
        path.write_bytes(b"\xef\xbb\xbf" + path.read_bytes().replace(b"\n", b"\r\n") + b"\r\n")
    manifest.write(release)
    report = ledger.reproduce(release).to_dict()
    assert (report["passed"], report["benchmark_release"]) == (True, "synthetic-1")
    assert report["numbers"] == ledger.reproduce(SYNTHETIC).to_dict()["numbers"]


def test_mutated_files_are_read_or_cleanly_refused():
    files = {n: data for n, data in contents(SYNTHETIC).items() if n.startswith(("artif", "data"))}
    refused = 0
    for name, data in files.items():
        damaged = list(mutants(data, 1, 10))
        damaged += json_mutants(data, 2, 15) if name.endswith(".json") else []
        for mutant in damaged:
            release = Release({n: n for n in files}, (files | {name: mutant}).__getitem__)
            try:
                tables.of_release(release), list(claims.stated(release)), release.references
                [release.responses(model) for model in release.panels], frozen.cells(release)
            except LedgerError:
                refused += 1
    assert refused > 150


@pytest.mark.parametrize(
    ("text", "code"),
    [
        ("x = 1", "x = 1"),
        ("Sure:\n```Python\nx = 1\n```\n```\ny = 2\n```", "x = 1"),
        ("```py\nx = 1```", "x = 1"),
        ("```python\nx = 1", "```python\nx = 1"),
        ("``````", ""),
    ],
)
def test_code_is_the_first_closed_fence(text, code):
    assert Response("p", "m", "", text).code == code


def test_neither_qiskit_nor_numpy_loads(monkeypatch):
    monkeypatch.setenv("PYTHONPROFILEIMPORTTIME", "1")
    done = in_process("verify", SYNTHETIC, "--full")
    loaded = {line.split("|")[-1].strip() for line in done.stderr.splitlines()}
    assert (done.returncode, loaded & {"duckdb", "qiskit", "numpy"}) == (0, {"duckdb"})


def test_pqid_bench_gives_its_published_numbers(reference_data):
    folder = reference_data / "pqid"
    report = ledger.reproduce(folder / "release", manifest=folder / "SUBSET_MANIFEST.tsv").to_dict()
    assert (report["passed"], counts(report)) == (True, [2950, 2944, 1703, None, None])
    expected = {"models": 21, "prompts": 154, "cells": 3234, "es_gap_count": 1247}
    expected |= {"as_gap_count": 1241, "identifiable_execution_count": 2890}
    expected |= {"train_rows": 514, "validation_rows": 66, "test_rows": 154}
    expected |= {"target_signatures": 144, "repeat_rows": 4536, "repeat_runs": 3}
    expected |= {"qwen/qwen3-32b.signature_count": 54, "as_gap_share_of_es_gap": 1241 / 1247}
    found = {number["name"]: number["recomputed"] for number in report["numbers"]}
    assert {name: found[name] for name in expected} == expected
    assert any("21 stale digests" in warning for warning in report["warnings"])
    assert len(ledger.verify(folder / "release").to_dict()["manifest"]["missing"]) == 1030


@pytest.mark.slow
def test_pqid_bench_with_its_cell_audit_and_with_two_names_swapped(reference_data, tmp_path):
    release = programs.copy(tmp_path / "release", reference_data / "pqid/release")
    audit = gzip.decompress(programs.file(reference_data / "pqid/derived", "*.gz").read_bytes())
    path = release / "artifacts/analysis_154/pqid_bench_ordered_operand_cell_audit.jsonl"
    path.write_bytes(audit)
    manifest.write(release)
    report = ledger.reproduce(release).to_dict()
    assert (report["passed"], counts(report)) == (True, [2950, 2944, 1703, 1576, 1545])
    names = {"gpt-5.5": "gpt-5.4-mini", "gpt-5.4-mini": "gpt-5.5"}
    lines = [json.loads(line) for line in audit.splitlines()]
    programs.write_lines(path, [c | {"model": names.get(c["model"], c["model"])} for c in lines])
    manifest.write(release)
    assert_fails(ledger.reproduce(release), "the cell audit and the report disagree")


@pytest.mark.parametrize("words", [("verify", "--full"), ("reproduce", "--release-dir")])
def test_a_checkout_says_how_to_get_the_count_of_equivalent_cells(cli, words):
    assert "no equivalent_count; ledger replay decides it" in cli(*words, SYNTHETIC).stdout
