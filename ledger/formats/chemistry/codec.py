"""Turns VQE documents into their stored bytes and back, with the schema applied both ways."""

import json
from collections.abc import Mapping
from dataclasses import MISSING, Field, fields, replace
from functools import cache
from typing import Any, TypeVar

import msgspec

from ledger.disk import documents, schemas
from ledger.disk.packaged import SCHEMAS
from ledger.errors import LedgerError
from ledger.formats.chemistry.documents import Document

_Document = TypeVar("_Document", bound=Document)


def dump(document: Document) -> bytes:
    """Return the bytes to store. Equal documents give equal bytes, even if 0 was given for 0.0."""
    kind = type(document)
    value = {"schema": f"{kind.SCHEMA}/1", **_plain(_typed(kind, _plain(document)))}
    schemas.validate(value, kind.SCHEMA, _name(kind))
    return documents.dump(value)


def load(kind: type[_Document], data: bytes) -> _Document:
    """Read a stranger's bytes, or raise a LedgerError that says what is wrong with them."""
    return _typed(kind, schemas.load(data, kind.SCHEMA, _name(kind)))


def to_json(document: Document) -> Any:
    """Return the fields as JSON reads them back: lists, dictionaries, numbers and text."""
    return json.loads(json.dumps(_plain(document)))


def from_json(kind: type[_Document], values: Mapping[str, object]) -> _Document:
    """Undo `to_json`, and validate the fields as `load` does."""
    schemas.validate({"schema": f"{kind.SCHEMA}/1", **values}, kind.SCHEMA, _name(kind))
    return _typed(kind, values)


def _name(kind: type) -> str:
    return f"{kind.__name__.lower()}.json"


def _plain(document: Document) -> Any:
    plain = msgspec.to_builtins(document, enc_hook=lambda numpy_value: numpy_value.tolist())
    for name, default in _optional_fields(document.SCHEMA, fields(document)).items():
        if plain[name] == default:
            del plain[name]
    return plain


@cache
def _optional_fields(schema: str, declared: tuple[Field[Any], ...]) -> dict[str, object]:
    """Return the default of each field that the schema does not require."""
    required = json.loads((SCHEMAS / f"{schema}.schema.json").read_bytes())["required"]
    return {
        each.name: each.default if each.default_factory is MISSING else each.default_factory()
        for each in declared
        if each.name not in required
    }


def _typed(kind: type[_Document], values: object) -> _Document:
    try:
        # JSON Schema takes 2.0 for an integer. `replace` fills in the defaults, which msgspec
        # leaves on the class.
        return replace(msgspec.convert(values, kind, strict=False))
    except msgspec.ValidationError as error:
        raise LedgerError(f"{_name(kind)}: {error}") from error
