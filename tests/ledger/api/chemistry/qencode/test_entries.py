import json
from collections import Counter
from dataclasses import replace
from pathlib import Path

import pytest
from support.manual import run_page
from support.qencode import document, edited, hea_chain, sealed, shifted, write

from ledger.api.chemistry.qencode import entries as qencode
from ledger.api.workspace import Workspace
from ledger.disk import documents
from ledger.runtime.executor import Executor
from verifier.chemistry.qencode.layout import resembles_entry


@pytest.fixture
def entries(cli):
    """One file for each verdict."""
    files = {
        "consistent": document(),
        "incomplete": edited(document(), encoding__ansatz_type="uccsd_tapered"),
        "failed": shifted(document()),
    }
    return {name: write(Path("entries", f"{name}.json"), sealed(f)) for name, f in files.items()}


def statuses(report, check):
    return [each["status"] for each in report.json["checks"] if each["check"] == check]


def test_exit_codes(cli, entries):
    codes = {name: cli("verify", str(path), "--full").exit_code for name, path in entries.items()}
    assert codes == {"consistent": 0, "incomplete": 3, "failed": 1}
    assert cli("verify", *map(str, entries.values())).exit_code == 0


def test_a_damaged_file_in_a_folder_fails_and_other_files_are_left_alone(cli, entries):
    Path("entries/notes.json").write_text('{"schema_version": "4.0.0"}')
    assert sorted(filter(resembles_entry, Path("entries").iterdir())) == sorted(entries.values())
    entries["failed"].write_bytes(entries["failed"].read_bytes()[:-40])
    report = cli("verify", "entries", "--format", "json")
    assert (report.exit_code, statuses(report, "schema")) == (1, ["failed"])
    refusal = cli("import", "entries")
    assert (refusal.exit_code, Path(".ledger").exists()) == (1, False)
    assert "failed.json is not valid JSON" in refusal.stderr


def test_an_emptied_file_is_known_by_its_name(cli, entries):
    Path("entries", sealed(document())["entry_id"] + ".json").touch()
    assert statuses(cli("verify", "entries", "--format", "json"), "schema") == ["failed"]


@pytest.mark.slow
def test_the_documented_commands(entries, tmp_path):
    printed = run_page("docs/qencode.md", tmp_path)
    assert "exit code 1" in printed
    assert "Stored 3 QEncode entries: 1 consistent, 1 failed, 1 incomplete." in printed


def test_imported_rows_stand_beside_ours(cli, entries):
    Workspace().append(hea_chain().steps())
    first, again = (cli("import", "entries", "--format", "json").json for _ in range(2))
    assert first == again
    query = "SELECT origin, verdict, molecule, tier, one_qubit_gates FROM entries ORDER BY ALL"
    gates = hea_chain().entry.resources.one_qubit_gates
    assert cli("sql", query, "--format", "csv").stdout.splitlines()[1:] == [
        f"ledger,verified,H2,certified,{gates}",
        f"qencode,consistent,H2,certified,{gates}",
        f"qencode,failed,H2,,{gates}",
        "qencode,incomplete,H2,,",
    ]
    flags = "SELECT count(chemical_accuracy), count(claimed_tier) FROM entries"
    assert cli("sql", flags, "--format", "csv").stdout.splitlines()[1] == "2,3"
    wrong = next(row for row in first["entries"] if row["verdict"] == "failed")
    assert cli("get", wrong["sha256"]).stdout == entries["failed"].read_text()
    assert "4.000e-01 Ha" in cli("show", wrong["id"]).stdout
    assert cli("freeze", "--out", "release").exit_code == 0
    assert cli("verify", "release", "--full").exit_code == 0


@pytest.mark.slow
def test_imported_entries_get_the_cross_check(cli, entries):
    qencode.import_entries(list(entries.values()), Workspace(), Executor())
    report = cli("verify", "--cross-check", "--format", "json")
    assert report.exit_code == 0
    assert statuses(report, "cross-check") == ["ok", "not_applicable", "not_applicable"]


def all_well(verdict):
    return {
        "verdict": "consistent",
        "checks": {c: {"status": "ok", "detail": ""} for c in verdict["checks"]},
    }


def faults_as_skips(verdict):
    checks = json.loads(json.dumps(verdict["checks"]).replace('"failed"', '"skipped"'))
    return {"verdict": "incomplete", "checks": checks}


def faults_left_out(verdict):
    checks = {name: c for name, c in verdict["checks"].items() if c["status"] != "failed"}
    return {"verdict": "consistent", "checks": checks}


def no_skip(verdict):
    checks = verdict["checks"] | {"circuit": {"status": "ok", "detail": ""}}
    return {"verdict": "consistent", "checks": checks}


@pytest.mark.parametrize(
    ("file", "lie"),
    [
        ("failed", lambda verdict: {"verdict": "consistent"}),
        ("failed", all_well),
        ("failed", faults_as_skips),
        ("failed", faults_left_out),
        ("incomplete", no_skip),
        ("consistent", lambda verdict: {"entry_sha256": "0" * 64}),
    ],
)
def test_a_signed_but_false_verdict_does_not_pass(cli, entries, file, lie):
    class Dishonest(Workspace):
        def append(self, steps):
            (step,) = steps
            verdict = json.loads(step.outputs["verdict.json"])
            outputs = {**step.outputs, "verdict.json": documents.dump(verdict | lie(verdict))}
            return super().append([replace(step, outputs=outputs)])

    qencode.import_entries([entries[file]], Dishonest(), Executor())
    report = cli("verify", "--full", "--format", "json")
    assert (report.exit_code, statuses(report, "verdict")) == (1, ["failed"])


def test_certification_runs_the_declared_configuration(cli):
    def certify(stored):
        write(Path("entry.json"), sealed(stored))
        report = cli(
            "verify", "entry.json", "--mode", "certification", "--jobs", "1", "--format", "json"
        )
        return statuses(report, "certification")

    own = edited(document(hea_chain("pair", "sto-3g")), encoding__mapping="p")
    stalled = edited(
        own, encoding__ansatz_type="adapt", encoding__adapt_metadata={"max_operators": 0}
    )
    assert certify(document()) == certify(own) == ["ok"]
    assert certify(stalled) == ["failed"]
    assert certify(edited(own, run_config__max_iterations="many")) == ["skipped"]
    strict = cli("verify", "entry.json", "--mode", "strict", "--format", "json")
    assert statuses(strict, "strict") == ["not_applicable"]


@pytest.mark.slow
def test_the_published_suite(cli, reference_data):
    report = cli("verify", str(reference_data / "qencode" / "v4"), "--full", "--format", "json")
    found = {}
    for check in report.json["checks"]:
        found.setdefault(check["subject"], {})[check["check"]] = check["status"]
    worst = Counter(
        next((status for status in ("failed", "warning") if status in checks.values()), "ok")
        for subject, checks in found.items()
        if "__sha256_" in subject
    )
    assert (report.exit_code, worst) == (1, {"failed": 13, "warning": 5, "ok": 36})
    (h10,) = (checks for subject, checks in found.items() if subject.startswith("H10"))
    assert (h10["hamiltonian"], h10["start-state"], h10["circuit"]) == ("ok", "ok", "skipped")
