"""Key files: OpenSSH and PEM private keys, public keys, and OpenSSH's allowed_signers."""

import fnmatch
import getpass
import os
import re
import sys
from pathlib import Path

import nacl.signing
from cryptography.exceptions import UnsupportedAlgorithm
from cryptography.hazmat.primitives import serialization as codec
from cryptography.hazmat.primitives.asymmetric import ed25519

from ledger.disk import documents
from ledger.errors import LedgerError, UsageError
from ledger.signing import leaks, sshsig
from ledger.signing.keys import SSH_TYPE, PublicKey, SigningKey

PASSPHRASE_VARIABLE = "LEDGER_KEY_PASSPHRASE"

_MAX_BYTES = 2**20
_PEM_PUBLIC = re.compile(r"-----BEGIN PUBLIC KEY-----.{0,4096}?-----END PUBLIC KEY-----", re.S)
_SIGNER = re.compile(rf"(.*?)(?<!\S)({SSH_TYPE}\s+\S+)")


def ask_passphrase(path: Path, *, new: bool = False) -> bytes:
    """Take a passphrase from the environment, or else ask the person at the terminal."""
    passphrase = os.environ.get(PASSPHRASE_VARIABLE)
    if not passphrase and sys.stdin.isatty():
        passphrase = getpass.getpass(f"Passphrase for {path}: ")
        if new and getpass.getpass("Once more: ") != passphrase:
            raise UsageError("the two passphrases differ")
    if not passphrase:
        raise UsageError(f"{path} needs a passphrase: set {PASSPHRASE_VARIABLE}")
    return passphrase.encode()


def read_private(path: Path) -> tuple[SigningKey, bytes | None]:
    """Read a private key, and return it with the passphrase that opened it, if any."""
    data = documents.read_text(path, _MAX_BYTES).encode()
    load = codec.load_ssh_private_key if b"OPENSSH" in data else codec.load_pem_private_key
    passphrase = None
    try:
        try:
            key = load(data, None)
        except TypeError:
            passphrase = ask_passphrase(path)
            key = load(data, passphrase)
    except (ValueError, UnsupportedAlgorithm) as error:
        cause = "the passphrase is wrong" if passphrase else "it is no OpenSSH or PEM private key"
        raise LedgerError(f"cannot use {path}: {cause}") from error
    if not isinstance(key, ed25519.Ed25519PrivateKey):
        raise LedgerError(f"cannot use {path}: it is not an Ed25519 key")
    return SigningKey(nacl.signing.SigningKey(key.private_bytes_raw())), passphrase


def private_bytes(key: SigningKey, passphrase: bytes | None, *, pem: bool = False) -> bytes:
    return ed25519.Ed25519PrivateKey.from_private_bytes(bytes(key.secret)).private_bytes(
        codec.Encoding.PEM,
        codec.PrivateFormat.PKCS8 if pem else codec.PrivateFormat.OpenSSH,
        codec.BestAvailableEncryption(passphrase) if passphrase else codec.NoEncryption(),
    )


def read_public(path: Path) -> list[PublicKey]:
    """Read the Ed25519 keys in a public key file or an allowed_signers file."""
    text = documents.read_text(path, _MAX_BYTES)
    if leaks.holds_private_key(text.encode()):
        raise UsageError(f"{path} is a private key: give its public half (ledger keys export)")
    keys = [_from_pem(block, path) for block in _PEM_PUBLIC.findall(text)]
    for number, line in enumerate(text.splitlines(), 1):
        match = None if line.lstrip().startswith("#") else _SIGNER.match(line)
        if match and _applies(match[1], f"{path}, line {number}"):
            keys.append(PublicKey.from_openssh(match[2]))
    if not keys:
        raise UsageError(f"{path} holds no Ed25519 public key that may sign for {sshsig.NAMESPACE}")
    return list(dict.fromkeys(keys))


def _from_pem(block: str, path: Path) -> PublicKey:
    try:
        key = codec.load_pem_public_key(block.encode())
    except (ValueError, UnsupportedAlgorithm) as error:
        raise UsageError(f"{path} holds a damaged PEM public key") from error
    if not isinstance(key, ed25519.Ed25519PublicKey):
        raise UsageError(f"{path} is not an Ed25519 key")
    return PublicKey(key.public_bytes_raw())


def _applies(options: str, place: str) -> bool:
    """Tell whether a signer's options allow our namespace. No restriction is ever ignored."""
    if found := re.search(r"(?<![^\s,])(cert-authority|valid-after|valid-before)", options, re.I):
        raise UsageError(
            f"{place}: {found[1]} is not supported, as a record's time is only a claim"
        )
    found = re.search(r'namespaces="?((?<=")[^"]*|\S*)', options, re.I)
    patterns = found[1].split(",") if found else ["*"]
    matching = [p for p in patterns if fnmatch.fnmatchcase(sshsig.NAMESPACE, p.lstrip("!"))]
    return bool(matching) and not any(pattern.startswith("!") for pattern in matching)
