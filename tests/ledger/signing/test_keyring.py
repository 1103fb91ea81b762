import json
import shutil
import subprocess
from pathlib import Path

import pytest
from support.ledgers import assert_refused, needs_openssl, needs_ssh_keygen

import ledger


@pytest.fixture(autouse=True)
def empty_keyring(cli, tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path / "configuration"))
    Path("data.txt").write_text("data")


@pytest.fixture
def stolen():
    """The default key signs two ledgers. In one, it is rotated away and revoked as stolen."""
    ledger.add("data.txt")
    ledger.init("other")
    ledger.freeze(out="early")
    old = ledger.export_key("default", private=True, out="stolen.key").facts["key"]
    new = ledger.rotate_key().facts["key"]
    ledger.revoke_key("default", reason="stolen")
    return old, new


def test_a_revoked_key_is_not_chosen_again(stolen):
    assert ledger.init("fresh").facts["key"] == stolen[1]
    assert ledger.cosign("early").facts["key"] == stolen[1]
    assert ledger.export_key(ledger="nowhere").facts["key"] == stolen[1]


@pytest.mark.parametrize("key", ["default", "stolen.key"])
@pytest.mark.parametrize(
    "line", ["init --ledger fresh", "cosign early", "add data.txt --ledger other"]
)
def test_signing_with_a_revoked_key_is_refused(stolen, cli, key, line):
    assert_refused(cli(*line.split(), "--key", key), 2, "you revoked the key")


def test_a_revoked_key_may_still_be_replaced_in_another_ledger(stolen, cli):
    assert_refused(cli("add", "data.txt", "--ledger", "other"), 2, "ledger keys rotate")
    ledger.rotate_key(ledger="other")
    ledger.add("data.txt", ledger="other")
    assert ledger.verify("other").passed


def test_a_new_key_is_made_if_every_key_is_revoked(new_key):
    private, public = new_key()
    old = ledger.init().facts["key"]
    ledger.authorize_key(public)
    ledger.revoke_key("default", reason="stolen", key=private)
    new = ledger.init("fresh").facts["key"]
    assert new != old
    assert ledger.init("again").facts["key"] == new


def test_export_takes_the_only_key_and_asks_among_several(cli):
    assert_refused(cli("keys", "export"), 2, "ledger keys new")
    only = ledger.new_key("laptop").facts["key"]
    assert ledger.export_key().facts["key"] == only
    ledger.new_key("desk")
    assert_refused(cli("keys", "export"), 2, "name one of desk, laptop")


def test_a_stranger_is_told_to_ask_for_authority(cli, new_key):
    ledger.init(key=new_key()[0])
    assert_refused(cli("add", "data.txt"), 2, "ledger keys authorize")


def test_since_says_that_a_snapshot_from_before_a_rotation_is_older(stolen):
    ledger.freeze(out="late")
    assert ledger.verify("late", since="early").passed
    [error] = ledger.verify("early", since="late").errors
    assert "is older than" in error
    assert "signed" not in error


@needs_openssl
@needs_ssh_keygen
@pytest.mark.parametrize("shell", ["sh", "bash"])
def test_the_guide_leads_from_the_published_key_to_the_new_one(stolen, tmp_path, shell):
    last = ledger.rotate_key()
    ledger.freeze(out="late")
    block = Path("late/VERIFY.md").read_text().split("```sh\n")[5].partition("```")[0]

    def follow(script):
        variables = {"PATH": str(Path(shutil.which("tail")).parent), "TMPDIR": str(tmp_path)}
        command = [shutil.which(shell), "-c", script]
        return subprocess.run(command, cwd="late", env=variables, capture_output=True, text=True)

    followed = follow(block)
    assert followed.returncode == 0, followed.stdout + followed.stderr
    assert all(key in followed.stdout for key in (*stolen, last.facts["key"]))

    first = ledger.export_key("default").facts["public_key"]
    assert follow(block.replace(first, ledger.new_key("other").facts["public_key"])).returncode
    digest = last.facts["record"]
    record = Path("late/objects", digest[:2], digest)
    envelope = json.loads(record.read_bytes())
    envelope["signatures"].reverse()  # The new key's own signature must not be enough.
    record.chmod(0o644)
    record.write_text(json.dumps(envelope, separators=(",", ":")) + "\n")
    assert follow(block).returncode
