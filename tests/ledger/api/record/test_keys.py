import stat
import subprocess
from pathlib import Path

import pytest
from support.ledgers import assert_refused, contents, needs_openssl, needs_ssh_keygen


@pytest.fixture(autouse=True)
def empty_keyring(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path / "configuration"))


def output(*command):
    return subprocess.run(command, capture_output=True, text=True, check=True).stdout


@needs_ssh_keygen
def test_a_new_key_is_private_and_openssh_reads_it(cli):
    made = cli("keys", "new", "--format", "json").json
    assert stat.S_IMODE(Path(made["path"]).stat().st_mode) == 0o600
    assert made["key"] in output("ssh-keygen", "-l", "-f", made["path"])
    assert (
        cli("keys", "export").stdout.split()
        == output("ssh-keygen", "-y", "-f", made["path"]).split()
    )
    assert_refused(cli("keys", "new"), 2, "never replaced")
    assert_refused(cli("keys", "new", "--name", "../out"), 2, "letters, digits")
    assert_refused(cli("keys", "export", "--private"), 2, "never printed")
    cli("init")
    assert not any(b"PRIVATE" in data for data in contents(".ledger").values())
    assert cli("keys", "list", "--format", "json").json["keys"] == [
        {"name": "default", "key": made["key"], "in_ledger": "active"}
    ]


@needs_ssh_keygen
def test_an_openssh_key_keeps_its_passphrase(cli, monkeypatch):
    output("ssh-keygen", "-t", "ed25519", "-a", "2", "-N", "open sesame", "-f", "theirs")
    assert_refused(cli("keys", "import", "theirs"), 2, "LEDGER_KEY_PASSPHRASE")
    monkeypatch.setenv("LEDGER_KEY_PASSPHRASE", "wrong")
    assert_refused(cli("keys", "import", "theirs"), 1, "passphrase is wrong")
    monkeypatch.setenv("LEDGER_KEY_PASSPHRASE", "open sesame")
    assert cli("keys", "import", "theirs").exit_code == cli("init").exit_code == 0
    monkeypatch.delenv("LEDGER_KEY_PASSPHRASE")
    assert cli("verify", "--trust", "theirs.pub").exit_code == 0
    assert cli("keys", "export").stdout.split() == Path("theirs.pub").read_text().split()[:2]
    assert_refused(cli("add", "theirs.pub"), 2, "needs a passphrase")


@needs_openssl
def test_a_pem_key_goes_in_and_out_again(cli, monkeypatch):
    monkeypatch.setenv("LEDGER_KEY_PASSPHRASE", "open sesame")
    secret = "env:LEDGER_KEY_PASSPHRASE"
    output(
        "openssl", "genpkey", "-algorithm", "ed25519", "-aes256", "-pass", secret, "-out", "in.pem"
    )
    public = output("openssl", "pkey", "-in", "in.pem", "-passin", secret, "-pubout")
    cli("keys", "import", "in.pem", "--name", "lab")
    assert cli("keys", "export", "lab", "--pem").stdout == public
    cli("keys", "export", "lab", "--private", "--pem", "--out", "out.pem")
    assert "ENCRYPTED" in Path("out.pem").read_text()
    assert output("openssl", "pkey", "-in", "out.pem", "-passin", secret, "-pubout") == public


@needs_ssh_keygen
def test_other_keys_are_refused(cli):
    output("ssh-keygen", "-t", "ecdsa", "-N", "", "-f", "ecdsa")
    assert_refused(cli("keys", "import", "ecdsa"), 1, "not an Ed25519 key")
    assert_refused(cli("keys", "import", "ecdsa.pub"), 1, "no OpenSSH or PEM private key")
    assert_refused(cli("init", "--key", "absent"), 2, "no key is named absent")
    assert not Path(".ledger").exists()
