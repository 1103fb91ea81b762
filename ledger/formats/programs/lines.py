"""Reads and writes JSON Lines, the format of tasks, prompts, responses and source rows."""

import codecs
import gzip
import io
import re
import zlib
from collections.abc import Iterable, Iterator
from typing import Any

from ledger.disk import documents, schemas
from ledger.errors import LedgerError

GZIP = b"\x1f\x8b"

_ONE_DOCUMENT = re.compile(rb"\s*(?:\[|\{[ \t\r]*\n)")


def load(data: bytes, schema: str, what: str) -> Iterator[Any]:
    return (value for _, value in _lines(data.removeprefix(codecs.BOM_UTF8), schema, what))


def records(data: bytes, schema: str, what: str) -> Iterator[tuple[str, Any]]:
    """Yield each object of a user's file, with its place for messages.

    The file is JSON Lines or one JSON list, and may be gzipped.
    """
    if data.startswith(GZIP):
        data = unzipped(data, what)
    if not data.isascii():
        data = documents.decode(data, what).encode()
    if not _ONE_DOCUMENT.match(data):
        yield from _lines(data, schema, what)
        return
    whole = documents.parse(data, what)
    for number, value in enumerate(whole if isinstance(whole, list) else [whole], 1):
        schemas.validate(value, schema, f"{what}, item {number}")
        yield f"{what}, item {number}", value


def unzipped(data: bytes, what: str) -> bytes:
    try:
        plain = gzip.GzipFile(fileobj=io.BytesIO(data)).read(documents.MAX_BYTES + 1)
    except (OSError, EOFError, zlib.error) as error:
        raise LedgerError(f"{what} is a damaged gzip file: {error}") from error
    if len(plain) > documents.MAX_BYTES:
        raise LedgerError(f"{what} unpacks to over {documents.MAX_BYTES:,} bytes, the limit")
    return plain


def dump(values: Iterable[object]) -> bytes:
    return b"".join(map(documents.dump, values))


def _lines(data: bytes, schema: str, what: str) -> Iterator[tuple[str, Any]]:
    for number, line in enumerate(_split(data), 1):
        if line.strip():
            place = f"{what}, line {number}"
            yield place, schemas.load(line, schema, place)


def _split(data: bytes) -> Iterator[bytes]:
    """Yield what `splitlines` gives. On long lines this takes a third of its time."""
    for ended in io.BytesIO(data):
        line = ended.removesuffix(b"\n").removesuffix(b"\r")
        yield from line.split(b"\r") if b"\r" in line else [line]
