"""Ed25519 keys. libsodium signs and verifies because, unlike OpenSSL, it rejects weak keys."""

import base64
import hashlib
import struct
from dataclasses import dataclass, field
from functools import cached_property
from typing import Self

import nacl.exceptions
import nacl.signing

from ledger.errors import LedgerError

SSH_TYPE = "ssh-ed25519"
_SUBJECT_PUBLIC_KEY_INFO = bytes.fromhex("302a300506032b6570032100")  # RFC 8410, section 4.


def ssh_strings(*parts: bytes) -> bytes:
    """Join the parts, each preceded by its 32-bit length (RFC 4251, section 5)."""
    return b"".join(struct.pack(">I", len(part)) + part for part in parts)


@dataclass(frozen=True)
class PublicKey:
    raw: bytes

    @classmethod
    def from_openssh(cls, line: str) -> Self:
        """Read `ssh-ed25519 BASE64 [comment]`."""
        try:
            kind, encoded = line.split()[:2]
            blob = base64.b64decode(encoded, validate=True)
        except ValueError as error:
            raise LedgerError(f"not an OpenSSH public key: {line[:60]!r}") from error
        key = cls(blob[-32:])
        if kind != SSH_TYPE or key.blob != blob:
            raise LedgerError(f"not an Ed25519 public key: {line[:60]!r}")
        return key

    @property
    def blob(self) -> bytes:
        return ssh_strings(SSH_TYPE.encode(), self.raw)

    @property
    def openssh(self) -> str:
        return f"{SSH_TYPE} {base64.b64encode(self.blob).decode()}"

    @property
    def pem(self) -> str:
        encoded = base64.b64encode(_SUBJECT_PUBLIC_KEY_INFO + self.raw).decode()
        return f"-----BEGIN PUBLIC KEY-----\n{encoded}\n-----END PUBLIC KEY-----\n"

    @cached_property
    def id(self) -> str:
        """Give the key's fingerprint, as `ssh-keygen -l` prints it."""
        return "SHA256:" + base64.b64encode(hashlib.sha256(self.blob).digest()).decode().rstrip("=")

    def verifies(self, signature: bytes, message: bytes) -> bool:
        try:
            nacl.signing.VerifyKey(self.raw).verify(message, signature)
        except nacl.exceptions.CryptoError:
            return False
        return True


@dataclass(frozen=True)
class SigningKey:
    secret: nacl.signing.SigningKey = field(default_factory=nacl.signing.SigningKey.generate)

    @cached_property
    def public(self) -> PublicKey:
        return PublicKey(bytes(self.secret.verify_key))

    def sign(self, message: bytes) -> bytes:
        return self.secret.sign(message).signature
