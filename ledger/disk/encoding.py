"""Refuses text that was not typed as UTF-8. Python holds each such byte as a lone surrogate."""

import os
import re
from collections.abc import Iterable

from ledger.errors import UsageError

_SURROGATE = re.compile("[\ud800-\udfff]")
_SHOWN = 30


def require_utf8(text: str, what: str) -> None:
    if found := _SURROGATE.search(text):
        near = text[max(0, found.start() - _SHOWN) : found.end() + _SHOWN]
        shown = re.sub("[\udc80-\udcff]", lambda byte: f"\\x{ord(byte[0]) & 0xFF:x}", near)
        raise UsageError(f"{what} is not UTF-8 text: {shown}")


def require_utf8_arguments(arguments: Iterable[str]) -> None:
    """Check a command line. A path may lead through existing folders of any name."""
    for argument in arguments:
        last = max((found.end() for found in _SURROGATE.finditer(argument)), default=0)
        start = argument[:last] + argument[last:].partition("/")[0]
        if last and not os.path.isdir(start):  # noqa: PTH112 (it may be too long for a path)
            require_utf8(argument, "an argument")
