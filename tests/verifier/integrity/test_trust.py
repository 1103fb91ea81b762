"""Keys, rotation, revocation, older checkpoints, co-signatures and thresholds."""

import json
import shutil
from pathlib import Path

import pytest
from support import toy
from support.ledgers import assert_fails, assert_refused, contents, flip, force, object_file
from support.mutations import json_mutants, mutants
from support.study import POEM

import ledger
from ledger import records
from ledger.api.workspace import own_key
from ledger.signing import keyfiles
from ledger.signing.keys import SigningKey

LATE = records.Step(records.ADD, {"late.txt": b"late"})


def test_trust_follows_a_rotation_both_ways(study, new_key):
    private, public = new_key()
    ledger.rotate_key(private)
    ledger.freeze(out="second", key=private)
    for trusted in ("author.pub", public):
        assert ledger.verify("second", full=True, trust=trusted, since=study.release).passed
    assert_fails(ledger.verify(study.release, trust=public), "not trusted")
    with pytest.raises(ledger.UsageError, match="may not write"):
        ledger.add("author.pub", key="default")


def test_after_a_rotation_the_new_stored_key_signs_by_itself(study):
    rotated = ledger.rotate_key().facts["key"]
    ledger.add("author.pub")
    assert ledger.show("author.pub").facts["record"]["signers"] == [rotated]
    standing = {row["key"]: row["in_ledger"] for row in ledger.list_keys().items}
    assert sorted(s for s in standing.values() if s != "no") == ["active", "rotated"]


def test_an_authorised_key_may_write_but_is_not_thereby_trusted(study, new_key):
    private, public = new_key()
    ledger.authorize_key(public)
    ledger.add("author.pub", key=private)
    assert ledger.verify().passed
    assert_fails(ledger.verify(trust="author.pub"), "not trusted")
    assert ledger.verify(trust=["author.pub", public]).passed


def test_what_a_revoked_key_signs_later_fails_and_earlier_stands(study, new_key):
    private, public = new_key()
    ledger.authorize_key(public)
    ledger.add("author.pub", key=private)
    ledger.revoke_key(public, reason="the laptop was stolen")
    assert ledger.verify(trust=["author.pub", public]).passed
    with pytest.raises(ledger.LedgerError, match="has been a key"):
        ledger.authorize_key(public)
    force(LATE, [keyfiles.read_private(private)[0]])
    assert_fails(ledger.verify(trust=["author.pub", public]), "record 7 had revoked")


def test_a_revoked_key_cannot_sign_the_checkpoint(study, new_key):
    private, public = new_key()
    ledger.authorize_key(public)
    ledger.revoke_key(public, reason="lost")
    force(LATE, [own_key(None)], checkpoint_key=keyfiles.read_private(private)[0])
    assert_fails(ledger.verify(), "checkpoint is not signed")


def test_the_last_key_cannot_be_revoked(study, cli):
    assert_refused(cli("keys", "revoke", "author.pub", "--reason", "x"), 1, "cannot revoke itself")


def rotation(old, new):
    return records.housekeeping(records.ROTATE, old=old.public.openssh, key=new.public.openssh)


@pytest.mark.parametrize(
    ("forge", "words"),
    [
        (lambda own, other: force(LATE, [other]), "no valid signature"),
        (lambda own, other: force(LATE, [own], origin="another/log"), "belongs to another/log"),
        (lambda own, other: force(rotation(own, other), [own]), "both the old and the new"),
        (lambda own, other: force(rotation(own, other), [other], other), "no valid signature"),
        (
            lambda own, other: force(
                records.housekeeping(records.INIT, key=other.public.openssh), [own, other], other
            ),
            "out of place",
        ),
        (
            lambda own, other: force(
                records.housekeeping(records.RETRACT, record="0" * 64, reason="x"), [own]
            ),
            "names no earlier record",
        ),
    ],
    ids=["stranger", "origin", "unwilling", "usurper", "second init", "retraction"],
)
def test_forged_records(study, forge, words):
    forge(own_key(None), SigningKey())
    assert_fails(ledger.verify(), words)


def test_since_catches_rewriting_and_rolling_back_by_the_owner(study):
    shutil.copytree(".ledger", "fork")
    ledger.add("author.pub")
    ledger.freeze(out="second")
    assert ledger.verify("second", since=study.release / "checkpoint").passed
    assert_fails(ledger.verify(study.release, since="second/checkpoint"), "rolled back")
    ledger.add("poem.txt", ledger="fork")
    ledger.freeze(out="rewritten", ledger="fork")
    assert ledger.verify("rewritten", trust="author.pub").passed
    assert_fails(ledger.verify("rewritten", since="second/checkpoint"), "rewritten")
    ledger.init("unrelated")
    assert_fails(ledger.verify("second", since="unrelated"), "belongs to the ledger")


def test_cosignatures_and_the_threshold(study, new_key):
    (private, public), before = new_key(), contents(study.release)
    audit = ledger.cosign(study.release, full=True, key=private, auditor="An auditor").facts["path"]
    assert contents(study.release) == before
    both = ["author.pub", public]
    report = ledger.verify(study.release, trust=both, threshold=2, cosignatures=[audit])
    assert report.passed
    assert [signer.role for signer in report.signers] == ["author", "auditor"]
    assert "An auditor" in str(report)
    assert "at level full" in str(report)
    assert_fails(ledger.verify(study.release, trust=both, threshold=2), "1 trusted key")
    own = ledger.cosign(study.release, out="own.json").facts["path"]
    repeated = ledger.verify(
        study.release, trust=both, threshold=3, cosignatures=[audit, audit, own]
    )
    assert_fails(repeated, "2 trusted keys")
    assert_fails(
        ledger.verify(study.release, trust="author.pub", cosignatures=[audit]), "not trusted"
    )
    ledger.freeze(out="second")
    assert_fails(ledger.verify("second", cosignatures=[audit]), "another release")


def test_a_key_and_its_successor_count_once(study, new_key):
    private, public = new_key()
    ledger.rotate_key(private)
    ledger.freeze(out="second", key=private)
    with pytest.raises(ledger.UsageError, match="has rotated the key"):
        ledger.cosign("second", key="default")
    audit = ledger.cosign("second", key=private).facts["path"]
    report = ledger.verify(
        "second", trust=["author.pub", public], threshold=2, cosignatures=[audit]
    )
    assert_fails(report, "1 trusted key")


def test_an_incomplete_audit_says_so_and_does_not_count(study, new_key):
    private, public = new_key()
    with toy.uninstalled():
        outcome = ledger.cosign(study.release, full=True, key=private)
    assert (outcome.exit_code, outcome.facts["result"]) == (3, "incomplete")
    audits = [outcome.facts["path"]]
    report = ledger.verify(
        study.release, trust=["author.pub", public], threshold=2, cosignatures=audits
    )
    assert_fails(report, "1 trusted key")


def test_cosign_refuses_a_failure_and_a_place_inside_the_release(study, cli):
    assert_refused(cli("cosign", "release", "--out", "release/audit.json"), 2, "beside the release")
    flip(object_file(study.release, POEM))
    assert_refused(cli("cosign", "release"), 1, "will not vouch")
    assert not list(Path().glob("*.cosignature.json"))


def test_a_mutated_cosignature_never_says_anything_else(study):
    from ledger.release import cosignatures

    data = Path(ledger.cosign(study.release).facts["path"]).read_bytes()
    original, refused = cosignatures.open_verified(data, "it"), 0
    assert str(Path.cwd()) not in json.dumps(original.audit)
    for mutant in (*mutants(data, 4, 300), *json_mutants(data, 4, 60)):
        try:
            assert cosignatures.open_verified(mutant, "it") == original
        except ledger.LedgerError:
            refused += 1
    assert refused > 300


@pytest.mark.parametrize(
    ("template", "outcome"),
    [
        ("{key} a comment\n", "trusted"),
        ("\ufeff# Ours\r\n\r\nssh-rsa AAAA\r\nme@example.org\t{key}\r\n\r\n", "trusted"),
        ('me namespaces="git,artifact-*" {key}\n', "trusted"),
        ("{pem}", "trusted"),
        ('me namespaces="git" {key}\n', "no Ed25519 public key"),
        ('me namespaces="*,!artifact-ledger" {key}\n', "no Ed25519 public key"),
        ("# me {key}\n", "no Ed25519 public key"),
        ("", "no Ed25519 public key"),
        ("me cert-authority {key}\n", "not supported"),
        ('me valid-before="20200101" {key}\n', "not supported"),
    ],
)
def test_trust_files(study, cli, template, outcome):
    [key] = keyfiles.read_public(Path("author.pub"))
    Path("signers").write_bytes(template.format(key=key.openssh, pem=key.pem).encode())
    completed = cli("verify", "release", "--trust", "signers")
    if outcome == "trusted":
        assert (completed.exit_code, "every signer is trusted" in completed.stdout) == (0, True)
    else:
        assert_refused(completed, 2, outcome)


def test_a_threshold_needs_trusted_keys(study, cli):
    assert_refused(cli("verify", "release", "--threshold", "1"), 2, "--trust")
