"""C2SP signed notes, with Ed25519.

A note is text that ends in a newline, a blank line, then a line `— NAME base64(id ‖ signature)` for
each signer. The id is the first four bytes of SHA-256(NAME ‖ 0x0A ‖ 0x01 ‖ public key).
Unknown keys are ignored; a known key's bad signature is an error.
"""

import base64
import hashlib
import re
from collections.abc import Iterable
from contextlib import suppress

from ledger.errors import LedgerError
from ledger.signing.keys import PublicKey, SigningKey

MAX_BYTES = 2**16

_ED25519 = b"\1"
_NOTE = re.compile(r"((?:[^\x00-\x1f]*\n)+)\n((?:— [^\s+]+ [A-Za-z0-9+/]+={0,2}\n)+)")


def sign(text: str, name: str, key: SigningKey) -> bytes:
    signature = _key_id(name, key.public) + key.sign(text.encode())
    return f"{text}\n— {name} {base64.b64encode(signature).decode()}\n".encode()


def open_verified(
    note: bytes, keys: Iterable[tuple[str, PublicKey]], what: str
) -> tuple[str, tuple[PublicKey, ...]]:
    """Return a note's text and those of the keys that signed it. Fail if none of them did."""
    text, signatures = parse(note, what)
    known = {(name, _key_id(name, key)): key for name, key in keys}
    signers = {}
    for name, signature in signatures:
        if key := known.get((name, signature[:4])):
            if not key.verifies(signature[4:], text.encode()):
                raise LedgerError(f"{what} has a bad signature by {key.id}")
            signers[key] = True
    if not signers:
        raise LedgerError(f"{what} is not signed by a key that may sign it")
    return text, tuple(signers)


def parse(note: bytes, what: str) -> tuple[str, list[tuple[str, bytes]]]:
    """Split a note into its text and its named signatures, without verifying any of them."""
    with suppress(ValueError):
        if len(note) <= MAX_BYTES and (match := _NOTE.fullmatch(note.decode())):
            lines = [line.split(" ") for line in match[2].splitlines()]
            return match[1], [(name, base64.b64decode(encoded)) for _, name, encoded in lines]
    cause = ": its line ends were changed to CRLF" if b"\r\n" in note else ""
    raise LedgerError(f"{what} is not a signed note{cause}")


def _key_id(name: str, key: PublicKey) -> bytes:
    return hashlib.sha256(name.encode() + b"\n" + _ED25519 + key.raw).digest()[:4]
