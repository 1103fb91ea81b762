"""Any folder with a manifest."""

import hashlib
import shutil
import unicodedata
from pathlib import Path

import pytest
from support.ledgers import assert_fails, flip, object_file
from support.mutations import mutants
from support.study import POEM

import ledger
from ledger.release import manifest

FILES = {"data/café.csv": b"x\n1\n", "notes.txt": b"a\nb\n"}
ROWS = "".join(f"{n}\t{len(d)}\t{hashlib.sha256(d).hexdigest()}\n" for n, d in FILES.items())
CLEAN = "path\tbytes\tsha256\n" + ROWS


@pytest.fixture
def release(tmp_path):
    folder = tmp_path / "plain"
    (folder / "data").mkdir(parents=True)
    for name, data in (FILES | {manifest.NAME: CLEAN.encode()}).items():
        (folder / name).write_bytes(data)
    return folder


def test_it_passes_as_unsigned_but_not_under_trust(release, new_key):
    report = ledger.verify(release, full=True)
    assert (report.exit_code, report.signers) == (0, [])
    assert "unsigned" in report.warnings[0]
    assert_fails(ledger.verify(release, trust=new_key()[1]), "no valid signature")
    assert ledger.reproduce(release).exit_code == 3


@pytest.mark.parametrize(
    "text",
    [
        "\ufeff" + CLEAN.replace("\n", "\r\n") + "\r\n\r\n",
        "".join(line[:-64] + line[-64:].upper() + " \n" for line in CLEAN.splitlines()),
        CLEAN.rstrip(),
        unicodedata.normalize("NFD", CLEAN),
    ],
    ids=["windows", "upper case", "no final newline", "decomposed"],
)
def test_a_manifest_as_people_save_it(release, text):
    (release / manifest.NAME).write_bytes(text.encode())
    assert ledger.verify(release).passed


def test_a_name_that_came_back_decomposed_matches_but_twins_do_not(release):
    decomposed = release / unicodedata.normalize("NFD", "data/café.csv")
    shutil.copy(release / "data/café.csv", decomposed)
    assert_fails(ledger.verify(release), "different Unicode forms")
    (release / "data/café.csv").unlink()
    assert ledger.verify(release).passed


def test_changed_line_ends_are_named(release):
    (release / "notes.txt").write_bytes(b"a\r\nb\r\n")
    assert_fails(ledger.verify(release), "notes.txt differs only in its line ends")


def test_a_snapshot_whose_line_ends_git_changed_says_so(study):
    assert (study.release / ".gitattributes").read_text() == "* -text\n"
    for name in (manifest.NAME, "log.txt", "checkpoint"):
        (study.release / name).write_bytes(
            (study.release / name).read_bytes().replace(b"\n", b"\r\n")
        )
    errors = ledger.verify(study.release).errors
    assert errors
    assert all("line ends" in error for error in errors)


def test_each_extra_missing_and_changed_path_is_named(release):
    (release / "notes.txt").unlink()
    (release / "new.txt").touch()
    flip(release / "data/café.csv")
    found = ledger.verify(release).to_dict()["manifest"]
    assert (found["missing"], found["unlisted"]) == (["notes.txt"], ["new.txt"])
    assert (found["hash_mismatches"], found["valid"]) == (["data/café.csv"], False)


def test_a_manifest_with_only_a_header_fails(release):
    (release / manifest.NAME).write_text("path\tbytes\tsha256\n")
    assert_fails(ledger.verify(release), "lists no files")


@pytest.mark.parametrize("path", ["../outside", "/outside", "a/../../b", "C:\\x", "", "NOTES.txt"])
def test_a_path_that_leaves_the_folder_or_collides_voids_the_manifest(release, cli, path):
    (release / manifest.NAME).write_text(f"{CLEAN}{path}\t1\t{'0' * 64}\n")
    completed = cli("verify", release)
    assert completed.exit_code == 1
    assert [line[:7] for line in completed.stdout.splitlines()] == ["FAILED:", "Failed,"]


def test_a_link_to_a_folder_outside_is_not_followed(release, tmp_path):
    (release / "data").rename(tmp_path / "outside")
    (release / "data").symlink_to(tmp_path / "outside")
    assert_fails(ledger.verify(release), "data/café.csv is missing")


def test_a_scope_narrows_the_manifest_and_snapshots_inside_are_verified(study):
    Path("snapshots").mkdir()
    study.release.rename("snapshots/one")
    Path(manifest.SCOPE).write_text("snapshots\n")
    manifest.write(Path())
    report = ledger.verify(full=True)
    assert report.passed
    assert "scope: snapshots" in str(report)
    assert study.poem in {check.subject for check in report.checks}
    assert [number["frozen"] for number in ledger.reproduce().numbers] == [2, 4]
    flip(object_file("snapshots/one", POEM))
    manifest.write(Path())
    assert_fails(ledger.verify(), "has changed", study.poem)


def test_an_unlisted_scope_narrows_nothing(release):
    (release / manifest.SCOPE).write_text("data\n")
    assert_fails(ledger.verify(release), manifest.SCOPE, "not listed")


def test_a_mutated_manifest_passes_only_if_it_means_the_same(release):
    for mutant in mutants(CLEAN.encode(), 5, 500):
        (release / manifest.NAME).write_bytes(mutant)
        if ledger.verify(release).passed:
            assert mutant.lower().split() == CLEAN.encode().split()
