import json
import shutil
from pathlib import Path

import pytest
from support import toy
from support.ledgers import assert_fails
from support.mutations import json_mutants, mutants

import ledger
from ledger.release import proofs


@pytest.mark.parametrize("source", [None, "release"])
def test_a_proof_is_small_and_checks_offline(study, new_key, source):
    targets = {
        study.poem: "3 lines",
        "total_lines": "frozen as 4",
        "poem.txt": "poem.txt of record 1",
    }
    paths = {ledger.prove(t, release_dir=source).facts["path"]: said for t, said in targets.items()}
    shutil.rmtree(study.ledger)
    shutil.rmtree(study.release)
    for path, said in paths.items():
        assert Path(path).stat().st_size < 6000
        report = ledger.verify(path, trust="author.pub")
        assert (report.passed, said in str(report)) == (True, True)
        assert_fails(ledger.verify(path, trust=new_key()[1]), "not trusted")
        assert ledger.verify(path, full=True).exit_code == 3


def test_a_proof_follows_a_rotation(study, new_key):
    ledger.rotate_key(new_key()[0])
    assert ledger.verify(ledger.prove(study.poem).facts["path"], trust="author.pub").passed


def test_an_entry_file_is_checked_in_full_on_its_own(study):
    ledger.prove(study.poem, lineage=True, out="true.json")
    ledger.prove(toy.record_count("poem.txt", lines=7), lineage=True, out="false.json")
    shutil.rmtree(study.ledger)
    assert ledger.verify("true.json", full=True).passed
    assert_fails(ledger.verify("false.json", full=True), "has 3 lines")
    assert len(json.loads(Path("true.json").read_text())["objects"]) == 2
    assert "text [" in str(ledger.why(study.poem, release_dir="true.json"))


def test_a_folder_stands_for_each_entry_file_in_it(study):
    for entry in (study.poem, study.notes):
        ledger.prove(entry, lineage=True, out=f"entries/{entry}.json")
    Path("entries/summary.json").write_text("{}")
    report = ledger.verify("entries", full=True)
    assert (report.passed, report.tally()["lines"]) == (True, {"ok": 2})
    assert "summary.json" in report.warnings[0]
    Path(f"entries/{study.poem}.json").write_text("{}")
    assert_fails(ledger.verify("entries"), "not a proof")


def test_a_proof_cannot_be_relabelled(study):
    path = Path(ledger.prove(study.poem).facts["path"])
    path.write_text(json.dumps(json.loads(path.read_text()) | {"subject": study.notes}))
    assert_fails(ledger.verify(path), "not something that record 2")


def test_a_mutated_entry_file_passes_only_if_it_says_the_same(study):
    path = Path(ledger.prove(study.poem, lineage=True).facts["path"])
    data = path.read_bytes()
    original, refused = proofs.check(data, "it"), 0
    for mutant in (*mutants(data, 7, 300), *json_mutants(data, 7, 300)):
        path.write_bytes(mutant)
        try:
            passed = ledger.verify(path, full=True).passed
        except ledger.LedgerError:
            passed = False
        refused += not passed
        assert not passed or proofs.check(mutant, "it") == original
    assert refused > 570
