"""One test for each kind of damage to a snapshot: it is caught, and named."""

import json
import shutil
import subprocess
from pathlib import Path
from unittest import mock

import duckdb
import pytest
from support import toy
from support.ledgers import assert_fails, contents, failures, flip, object_file, overwrite, resign
from support.study import POEM

import ledger
from ledger.api.release import freeze
from ledger.disk import documents, schemas
from ledger.release import manifest, numbers


def test_an_untouched_snapshot_passes_and_is_left_untouched(study, cli):
    before = contents(study.release)
    report = cli("verify", "release", "--full", "--trust", "author.pub", "--format", "json")
    schemas.validate(report.json, "verify-report", "it")
    schemas.validate(report.json, "report", "it")
    assert (report.exit_code, report.json["passed"], report.json["warnings"]) == (0, True, [])
    assert {study.poem, study.notes, "total_lines"} <= {c["subject"] for c in report.json["checks"]}
    assert [signer["trusted"] for signer in report.json["signers"]] == [True]
    assert contents(study.release) == before


def test_a_flipped_byte_in_any_file(study):
    original = contents(study.release)
    for name, data in original.items():
        for offset in {0, len(data) // 2, len(data) - 1}:
            flip(study.release / name, offset)
            report = ledger.verify(study.release)
            assert not report.valid, (name, offset)
            assert any(Path(name).name in fault for fault in failures(report)), (name, offset)
            overwrite(study.release / name, data)
    assert len(original) > 20


def test_any_file_removed(study):
    for name, data in contents(study.release).items():
        (study.release / name).unlink()
        assert_fails(ledger.verify(study.release), Path(name).name)
        (study.release / name).write_bytes(data)


@pytest.mark.parametrize("name", ["extra.txt", "objects/00/" + "0" * 64, "tables/.hidden"])
def test_a_file_added(study, name):
    (study.release / name).parent.mkdir(exist_ok=True)
    (study.release / name).write_text("extra")
    assert_fails(ledger.verify(study.release), name, "not listed")
    resign(study.release)
    assert_fails(ledger.verify(study.release), name, "does not account for it")


def test_a_file_replaced_by_a_link(study):
    object_file(study.release, POEM).unlink()
    object_file(study.release, POEM).symlink_to(Path("poem.txt").resolve())
    assert_fails(ledger.verify(study.release), "is a link")


def test_the_signature_removed(study):
    (study.release / manifest.SIGNATURE).unlink()
    assert_fails(ledger.verify(study.release), "must be signed")


def test_the_manifest_signed_by_a_stranger(study, new_key):
    resign(study.release, new_key()[0])
    assert_fails(ledger.verify(study.release), "not an active key")


def test_a_wrong_key_under_trust(study, new_key):
    assert_fails(ledger.verify(study.release, trust=new_key()[1]), "is not trusted")


@pytest.mark.parametrize(
    ("edit", "words"),
    [
        (lambda lines: lines[:2] + lines[3:], "has 4 records, but the checkpoint signs 5"),
        (lambda lines: [*lines[:2], lines[3], lines[2], lines[4]], "dropped or reordered"),
        (lambda lines: [*lines, lines[2]], "log.txt is not what the signed log says"),
    ],
    ids=["dropped", "reordered", "appended"],
)
def test_a_record_moved_with_the_manifest_redone(study, edit, words):
    log = study.release / "log.txt"
    log.write_text("".join(edit(log.read_text().splitlines(keepends=True))))
    resign(study.release)
    assert_fails(ledger.verify(study.release), words)


def test_an_object_swapped_or_dropped_with_the_manifest_redone(study):
    overwrite(object_file(study.release, POEM), b"another poem\n")
    resign(study.release)
    assert_fails(ledger.verify(study.release), "not what the signed log says")
    object_file(study.release, POEM).unlink()
    resign(study.release)
    assert_fails(ledger.verify(study.release), "the manifest leaves it out")


@pytest.mark.parametrize(
    "rows",
    [
        "select * replace (lines + 1 as lines) from old",
        "from old limit 1",
        "from old union all from old",
        "select * replace (lines::varchar as lines) from old",
        "select *, 'certified' as tier from old",
    ],
)
def test_an_edited_table_with_the_manifest_redone(study, rows):
    table = study.release / "tables/counts.parquet"
    with duckdb.connect() as connection:
        connection.sql(f"create table old as from '{table}'; copy ({rows}) to '{table}'")
    resign(study.release)
    assert_fails(ledger.verify(study.release, full=True), "table counts")


def test_an_edited_frozen_number(study):
    path = study.release / "numbers.json"
    frozen = json.loads(path.read_text())
    next(n for n in frozen["numbers"] if n["name"] == "total_lines")["value"] = 5
    path.write_bytes(documents.dump(frozen))
    resign(study.release)
    assert_fails(ledger.verify(study.release), "numbers.json")
    report = ledger.reproduce(study.release)
    [row] = [row for row in report.numbers if row["name"] == "total_lines"]
    assert (report.valid, row["frozen"], row["recomputed"], row["matches"]) == (False, 5, 4, False)


def test_a_false_number_that_the_key_s_holder_signed(study):
    honest = numbers.compute
    with mock.patch.object(
        numbers, "compute", lambda *a: honest(*a) | {"total_lines": numbers.Computed(5, True)}
    ):
        ledger.freeze(out="false")
    assert ledger.verify("false").passed
    for report in (ledger.verify("false", full=True), ledger.reproduce("false")):
        assert_fails(report, "frozen as 5, recomputed as 4")
    assert_fails(ledger.verify(study.ledger, full=True), "frozen as 5")


def test_a_false_claim_that_the_key_s_holder_signed(study):
    false = toy.record_count("poem.txt", lines=7)
    ledger.freeze(out="false")
    assert ledger.verify("false").passed
    assert ledger.verify("false", full=True).errors == [f"{false}: lines: the text has 3 lines"]
    assert str(ledger.verify("false", entries=[study.poem])).endswith(
        "Passed: 1 entry of false (full)."
    )
    assert ledger.show(false).exit_code == 1


def test_a_result_published_without_what_it_rests_on(study):
    from dataclasses import replace

    choose = freeze.selection.choose
    with mock.patch.object(freeze.selection, "choose", lambda *a: replace(choose(*a), single=[])):
        ledger.freeze(out="hollow", select=[study.poem])
    assert_fails(ledger.verify("hollow", full=True), "lineage", "text")


def test_every_fault_is_reported(study):
    flip(object_file(study.release, POEM))
    (study.release / "VERIFY.md").unlink()
    (study.release / "extra").touch()
    report = ledger.verify(study.release)
    assert len(report.errors) == 3
    assert_fails(report, "poem.txt", study.poem)
    assert study.notes not in " ".join(report.errors)


def test_a_newer_format_is_refused_by_name(study, cli):
    (study.release / "snapshot.json").write_text('{"format": 2, "all": "new"}')
    (study.ledger / "ledger.json").write_text('{"format": 2}')
    for arguments in (
        ["verify", "release"],
        ["verify"],
        ["log"],
        ["log", "--release-dir", "release"],
    ):
        completed = cli(*arguments)
        assert completed.exit_code == 1
        assert "has format 2" in completed.stdout + completed.stderr


@pytest.mark.parametrize(
    ("damage", "failing"),
    [
        (lambda folder: None, []),
        (lambda folder: flip(folder / manifest.NAME, 30), [1, 2]),
        (lambda folder: flip(object_file(folder, POEM)), [2]),
        (lambda folder: (folder / "objects/.extra").touch(), [3]),
        (lambda folder: (flip(folder / "numbers.json"), resign(folder)), [4]),
    ],
    ids=["none", "manifest", "object", "added", "numbers"],
)
def test_the_commands_of_verify_md(study, tmp_path_factory, damage, failing):
    blocks = (study.release / "VERIFY.md").read_text().split("```sh\n")[1:]
    tools = tmp_path_factory.mktemp("tools")
    packages = {"sha256sum": "coreutils", "ssh-keygen": "openssh-client", "openssl": "openssl"}
    for tool, package in packages.items():
        if not shutil.which(tool):
            pytest.skip(f"{tool} is not installed: run apt install {package}")
        (tools / tool).symlink_to(shutil.which(tool))
    damage(study.release)
    for shell in map(shutil.which, ("sh", "bash")):
        codes = [
            subprocess.run(
                [shell, "-c", block.partition("```")[0]],
                cwd=study.release,
                env={"PATH": str(tools), "TMPDIR": str(tools)},
                capture_output=True,
            ).returncode
            for block in blocks
        ]
        assert len(codes) == 4
        assert [number for number, code in enumerate(codes, 1) if code] == failing
