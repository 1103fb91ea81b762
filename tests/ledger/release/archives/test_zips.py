import io
import stat
import struct
import zipfile
from pathlib import Path

import pytest
from support.archives import members, repack
from support.ledgers import assert_fails, assert_refused, contents
from support.mutations import mutants

import ledger
from ledger.release.archives import zips


def member(name, **fields):
    info = zipfile.ZipInfo(name)
    for field, value in fields.items():
        setattr(info, field, value)
    return info


@pytest.mark.filterwarnings("ignore:Duplicate name")
@pytest.mark.parametrize(
    ("extra", "words"),
    [
        ("../escaped", "stays inside"),
        ("release/data/../../../escaped", "stays inside"),
        ("/escaped", "stays inside"),
        ("C:escaped", "stays inside"),
        ("..\\escaped", "stays inside"),
        ("release/./bagit.txt", "stays inside"),
        ("release/line\nend", "control character"),
        ("release/data/report.html", "is repeated"),
        ("release/data/REPORT.html", "differ only by case"),
        ("release/bagit.txt/inner", "both a file and a folder"),
        ("release/data", "both a file and a folder"),
        ("release/.git/config", "git repository"),
        ("release/" + "a/" * 200 + "b", "longer than 255"),
        (member("release/link", external_attr=(stat.S_IFLNK | 0o777) << 16), "is a link"),
        (member("release/pipe", external_attr=stat.S_IFIFO << 16), "is a link or a device"),
        (member("release/alias", extra=b"up\x08\0\1\0\0\0\0../"), "another name"),
        (member("release/packed", compress_type=zipfile.ZIP_BZIP2), "neither stored"),
    ],
    ids=lambda value: getattr(value, "filename", value)[:30],
)
def test_unsafe_members_are_refused(cli, archive, monkeypatch, extra, words):
    Path("a/b").mkdir(parents=True)
    monkeypatch.setattr("tempfile.tempdir", str(Path("a/b").resolve()))
    repack(archive, [*members(archive).items(), (extra, b"poem.txt")])
    assert_fails(ledger.verify(archive, full=True), words)
    assert_fails(ledger.reproduce(archive), words)
    assert_refused(cli("log", "--release-dir", archive), 1, words)
    assert contents("a") == {}


def test_limits(archive, monkeypatch):
    bomb = repack("bomb.zip", [("release/zeros", bytes(30 * 2**20))], zipfile.ZIP_DEFLATED)
    assert_fails(ledger.verify(bomb), "would expand to 31,457,280 bytes")
    lying = bomb.read_bytes().replace(struct.pack("<I", 30 * 2**20), struct.pack("<I", 100))
    bomb.write_bytes(lying)
    assert_fails(ledger.verify(bomb), "is damaged")
    monkeypatch.setattr(zips, "MAX_MEMBERS", 10)
    assert_fails(ledger.verify(archive), "the limit is 10")


def test_a_member_that_the_directory_hides_is_refused(archive):
    whole = members(archive)
    with zipfile.ZipFile(archive, "w") as packed:
        for name, data in [*whole.items(), ("release/data/index.html", b"All is well.")]:
            packed.writestr(name, data)
        packed.filelist.pop()
    assert members(archive) == whole
    assert_fails(ledger.verify(archive), "bytes that belong to none")


def test_one_written_to_a_pipe_is_read(archive):
    class Pipe(io.BytesIO):
        def seek(self, *_):
            raise OSError

    with zipfile.ZipFile(pipe := Pipe(), "w", zipfile.ZIP_DEFLATED) as packed:
        for name, data in members(archive).items():
            with packed.open(name, "w", force_zip64=True) as file:
                file.write(data)
    archive.write_bytes(pipe.getvalue())
    assert ledger.verify(archive)


@pytest.mark.parametrize("data", [b"", b"<html>Not found</html>", b"PK\5\6" + bytes(18)])
def test_what_is_no_archive_fails(archive, data):
    archive.write_bytes(data)
    assert_fails(ledger.verify(archive), "release.zip")


@pytest.mark.parametrize("compression", [zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED])
def test_mutants_are_refused_or_hold_the_same_files(tmp_path, compression):
    held = {"top/a": b"some text " * 9, "top/b/é": b"", "top/c": b"\0\1"}
    whole = [(member(name, compress_type=compression), data) for name, data in held.items()]
    path, refused = repack(tmp_path / "small.zip", whole), 0
    for number, mutant in enumerate(mutants(path.read_bytes(), seed=1, count=500)):
        path.write_bytes(mutant)
        (folder := tmp_path / str(number)).mkdir()
        try:
            zips.unpack(path, folder)
        except ledger.LedgerError:
            refused += 1
        else:
            assert contents(folder) == held
    assert refused > 400


@pytest.mark.slow
def test_a_mutated_archive_passes_only_with_its_files_intact(archive):
    whole, passed = members(archive), 0
    for mutant in mutants(archive.read_bytes(), seed=2, count=150):
        archive.write_bytes(mutant)
        if ledger.verify(archive).valid:
            passed += 1
            assert members(archive) == whole
    assert passed < 10
