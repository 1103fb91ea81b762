"""The sixth verdict and the tolerant rules, on a release."""

from dataclasses import replace
from pathlib import Path

import pytest
from support import programs
from support.ledgers import assert_refused
from support.programs import SYNTHETIC, needs_bubblewrap, write_lines

import ledger
from ledger.api.programs.replay.report import EVALUATIONS
from ledger.api.workspace import Workspace
from ledger.formats.programs import descriptions, steps, tables
from ledger.formats.programs.cells import Cell
from ledger.records import Step

ANSWERS = [
    "<think>Two will do.</think>\nqc = QuantumCircuit(2)\nqc.h(0)\nqc.barrier()\nqc.cx(0, 1)",
    "qc = QuantumCircuit(3)\nqc.h(0)\nqc.cx(1, 2)\nqc.cx(0, 1)",
    "import sys\nif __name__ == '__main__':\n    qc = QuantumCircuit(1, 1)\n    qc.x(0)\n"
    "    assert isinstance(qc, QuantumCircuit)\n    sys.exit()",
]


def replay(cli, rules):
    names = ("Mine-V3 ", "vendor/mine-v3", "Mine-V3")
    lines = [
        {"prompt_id": f"synthetic_000{n + 1}", "model": names[n], "generated_code": text}
        for n, text in enumerate(ANSWERS)
    ]
    return cli(
        *("replay", "--release-dir", SYNTHETIC, "--output-dir", rules, "--rules", rules, "-j", 1),
        *("--responses", write_lines(Path("mine.jsonl"), lines), "--format=json"),
        "--acknowledge-code-execution",
    )


@needs_bubblewrap
def test_each_set_of_rules_has_its_own_verdicts_and_a_false_one_is_found(cli):
    cli("init")
    published, tolerant = replay(cli, "published"), replay(cli, "tolerant")
    assert (published.json["execution_count"], published.json["rules_cost_count"]) == (1, 2)
    assert "2 more would execute" in published.stderr
    assert "taken to be one model" in published.stderr
    totals = ["equivalent", "not_equivalent", "only_measurements_differ", "signature"]
    evaluated = cli("evaluate", "--evaluations", f"tolerant/{EVALUATIONS}", "--format=json")
    for report in (tolerant.json, evaluated.json):
        assert [report[f"{name}_count"] for name in totals] == [1, 2, 1, 1]
        assert report["evaluator_version"].endswith("tolerant")

    Path("both.jsonl").write_text("".join(p.read_text() for p in Path().glob(f"*/{EVALUATIONS}")))
    assert_refused(cli("evaluate", "--evaluations", "both.jsonl"), 1, "other rules")
    run = ["--candidate-run-manifest", "tolerant/replay-report.json", "--allow-partial"]
    refused = cli("compare", "--evaluations", f"tolerant/{EVALUATIONS}", *run)
    assert_refused(refused, 1, "tolerant rules")

    assert ledger.verify(full=True).valid
    workspace = Workspace()
    record = workspace.resolve(tolerant.json["record"]).record
    cells = [Cell(**row) for row in tables.stored(record, "cells", workspace.read)]
    outputs = {
        steps.CELLS: tables.dump("cells", [replace(c, equivalent=True).row() for c in cells]),
        descriptions.NAME: workspace.read(record.outputs[descriptions.NAME]),
    }
    workspace.append([Step(steps.REPLAY, outputs, record.inputs, record.parameters, steps.VERSION)])
    assert "do not follow from its circuit" in ledger.verify(full=True).errors[0]


@pytest.fixture
def without_audit(tmp_path):
    release = programs.copy(tmp_path / "release")
    programs.remove(release, "*cell_audit.jsonl")
    return release


def test_a_number_that_was_not_checked_is_named(without_audit):
    report = ledger.reproduce(without_audit)
    unchecked = {n["name"]: n["standing"] for n in report.to_dict()["unchecked_numbers"]}
    assert (report.exit_code, unchecked["ordered_count"], len(unchecked)) == (0, "unchecked", 8)
    assert {number["standing"] for number in report.numbers} == {"recorded"}
    assert ledger.reproduce(without_audit, require="recorded").exit_code == 1
    assert ledger.verify(without_audit, full=True).to_dict()["standing"] == "unchecked"


@pytest.mark.parametrize(("count", "said"), [(9999, "signature_count is 12"), (10, "add up to 11")])
def test_an_impossible_count_fails_without_the_cell_audit(without_audit, count, said):
    def inflate(document):
        document["overall"]["ordered_wire_tape_given_signature"]["count"] = count

    programs.edit(without_audit, "*ordered_operand_validation.json", inflate)
    assert said in ledger.verify(without_audit, full=True).errors[0]


@pytest.mark.slow
@needs_bubblewrap
def test_a_strict_replay_names_the_later_repeat_runs(without_audit):
    report = ledger.reproduce(without_audit, mode="strict", acknowledge_code_execution=True, jobs=1)
    standings = {number["name"]: number["standing"] for number in report.numbers}
    assert (standings["signature_count"], standings["repeat_models"]) == ("replayed", "recorded")
    assert "24 cells of the 2 later repeat runs" in str(report.to_dict()["not_replayed"])
    assert not report.to_dict()["unchecked_numbers"]
