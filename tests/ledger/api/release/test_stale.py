"""What a freeze does with superseded steps, changed files and edited outputs."""

import json
from pathlib import Path

import pytest
from support import pipelines
from support.ledgers import assert_refused, contents, object_file
from support.pipelines import NUMBERS, TABULATE, clean, needs_bubblewrap, sh, strict, tabulate

import ledger
from ledger.api.workspace import Workspace
from ledger.records import ADD, Step

folder = pipelines.folder


@pytest.fixture(autouse=True)
def recorded(folder):
    clean(), tabulate()


def freeze(out, **options):
    return ledger.freeze("paper.toml", out=out, **options)


def test_a_number_on_a_superseded_file_needs_a_reason_that_the_reviewer_sees(cli):
    Path("raw.txt").write_text("20\n")
    assert_refused(cli("freeze", "paper.toml", "--out", "v1"), 1, "raw.txt has changed")
    clean()
    before = contents(Path())
    assert_refused(cli("freeze", "paper.toml", "--out", "v1"), 1, "total is stale: it rests on mid")
    assert_refused(cli("freeze", "paper.toml", "--out", "v1", "--allow-stale", " "), 2, "a reason")
    assert contents(Path()) == before
    freeze("v1", allow_stale="the pilot data")
    for report in (ledger.verify("v1"), ledger.reproduce("v1")):
        assert any("mid.txt" in text and "the pilot data" in text for text in report.warnings)


def test_a_reason_reaches_the_reviewer_even_if_the_change_was_never_recorded():
    Path("raw.txt").write_text("20\n")
    freeze("v1", allow_stale="only a remark changed")
    assert any("only a remark changed" in text for text in ledger.verify("v1").warnings)


def test_a_second_release_holds_no_old_data_or_scratch_file_and_says_so():
    Path("plot.svg").write_text("<svg/>")
    Path("scratch.txt").write_text("private")
    ledger.add("plot.svg", "scratch.txt")
    warnings = freeze("v1").facts["warnings"]
    assert "no number rests on plot.svg, scratch.txt" in warnings[0]
    Path("raw.txt").write_text("20\n")
    clean(), tabulate()
    Path("paper.toml").write_text(NUMBERS + "[[figure]]\nfile = 'plot.svg'")
    facts = freeze("v2").facts
    held = [object_file("v2", data).exists() for data in (b"20\n", b"<svg/>", b"10\n", b"private")]
    assert (held, facts["warnings"]) == ([True, True, False, False], [])
    left_out = {file["name"]: file["superseded"] for file in facts["left_out_files"]}
    assert left_out == {"raw.txt": True, "mid.txt": True, "res.csv": True, "scratch.txt": False}
    size = pipelines.log_size()
    freeze("v2")
    assert pipelines.log_size() == size
    [earlier] = json.loads(Path("v2/snapshot.json").read_text())["earlier"]
    assert earlier["values"] == {"total": 10}
    report = ledger.verify("v2", full=True)
    assert (report.passed, report.warnings) == (True, [])
    freeze("all", everything=True)
    assert [object_file("all", data).exists() for data in (b"private", b"10\n")] == [True, False]


@needs_bubblewrap
def test_an_abandoned_attempt_is_neither_published_nor_replayed():
    sh(f": ; {TABULATE}", "", "res.csv")  # It gives the same bytes, from an undeclared input.
    assert strict().exit_code == 1
    tabulate()
    freeze("v1")
    ledger.freeze(out="whole")
    for path in ("v1", "whole", ".ledger"):
        report = strict(path)
        assert (report.passed, report.tally()["strict"]["ok"]) == (True, 2)


def test_an_edited_output_is_named_with_both_versions_and_adding_it_is_never_advised(cli):
    written = ledger.status().steps[0].record
    Path("res.csv").write_text("v\n99\n")
    refused = cli("freeze", "paper.toml", "--out", "v1")
    assert_refused(refused, 2, "status --rerun")
    assert "ledger add" not in refused.stderr
    Path("mid.txt").write_text("99\n")
    both = [object_file("", data).name[:12] for data in (b"10\n", b"99\n")]
    for warnings in (
        tabulate().facts["warnings"],
        freeze("v1").facts["warnings"],
        ledger.verify("v1").warnings,
    ):
        assert any(all(word in text for word in (*both, f"record {written}")) for text in warnings)


def test_retracted_bytes_are_no_input(cli):
    ledger.retract("mid.txt", reason="a wrong filter", cascade=True)
    refused = cli("exec", "--in", "mid.txt", "--out", "copy", "--", "cp", "mid.txt", "copy")
    assert_refused(refused, 1, "a wrong filter")
    assert not Path("copy").exists()


@needs_bubblewrap
def test_a_number_from_an_output_that_is_not_compared_is_not_replayed():
    sh("(echo v; date +%N) > res.csv", "", "", not_compared=["res.csv"])
    freeze("v1")
    assert strict("v1").exit_code == 3


def test_an_empty_input_does_not_draw_in_a_step_whose_log_is_empty():
    Path("empty").touch()
    sh("(echo v; echo 1; cat empty) > res.csv", "empty", "res.csv")
    freeze("v1")
    assert not object_file("v1", b"10\n").exists()


def test_a_file_that_returns_to_an_earlier_version_within_a_second_gets_a_record_of_its_own():
    moment = {"started": "2026-01-01T00:00:00Z", "finished": "2026-01-01T00:00:00Z"}
    for content in (b"a", b"b", b"a", b"b", b"a", b"a"):
        [record] = Workspace().append([Step(ADD, {"notes.txt": content}, **moment)])
    assert (record.index, ledger.get("notes.txt")) == (8, b"a")
    assert ledger.verify().passed
