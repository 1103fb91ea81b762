"""A curator packs someone else's snapshot, and a co-author's work is left out of one."""

import subprocess
from pathlib import Path

import pytest
from support.archives import CITATION, unpacked
from support.ledgers import assert_fails, flip, needs_ssh_keygen

import ledger
from ledger.disk import schemas
from ledger.release.archives import bag

SUITE = '[[number]]\nname = "n"\nsql = "SELECT count(*) FROM {}"\n'


def roles(report):
    schemas.validate(report.to_dict(), "verify-report", "the report")
    return [(signer.role, signer.trusted) for signer in report.signers]


@pytest.fixture
def curated(study, monkeypatch, tmp_path_factory):
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path_factory.mktemp("curator")))
    Path("CITATION.cff").write_text(CITATION)
    assert ledger.archive(study.release, out="curated.zip", jobs=1).facts["role"] == "packer"
    ledger.export_key("default", out="curator.pub")
    return Path("curated.zip")


def test_each_signature_counts_for_what_it_covers(curated):
    plain = ledger.verify(curated)
    assert (plain.passed, plain.warnings) == (True, [])
    assert roles(plain) == [("author", None), ("packer", None)]
    assert "only the packer's word" in str(plain)
    trusting = ledger.verify(curated, trust="author.pub")
    assert (trusting.passed, roles(trusting)) == (True, [("author", True), ("packer", False)])
    assert "only the packer's word" in trusting.warnings[0]
    both = ledger.verify(curated, trust=["author.pub", "curator.pub"])
    assert (both.passed, both.warnings) == (True, [])
    assert_fails(ledger.verify(curated, trust="curator.pub"), "is not trusted")
    assert not ledger.verify(curated, trust=["author.pub", "curator.pub"], threshold=2).valid


@needs_ssh_keygen
def test_the_readme_of_a_curated_archive(curated):
    folder = unpacked(curated)
    script = (folder / bag.README).read_text().split("```sh\n")[1].partition("```")[0]
    for expected in (0, 1):
        assert subprocess.run(["sh", "-c", script], cwd=folder).returncode == expected
        flip(folder / bag.REPORT)


@pytest.fixture
def coauthor(study, new_key):
    private, public = new_key()
    ledger.authorize_key(public)
    Path("scratch.txt").write_text("scratch")
    ledger.add("scratch.txt", key=private)
    Path("suite.toml").write_text(SUITE.format("results"))
    return private


def trusting_the_author(*select):
    ledger.freeze("suite.toml", out="chosen", select=select)
    return ledger.verify("chosen", trust="author.pub")


def test_a_coauthor_with_nothing_published_need_not_be_trusted(study, coauthor):
    ledger.retract("scratch.txt", reason="a mistake", key=coauthor)
    report = trusting_the_author(study.poem)
    assert (report.passed, roles(report)) == (True, [("author", True), ("bystander", False)])
    assert_fails(ledger.verify(trust="author.pub"), "is not trusted")


@pytest.mark.parametrize("deed", ["published", "retracted", "counted", "packed"])
def test_a_coauthor_who_could_have_changed_it_must_be(study, coauthor, deed):
    if deed == "retracted":
        ledger.retract(study.notes, reason="unwelcome", key=coauthor)
    if deed == "counted":
        Path("suite.toml").write_text(SUITE.format("records"))
    report = trusting_the_author(study.poem, *(["scratch.txt"] if deed == "published" else []))
    if deed == "packed":
        Path("CITATION.cff").write_text(CITATION)
        ledger.archive("chosen", out="chosen.zip", key=coauthor, jobs=1)
        report = ledger.verify("chosen.zip", trust="author.pub")
    assert_fails(report, "is not trusted")
