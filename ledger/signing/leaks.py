"""Finds a private key in data that is about to be stored or published.

A key is a PEM, OpenSSH or PGP header line with key material behind it, as it stands or quoted in
JSON, YAML, XML or source code. Text that only mentions the header line is not a key. A JSON Web Key
is private if it has the member "d".
"""

import re
from collections.abc import Iterable, Iterator

from ledger.errors import LedgerError

_KEY = re.compile(
    rb"BEGIN [A-Z0-9 ]{0,30}PRIVATE KEY(?: BLOCK)?-----"
    # A line break, which may be escaped, with the quotes or comment marks that can surround it.
    rb"""(?:\\[rnt]|\\u000[aAdD]|&#\w{2,3};|<br ?/?>|b["']|[\s\\"',#>*/+]){0,200}+"""
    # The fields of an encrypted or PGP key, or else base64 that is not a hexadecimal digest.
    rb"(?:Proc-Type: 4,|(?:Version|Comment): "
    rb"|(?![0-9a-f]{40})(?:[A-Za-z0-9+/]|\\{1,4}/|\\{1,4}u002[bBfF]){40})"
)
_WEB_KEY_TYPE = re.compile(rb'kty\\*"\s*:\s*\\*"(?:OKP|EC|RSA)\\*"')
_WEB_KEY_SECRET = re.compile(rb'"d\\*"\s*:\s*\\*"[A-Za-z0-9_-]{43}')
_OVERLAP = 2048  # This is longer than any match.


def holds_private_key(data: bytes) -> bool:
    # Each test is several times faster than the next, and searching backwards is the faster way.
    possible = b"V" in data and b"-" in data and data.rfind(b" PRIVATE KEY") >= 0
    return (possible and _KEY.search(data) is not None) or _holds_web_key(data)


def _holds_web_key(data: bytes) -> bool:
    return data.rfind(b"kty") >= 0 and any(
        _WEB_KEY_SECRET.search(data, max(0, found.start() - _OVERLAP), found.end() + _OVERLAP)
        for found in _WEB_KEY_TYPE.finditer(data)
    )


def without_private_key(
    chunks: Iterable[bytes], name: str, *, binary_too: bool = False
) -> Iterator[bytes]:
    """Yield the chunks of a file, but raise LedgerError in place of one that completes a key.

    To save time, a chunk with a zero byte, which text never has, is searched only if it is the
    file's first chunk or `binary_too` is set.
    """
    tail = b""
    for chunk in chunks:
        searched = binary_too or not tail or b"\0" not in chunk
        in_seam = bool(tail) and holds_private_key(tail + chunk[:_OVERLAP])
        if in_seam or (searched and holds_private_key(chunk)):
            raise LedgerError(f"{name} holds a private key, which is never stored or published")
        tail = (tail + chunk[-_OVERLAP:])[-_OVERLAP:]
        yield chunk
