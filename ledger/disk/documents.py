"""JSON documents as bytes: one way to write them, and a strict, bounded way to read them.

A digest always covers stored bytes, never a re-serialisation. Floats are written with the shortest
digits that read back exactly, so -0.0 and 1e16 survive, as they would not under RFC 8785.
"""

import hashlib
import json
import math
import re
import stat
from dataclasses import fields, is_dataclass
from pathlib import Path
from typing import Any, NoReturn, TypeVar

from ledger.disk import quick_json
from ledger.errors import AbsentError, LedgerError

MAX_BYTES = 64 * 2**20
MAX_NESTING = 64

_Value = TypeVar("_Value")
_SURROGATE_ESCAPE = re.compile(rb"\\u[dD][89a-fA-F]")


def sha256(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()


def dump(value: object) -> bytes:
    """Serialise with sorted keys, no spaces and only ASCII, so equal values give equal bytes."""
    text = json.dumps(value, sort_keys=True, separators=(",", ":"), allow_nan=False)
    return text.encode() + b"\n"


def parse(data: bytes, what: str) -> Any:
    """Read untrusted JSON, and refuse NaN, infinities, repeated keys and deep nesting."""
    _refuse_oversized(len(data), MAX_BYTES, what)
    if (value := quick_json.parse(data, MAX_NESTING)) is not None:
        return value
    try:
        value = _DECODER.decode(data.decode("utf-8-sig"))
        _refuse_deep_or_infinite(value)
        if _SURROGATE_ESCAPE.search(data):
            json.dumps(value, ensure_ascii=False).encode()  # Raises on half a surrogate pair.
    except RecursionError as error:
        raise LedgerError(f"{what} nests deeper than {MAX_NESTING} levels") from error
    except ValueError as error:
        raise LedgerError(f"{what} is not valid JSON: {error}") from error
    return value


def typed(value: object, value_type: type[_Value], what: str) -> _Value:
    """Turn parsed JSON into a typed value. As in JSON Schema, 1.0 counts as an integer."""
    import msgspec  # Most commands never need it, and start sooner without it.

    try:
        return msgspec.convert(value, value_type, strict=False)
    except msgspec.ValidationError as error:
        raise LedgerError(f"{what} is not valid: {error}") from error


def stated_fields(value: object) -> dict[str, Any]:
    """Turn a dataclass into plain JSON, without the fields that have their default values."""

    def plain(item: Any) -> Any:
        if isinstance(item, tuple | list):
            return [plain(member) for member in item]
        return stated_fields(item) if is_dataclass(item) else item

    assert is_dataclass(value)
    pairs = ((field, getattr(value, field.name)) for field in fields(value))
    return {field.name: plain(item) for field, item in pairs if item != field.default}


def read_bytes(path: Path, limit: int = MAX_BYTES) -> bytes:
    """Read a whole regular file; a device or a pipe could hang, and is refused."""
    try:
        status = path.stat()
        if not stat.S_ISREG(status.st_mode):
            raise LedgerError(f"{path} is not a regular file")
        _refuse_oversized(status.st_size, limit, str(path))
        return path.read_bytes()
    except OSError as error:
        fault = AbsentError if isinstance(error, FileNotFoundError) else LedgerError
        raise fault(f"cannot read {path}: {error.strerror}") from error


def read_cache(path: Path) -> bytes:
    """Read a file that can be derived again. One that cannot be read counts as empty."""
    try:
        return read_bytes(path)
    except LedgerError:
        return b""


def decode(data: bytes, what: str) -> str:
    try:
        return data.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        raise LedgerError(f"{what} is not UTF-8 text (byte {error.start}); convert it") from error


def read_text(path: Path, limit: int = MAX_BYTES) -> str:
    return decode(read_bytes(path, limit), str(path))


def _refuse_oversized(size: int, limit: int, what: str) -> None:
    if size > limit:
        raise LedgerError(f"{what} has {size:,} bytes; the limit is {limit:,}")


def _unique_keys(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    members = dict(pairs)
    if len(members) != len(pairs):
        raise ValueError("a key is repeated")
    return members


def _refuse_constant(name: str) -> NoReturn:
    raise ValueError(f"{name} is not a number")


def _refuse_deep_or_infinite(value: Any) -> None:
    level = [value]
    for _ in range(MAX_NESTING + 1):
        below: list[Any] = []
        for item in level:
            if type(item) is list:
                below += item
            elif type(item) is dict:
                below += item.values()
            elif type(item) is float and math.isinf(item):
                raise ValueError("a number is too large")
        if not below:
            return
        level = below
    raise RecursionError


_DECODER = json.JSONDecoder(object_pairs_hook=_unique_keys, parse_constant=_refuse_constant)
