"""What `verify --full` loads, and what it must not."""

import json
import subprocess
import sys
from pathlib import Path

import pytest
from support.programs import SYNTHETIC
from support.qencode import document, sealed, write

import ledger

CHILD = """
import json, sys, ledger
report = ledger.verify(sys.argv[1], full=True, jobs=1)
checks = [check.check for check in report.checks if check.status == "ok"]
print(json.dumps({"passed": report.passed, "checks": checks, "modules": list(sys.modules)}))
"""
NEVER = ("producers", "ledger.report", "ledger.api.release", "ledger.api.workspace")


def verified(path, *also_absent):
    """Verify in a new process, and give the names of the checks that passed."""
    found = json.loads(subprocess.check_output([sys.executable, "-c", CHILD, path]))
    assert found["passed"]
    assert [name for name in found["modules"] if name.startswith((*NEVER, *also_absent))] == []
    return set(found["checks"])


@pytest.fixture
def foreign_entry(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return write(Path("entries/own.json"), sealed(document()))


def test_a_snapshot_with_every_kind_loads_no_producer(cli, foreign_entry):
    ledger.run(molecule="H2", classical=False, jobs=1)
    ledger.import_evidence(foreign_entry, jobs=1)
    ledger.import_evidence(SYNTHETIC)
    assert cli("exec", "--out", "made.txt", "--", "sh", "-c", "echo 1 > made.txt").exit_code == 0
    ledger.freeze(out="release")
    assert {"energy", "verdict", "tabulation", "command", "tables", "number"} <= verified("release")


def test_a_qencode_file_loads_no_producer_and_no_rule_of_another_kind(foreign_entry):
    assert "circuit" in verified(foreign_entry, "verifier.programs", "verifier.command")


def test_a_benchmark_folder_loads_no_producer_and_no_check_of_another_kind():
    others = ("verifier.chemistry.problem", "verifier.chemistry.circuit", "verifier.command")
    assert "cells" in verified(SYNTHETIC, *others)
