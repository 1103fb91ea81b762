"""What must stay private, and files that are not ours to change."""

import json
import os
import shutil
import unicodedata
from dataclasses import replace
from pathlib import Path

import pytest
from support import toy
from support.ledgers import assert_refused, contents, force, object_file
from support.study import POEM

import ledger
from ledger import records
from ledger.api.workspace import Workspace, own_key
from ledger.disk import documents
from ledger.kinds import Number


@pytest.mark.slow
def test_a_step_that_happens_to_make_equal_bytes_is_not_published(study):
    outputs = {"count.json": b'{"name": "private", "lines": 1}', "copy": POEM, "secret": b"secret"}
    notes = Workspace().resolve("notes.txt").digest
    Workspace().append([records.Step("toy/count", outputs, {"text": notes})])
    for selected in (study.poem, "poem.txt"):
        ledger.freeze(out=selected + "-only", select=[selected])
        assert not object_file(selected + "-only", b"secret").exists()
        assert ledger.verify(selected + "-only", full=True).passed
    ledger.prove(study.poem, lineage=True, out="entry.json")
    assert documents.sha256(b"secret") not in json.loads(Path("entry.json").read_text())["objects"]


def test_a_value_that_comes_from_withheld_bytes_is_not_published_unawares(study):
    defaults = [
        Number("total", "select sum(lines) from counts"),
        Number("every_row", "from counts", table=True),
    ]
    with toy.installed(replace(toy.KIND, numbers=lambda records, read: defaults)):
        facts = ledger.freeze(out="part", exclude=[study.poem]).facts
    assert b"poem.txt" not in Path("part/numbers.json").read_bytes()
    assert [number["name"] for number in facts["numbers"]] == ["added_files", "total"]
    assert facts["warnings"] == [
        "total comes from withheld objects: its value is published, and cannot be reproduced"
    ]


def test_a_pattern_withholds_every_version_in_either_unicode_form(study):
    for draft in ("first", "second"):
        Path("résumé.tex").write_text(draft)
        ledger.add("résumé.tex")
    ledger.freeze(out="part", exclude=[unicodedata.normalize("NFD", "résumé.tex")])
    assert not any(object_file("part", draft).exists() for draft in (b"first", b"second"))


@pytest.mark.parametrize(("link", "target"), [("tables", "."), ("tables/.partial-", "thesis.tex")])
def test_reading_a_ledger_does_not_write_through_its_links(study, link, target):
    Path("home").mkdir()
    Path("home/thesis.tex").write_text("years of work")
    shutil.rmtree(".ledger/tables")
    (study.ledger / link).parent.mkdir(exist_ok=True)
    (study.ledger / link).symlink_to(Path("home", target).resolve())
    assert len(ledger.history().items) == 5
    assert contents("home") == {"thesis.tex": b"years of work"}


def test_prove_replaces_only_a_proof(study, cli):
    Path("notes.md").write_text("Ask what a ledger-proof is.")
    assert_refused(cli("prove", study.poem, "--out", "notes.md"), 2, "not replaced")
    for _ in range(2):
        ledger.prove(study.poem, out="proof.json")


def test_a_device_or_a_pipe_is_not_replaced_by_a_file(study, cli):
    os.mkfifo("pipe")
    completed = cli("log", "--output", "pipe")
    assert (completed.exit_code, "not a regular file" in completed.stderr) == (2, True)
    assert Path("pipe").is_fifo()


@pytest.mark.parametrize("names", [[".GIT/config"], [".ledger/logs/x"], ["a", "a/b"]])
def test_a_tree_is_restored_whole_or_not_at_all_and_never_into_a_ledger(study, cli, names):
    force(records.Step(records.ADD, dict.fromkeys(names, b"x")), [own_key(None)])
    assert_refused(cli("get", "@5", "restored", "--tree"), 2, names[-1])
    assert not Path("restored").exists()
