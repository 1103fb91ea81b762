"""A third party's kind, and how the core fails closed around it."""

import os
from dataclasses import replace
from pathlib import Path

import pytest
from support import toy
from support.ledgers import assert_fails, in_process

import ledger


def test_a_kind_is_found_by_its_entry_point(study):
    plugin = Path("site/toy-1.0.dist-info")
    plugin.mkdir(parents=True)
    (plugin / "METADATA").write_text("Metadata-Version: 2.1\nName: toy\nVersion: 1.0\n")
    (plugin / "entry_points.txt").write_text("[ledger.kinds]\ntoy = support.toy:KIND\n")
    search = os.pathsep.join(map(str, [plugin.parent.resolve(), Path(toy.__file__).parents[1]]))
    found = in_process("verify", "release", "--full", env=os.environ | {"PYTHONPATH": search})
    assert (found.returncode, "ok: lines" in found.stdout) == (0, True)


def test_a_kind_that_is_not_installed_is_skipped(study):
    with toy.uninstalled():
        assert ledger.verify(study.release).passed
        reports = [ledger.verify(study.release, full=True), ledger.reproduce(study.release)]
    assert [(report.exit_code, report.errors) for report in reports] == [(3, []), (3, [])]


def test_a_result_that_gets_no_check_is_skipped(study):
    with toy.installed(replace(toy.KIND, check=lambda audit: [])):
        report = ledger.verify(study.release, full=True)
    assert report.exit_code == 3
    assert {c.subject for c in report.checks if c.status == "skipped"} == {study.poem, study.notes}


def test_a_check_that_crashes_fails(study):
    with toy.installed(replace(toy.KIND, check=lambda audit: 1 / 0)):
        assert_fails(ledger.verify(study.release, full=True), "ZeroDivisionError")


def test_schemas_apply_on_write_and_in_full(study):
    schema = Path("one-line.json").resolve()
    schema.write_text('{"properties": {"lines": {"maximum": 1}}}')
    with toy.installed(replace(toy.KIND, steps={"toy/count": {"count.json": schema}})):
        assert_fails(ledger.verify(study.release, full=True), "schemas", "lines must be at most 1")
        with pytest.raises(ledger.LedgerError, match="lines must be at most 1"):
            toy.record_count("notes.txt", lines=2)
