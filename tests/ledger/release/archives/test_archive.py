import base64
import hashlib
import json
import os
import shutil
import subprocess
import zipfile
from pathlib import Path

import pytest
import yaml
from support import toy
from support.archives import members, repack, unpacked
from support.ledgers import assert_fails, assert_refused, contents, flip, object_file
from support.mutations import mutants
from support.study import NOTES, POEM

import ledger
from ledger.disk import files, schemas
from ledger.release.archives import bag
from ledger.signing import keyfiles, keyring


def rebag(folder, key):
    """Redo the bag's manifests and signature, as anyone with some key can."""
    paths = (path for path in (folder / "data").rglob("*") if path.is_file())
    payload = {path.relative_to(folder).as_posix(): files.hash_file(path) for path in paths}
    for name, data in bag.tag_files(
        payload, {}, keyfiles.read_private(keyring.choose(key))[0]
    ).items():
        (folder / name).write_bytes(data)


def test_every_build_has_the_same_bytes(cli, archive, study):
    shutil.copytree(study.release, "else where/moved")
    for path in Path("else where").rglob("*"):
        os.utime(path, (1e9, 1e9))
        path.chmod(0o700)
    done = cli("archive", "else where/moved", "--out", "again.zip", "--format", "json")
    schemas.validate(done.json, "archive-report", "the report")
    assert Path("again.zip").read_bytes() == archive.read_bytes()
    assert done.json["sha256"] == hashlib.sha256(archive.read_bytes()).hexdigest()
    frozen_on = ledger.query("select max(finished) as at from records").rows()[0]["at"]
    with zipfile.ZipFile(archive) as packed:
        [(method, time)] = {(m.compress_type, m.date_time) for m in packed.infolist()}
    assert method == zipfile.ZIP_STORED
    assert str(frozen_on).startswith("{}-{:02}-{:02}".format(*time))


def test_bagit_and_rocrate_accept_it(archive, study):
    import bagit
    from rocrate.rocrate import ROCrate

    folder = unpacked(archive)
    checked = bagit.Bag(str(folder))
    assert (checked.validate(), checked.version_info) == (True, (1, 0))
    assert contents(folder / "data/snapshot") == contents(study.release)

    crate = ROCrate(folder / "data")
    assert crate.name == "Lines in two texts"
    assert [a["name"] for a in crate.root_dataset["author"]] == [
        "Josiah Carberry",
        "The line counters",
    ]
    actions = crate.get_by_type("CreateAction")
    steps = ["ledger/add", "toy/count", "toy/count", "ledger/freeze"]
    assert [action["instrument"]["name"] for action in actions] == steps
    assert [a["object"][0].source.read_bytes() for a in actions[1:3]] == [POEM, NOTES]
    assert all((folder / "data" / entity.id).exists() for entity in crate.data_entities)


@pytest.mark.slow
def test_the_citation_reaches_each_file(cli, archive, study):
    Path("terms").write_bytes(b"All the terms.\r\n")
    doi = ["--doi", "https://doi.org/10.5281/zenodo.7", "--license-file", "terms"]
    assert b"SPDX-License-Identifier: CC-BY-4.0" in members(archive)["release/data/LICENSE"]
    assert cli("archive", study.release, "--out", archive, *doi).exit_code == 0
    held = {name.rpartition("/")[2]: data for name, data in members(archive).items()}
    cited, zenodo = yaml.safe_load(held["CITATION.cff"]), json.loads(held["zenodo.json"])
    assert (cited["version"], cited["keywords"]) == ("1.10", ["counting", "no"])
    assert zenodo["creators"][0] == {
        "name": "Carberry, Josiah",
        "affiliation": "Brown University",
        "orcid": "0000-0002-1825-0097",
    }
    assert (zenodo["license"], held["LICENSE"]) == ("cc-by-4.0", b"All the terms.\r\n")
    for name in ("CITATION.cff", "zenodo.json", "ro-crate-metadata.json", "report.html"):
        assert b"10.5281/zenodo.7" in held[name], name


def test_it_stands_for_its_snapshot(cli, archive, study, new_key):
    auditor, auditor_public = new_key()
    ledger.cosign(study.release, key=auditor, out="of-folder.json")
    ledger.cosign(archive, key=auditor, out="of-zip.json")
    deflated = repack("deflated", [("release/", b""), *members(archive).items()], 8)
    for form in (archive, deflated, unpacked(archive), "unpacked", study.release):
        trust = {"trust": ["author.pub", auditor_public], "threshold": 2, "since": archive}
        assert ledger.verify(form, cosignatures=["of-folder.json", "of-zip.json"], **trust)
    assert_fails(ledger.verify(archive, trust=auditor_public), "is not trusted")
    done = cli("verify", archive, "--entry", study.poem, "--format", "json")
    assert (done.exit_code, "ledger-" in done.stdout) == (0, False)
    assert {n["name"]: n["recomputed"] for n in ledger.reproduce(archive).numbers}[
        "total_lines"
    ] == 4
    assert cli("get", "poem.txt", "--release-dir", archive).stdout_bytes == POEM
    assert "poem.txt" in cli("why", study.poem, "--release-dir", archive).stdout
    ledger.freeze(out="later")
    assert ledger.verify("later", since=archive)
    assert_fails(ledger.verify(archive, since="later"), "since")


def test_each_file_of_the_bag_is_held(archive):
    whole = members(archive)
    names = [name for name in whole if "/objects/" not in name]
    assert len(names) > 20
    for name in names:
        assert_fails(ledger.verify(repack("bad.zip", (whole | {name: b"x\n"}).items())))
        assert_fails(ledger.verify(repack("bad.zip", [m for m in whole.items() if m[0] != name])))
    for name in ("release/extra", "release/data/index.html", "release/data/snapshot/extra"):
        assert_fails(ledger.verify(repack("bad.zip", (whole | {name: b""}).items())), "not listed")
    assert_fails(ledger.verify(repack("bad.zip", (whole | {"a.html": b""}).items())), "one bag")


def test_a_swapped_report_fails_whoever_signs_it(archive, new_key):
    folder = unpacked(archive)
    (folder / bag.REPORT).write_text("All is well.")
    assert_fails(ledger.verify(folder), "data/report.html has changed")
    assert not ledger.reproduce(folder).valid
    rebag(folder, new_key()[0])
    assert_fails(ledger.verify(folder), "not an active key")
    rebag(folder, None)
    assert ledger.verify(folder)
    (folder / bag.SIGNATURE).unlink()
    assert_fails(ledger.verify(folder), bag.SIGNATURE)


@pytest.mark.slow
def test_the_bag_s_signer_must_be_trusted_and_still_active(cli, archive, study, new_key):
    second, public = new_key()
    ledger.authorize_key(public)
    ledger.freeze(out="shared")
    ledger.archive("shared", out="shared.zip", key=second)
    assert ledger.verify("shared.zip")
    assert ledger.verify("shared", trust="author.pub")
    assert_fails(ledger.verify("shared.zip", trust="author.pub"), "is not trusted")
    ledger.revoke_key(public, reason="lost")
    ledger.freeze(out="after")
    assert_refused(cli("archive", "after", "--out", "a.zip", "--key", second), 2, "you revoked")
    ledger.archive("after", out="a.zip")
    rebag(folder := unpacked("a.zip"), second)
    assert_fails(ledger.verify(folder), "not an active key")


@pytest.mark.skipif(
    not shutil.which("ssh-keygen"), reason="needs ssh-keygen: apt install openssh-client"
)
def test_the_commands_of_its_readme(archive):
    folder = unpacked(archive)
    script = (folder / bag.README).read_text().split("```sh\n")[1].partition("```")[0]
    for expected in (0, 1):
        assert subprocess.run(["sh", "-c", script], cwd=folder).returncode == expected
        flip(folder / bag.REPORT)


@pytest.mark.slow
@pytest.mark.parametrize("name", [bag.MANIFEST, bag.TAG_MANIFEST, bag.SIGNATURE])
def test_mutated_tag_files_never_pass(archive, name):
    path = unpacked(archive) / name
    original = path.read_bytes()
    for mutant in mutants(original, seed=6, count=30):
        path.write_bytes(mutant)
        if ledger.verify(path.parent).valid:  # Only the line breaks of base64 may differ.
            assert (name, mutant.translate(None, b"\r\n")) == (
                bag.SIGNATURE,
                original.translate(None, b"\n"),
            )


@pytest.mark.slow
def test_what_fails_is_not_archived(cli, archive, study):
    toy.record_count("poem.txt", lines=9)
    ledger.freeze(out="false")
    assert_refused(cli("archive", "false", "--out", "a.zip"), 1, "the text has 3 lines")
    flip(object_file(study.release, POEM))
    assert_refused(cli("archive", study.release, "--out", "a.zip"), 1, "has changed")
    assert not list(Path().glob("a.zip")) + list(Path().glob(".partial*"))


def test_refusals_change_nothing(cli, archive, study, monkeypatch, tmp_path_factory):
    ledger.freeze(out="other")
    before = contents(".")
    for arguments, words in [
        (["other", "--out", archive], "not an archive of this snapshot"),
        ([study.release, "--out", "poem.txt"], "not an archive of this snapshot"),
        ([study.release, "--out", "release/a.zip"], "outside the snapshot"),
        ([".ledger", "--out", "a.zip"], "is not a snapshot"),
        ([study.release, "--out", "a.zip", "--doi", "zenodo.7"], "is not a DOI"),
    ]:
        assert_refused(cli("archive", *arguments), 2, words)
    monkeypatch.setenv("XDG_CONFIG_HOME", str(keyless := tmp_path_factory.mktemp("keyless")))
    assert contents(".") == before
    Path("CITATION.cff").unlink()
    assert_refused(cli("archive", study.release, "--out", "a.zip"), 2, "authors and a license")
    assert contents(keyless) == {}


def test_a_private_key_is_never_packed(cli, archive, new_key):
    key = new_key()[0]
    # Deep in a binary file, where only packing searches.
    Path("dump").write_bytes(bytes(files.CHUNK + 100_000) + json.dumps(key.read_text()).encode())
    ledger.add("dump")
    ledger.freeze(out="leaky")
    assert_refused(cli("archive", "leaky", "--out", "a.zip"), 1, "holds a private key")
    assert not Path("a.zip").exists()


@pytest.mark.slow
def test_withheld_bytes_stay_out_and_the_report_says_so(cli, archive):
    Path("suite.toml").write_text('[metadata]\nauthors = ["A group"]\nlicense = "MIT"\n')
    ledger.freeze("suite.toml", out="partial", exclude=["poem.txt"])
    done = cli("archive", "partial", "--out", "a.zip")
    assert (done.exit_code, "1 check as skipped" in done.stdout) == (0, True)
    packed = Path("a.zip").read_bytes()
    assert POEM not in packed and base64.b64encode(POEM) not in packed
    assert b"Verification incomplete" in packed and b"Withheld by the author" in packed
    assert b"A group" in packed and b"Carberry" not in packed
    assert ledger.verify("a.zip", full=True).exit_code == 3
