"""What format 1 stored must open, whole, in every later release. The fixtures are never remade."""

import shutil
from pathlib import Path

import pytest
from support.manual import ROOT

import ledger


@pytest.fixture(autouse=True)
def stored(tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(ROOT / "tests/fixtures/format-1", tmp_path / "copy"))


def test_the_ledger_the_snapshot_and_the_entry_file_verify_in_full():
    report = ledger.verify("ledger", "snapshot", "entry.json", full=True, trust="author.pub")
    assert (report.errors, report.complete) == ([], True)
    assert report.tally()["energy"] == {"ok": 3}


def test_the_proof_and_the_cosignature_hold():
    assert "frozen as 2.0" in str(ledger.verify("proof.json", trust="author.pub"))
    trusted, audits = ["author.pub", "auditor.pub"], ["cosignature.json"]
    assert ledger.verify("snapshot", trust=trusted, cosignatures=audits, threshold=2).passed


def test_the_numbers_reproduce():
    assert [number["recomputed"] for number in ledger.reproduce("snapshot").numbers] == [
        2.0,
        {"columns": ["molecule", "tier"], "rows": [["H2", "certified"]]},
    ]


def test_the_ledger_is_read_and_copied():
    assert ledger.get("draft.txt", ledger="ledger") == b"private\n"
    assert ledger.show("mistake.txt", ledger="ledger").facts["retracted"] == "It is wrong"
    assert "molecule.json" in str(ledger.why("H2", ledger="ledger"))
    ledger.pull("ledger", ledger="pulled")
    assert Path("pulled/checkpoint").read_bytes() == Path("ledger/checkpoint").read_bytes()
