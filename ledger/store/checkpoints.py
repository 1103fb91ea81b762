"""C2SP checkpoints: a signed note whose three lines are the origin, the size and the base64 root.

The note's key name is the origin. A leaf of the tree is the 32 bytes of a record's digest.

C2SP forbids a signer two checkpoints that contradict each other under one origin. A rebase gives up
the history that its copy has signed, so from then on that copy signs under a new origin: the
ledger's own, with a suffix.
"""

import base64
import os
import re
from collections.abc import Iterable
from dataclasses import dataclass

from ledger.errors import LedgerError
from ledger.signing import note
from ledger.signing.keys import PublicKey, SigningKey
from ledger.store import merkle

_BODY = re.compile(r"(\S+)\n([1-9][0-9]{0,17})\n([A-Za-z0-9+/]{43}=)\n")


@dataclass(frozen=True)
class Checkpoint:
    origin: str
    size: int
    root: bytes

    def signed(self, key: SigningKey) -> bytes:
        text = f"{self.origin}\n{self.size}\n{base64.b64encode(self.root).decode()}\n"
        return note.sign(text, self.origin, key)


def new_origin(ledger_origin: str) -> str:
    return f"{ledger_origin}/rebased-{os.urandom(8).hex()}"


def belongs_to(origin: str, ledger_origin: str) -> bool:
    """Tell whether a checkpoint's origin is that of a ledger, before or after a rebase."""
    return bool(re.fullmatch(f"{re.escape(ledger_origin)}(/rebased-[0-9a-f]{{16}})?", origin))


def leaves(digests: Iterable[str]) -> list[bytes]:
    return [merkle.leaf_hash(bytes.fromhex(digest)) for digest in digests]


def unverified(signed: bytes, what: str = "the checkpoint") -> Checkpoint:
    """Read what a checkpoint claims, without checking its signature, which needs its log."""
    match = _BODY.fullmatch(note.parse(signed, what)[0])
    if not match:
        raise LedgerError(f"{what} does not hold an origin, a size and a root")
    return Checkpoint(match[1], int(match[2]), base64.b64decode(match[3]))


def signers(
    signed: bytes, origin: str, keys: Iterable[PublicKey], what: str = "the checkpoint"
) -> tuple[PublicKey, ...]:
    """Check a checkpoint's origin, and return the keys that signed it. Fail if none did."""
    found = unverified(signed, what).origin
    if not belongs_to(found, origin):
        raise LedgerError(f"{what} belongs to the ledger {found}, not to {origin}")
    return note.open_verified(signed, [(found, key) for key in keys], what)[1]
