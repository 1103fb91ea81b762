"""Parses JSON in C, where it can be shown that the strict reader would give the same value.

Whatever is in doubt is left to that reader, `documents.parse`, which alone words the refusals.
"""

import gc
import re
from typing import Any

_ESCAPED_COLON = re.compile(rb"\\u003[aA]")


def parse(data: bytes, max_nesting: int) -> Any:
    """Return the value of a document that is certainly sound, and otherwise None.

    msgspec itself refuses NaN, infinities, bad UTF-8 and half a surrogate pair. It accepts a
    repeated key and drops the earlier member, so the value, written again, then has fewer colons.
    Only a colon that was written as an escape could make up for that.
    """
    import msgspec.json  # Most commands start sooner without it.

    try:
        value = msgspec.json.decode(data)
        again = msgspec.json.encode(value)
    except (msgspec.MsgspecError, ValueError, RecursionError):
        return None
    if again.count(b":") != data.count(b":") or (b"u003" in data and _ESCAPED_COLON.search(data)):
        return None
    level = [value]
    for _ in range(max_nesting + 1):
        if not (level := gc.get_referents(*level)):  # These are the members of lists and objects.
            return value
    return None
