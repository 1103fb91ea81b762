import json
import textwrap
from pathlib import Path

import pytest
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric import ec
from support.ledgers import assert_refused

from ledger.errors import LedgerError
from ledger.signing import keyfiles, leaks
from ledger.signing.keys import SigningKey

OPENSSH = keyfiles.private_bytes(SigningKey(), None).decode()
HEADER, FOOTER = OPENSSH.splitlines()[0], OPENSSH.splitlines()[-1]
KEYS = {
    "openssh": OPENSSH,
    "pkcs8": keyfiles.private_bytes(SigningKey(), None, pem=True).decode(),
    "encrypted": ec.generate_private_key(ec.SECP256R1())
    .private_bytes(
        serialization.Encoding.PEM,
        serialization.PrivateFormat.TraditionalOpenSSL,
        serialization.BestAvailableEncryption(b"secret"),
    )
    .decode(),
}
FORMS = {
    "plain": lambda key: key,
    "crlf": lambda key: key.replace("\n", "\r\n"),
    "one line": lambda key: key.replace("\n", " "),
    "json": json.dumps,
    "json twice": lambda key: json.dumps(json.dumps(key)),
    "json with escaped signs": lambda key: (
        json.dumps(key).replace("/", "\\/").replace("+", "\\u002B")
    ),
    "notebook": lambda key: json.dumps(key.splitlines(keepends=True), indent=8),
    "yaml": lambda key: textwrap.indent(key, "    "),
    "comment": lambda key: textwrap.indent(key, "# "),
    "xml": lambda key: key.replace("\n", "&#10;"),
}


@pytest.mark.parametrize("key", KEYS)
@pytest.mark.parametrize("form", FORMS)
def test_a_key_is_found_however_it_is_quoted(key, form):
    assert leaks.holds_private_key(FORMS[form](KEYS[key]).encode())


@pytest.mark.parametrize(
    "after",
    ["", "\n", f"\n...\n{FOOTER}\n{'Ab' * 30}", "\nNote: never share it.", f"\n{'0a' * 32}"],
)
def test_a_mention_of_the_header_is_no_key(after):
    assert not leaks.holds_private_key(f"A key starts with\n{HEADER}{after}".encode())


@pytest.mark.parametrize("size", [1, 7, 64, 2047, 2048, 5000])
def test_a_key_is_found_across_chunks(size):
    for start in (4990, 4950, 4090):
        data = b"x" * start + json.dumps(OPENSSH).encode()
        chunks = [data[at : at + size] for at in range(0, len(data), size)]
        with pytest.raises(LedgerError, match="notes holds a private key"):
            list(leaks.without_private_key(chunks, "notes"))


def test_binary_data_is_searched_in_full_on_request():
    chunks = [bytes(5000), bytes(5000) + OPENSSH.encode()]
    assert list(leaks.without_private_key(chunks, "a.tar")) == chunks
    with pytest.raises(LedgerError, match="private key"):
        list(leaks.without_private_key(chunks, "a.tar", binary_too=True))


def test_add_refuses_a_key_deep_in_a_file_and_takes_a_mention(study, cli):
    Path("run.log").write_text("a line of the log\n" * 200_000 + json.dumps({"key": OPENSSH}))
    assert_refused(cli("add", "run.log"), 1, "run.log holds a private key")
    Path("run.log").write_text(f"{HEADER}\nis how a key starts.\n")
    assert cli("add", "run.log").exit_code == 0


@pytest.mark.parametrize("form", [json.dumps, lambda key: json.dumps(json.dumps(key, indent=2))])
def test_a_json_web_key_is_private_only_with_its_secret(form):
    public = {"crv": "Ed25519", "kty": "OKP", "x": "A" * 43}
    assert not leaks.holds_private_key(form(public).encode())
    assert leaks.holds_private_key(form({"d": "B" * 43, **public}).encode())
    assert not leaks.holds_private_key(form({"d": "B" * 43, "kty": "a column"}).encode())
