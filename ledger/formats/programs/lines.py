"""Reads and writes JSON Lines, the format of prompts, responses and source rows."""

import codecs
from collections.abc import Iterable, Iterator
from typing import Any

from ledger.disk import documents, schemas


def load(data: bytes, schema: str, what: str) -> Iterator[Any]:
    for number, line in enumerate(data.removeprefix(codecs.BOM_UTF8).splitlines(), 1):
        if line.strip():
            yield schemas.load(line, schema, f"{what}, line {number}")


def dump(values: Iterable[object]) -> bytes:
    return b"".join(map(documents.dump, values))
