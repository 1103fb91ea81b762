"""Detached signatures in OpenSSH's sshsig format, which `ssh-keygen -Y verify` checks.

The armoured blob is `SSHSIG`, version 1, then as SSH strings: the public key, the namespace, an
empty string, the hash's name and the signature. What is signed is `SSHSIG`, then as SSH strings:
the namespace, an empty string, the hash's name and the message's hash.
"""

import base64
import hashlib
import re
import textwrap

from ledger.errors import LedgerError
from ledger.signing.keys import SSH_TYPE, PublicKey, SigningKey, ssh_strings

NAMESPACE = "artifact-ledger"
SUFFIX = ".sig"

_MAGIC = b"SSHSIG"
_HASH = b"sha512"
_KEY_OFFSET = 33
_ARMOUR = re.compile(
    rb"-----BEGIN SSH SIGNATURE-----\r?\n([A-Za-z0-9+/=\r\n]+)-----END SSH SIGNATURE-----\r?\n"
)


def sign(message: bytes, key: SigningKey) -> bytes:
    encoded = base64.b64encode(_blob(key.public, key.sign(_signed_bytes(message)))).decode()
    body = "\n".join(textwrap.wrap(encoded, 70))
    return f"-----BEGIN SSH SIGNATURE-----\n{body}\n-----END SSH SIGNATURE-----\n".encode()


def signer(armoured: bytes, message: bytes, what: str) -> PublicKey:
    """Return the key that signed the message. The caller decides whether to trust that key."""
    match = _ARMOUR.fullmatch(armoured)
    encoded = b"".join(match[1].split()) if match else b""
    try:
        blob = base64.b64decode(encoded)
    except ValueError:
        blob = b""
    key, signature = PublicKey(blob[_KEY_OFFSET : _KEY_OFFSET + 32]), blob[-64:]
    if encoded != base64.b64encode(_blob(key, signature)):
        raise LedgerError(f"{what} is not an Ed25519 sshsig in the namespace {NAMESPACE}")
    if key.verifies(signature, _signed_bytes(message)):
        return key
    if key.verifies(signature, _signed_bytes(message.replace(b"\r\n", b"\n"))):
        raise LedgerError(f"{what} does not match: the signed file's line ends were changed")
    raise LedgerError(f"{what} does not match the file that it signs")


def _signed_bytes(message: bytes) -> bytes:
    return _MAGIC + ssh_strings(NAMESPACE.encode(), b"", _HASH, hashlib.sha512(message).digest())


def _blob(key: PublicKey, signature: bytes) -> bytes:
    wrapped = ssh_strings(SSH_TYPE.encode(), signature)
    return _MAGIC + b"\0\0\0\1" + ssh_strings(key.blob, NAMESPACE.encode(), b"", _HASH, wrapped)
