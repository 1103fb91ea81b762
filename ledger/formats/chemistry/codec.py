"""VQE documents to and from their stored bytes, with the schema applied both ways."""

from collections.abc import Callable, Mapping
from dataclasses import is_dataclass
from functools import cache
from types import UnionType
from typing import Any, TypeVar, cast, get_args, get_origin, get_type_hints

from ledger.disk import documents, schemas
from ledger.formats.chemistry.documents import Document

_Document = TypeVar("_Document", bound=Document)


def to_json(document: Document) -> dict[str, Any]:
    """The document's fields as JSON reads them back: lists, dictionaries, numbers and text."""
    return cast("dict[str, Any]", _plain(document))


def dump(document: Document) -> bytes:
    """The bytes to store. Equal documents give equal bytes, even if 0 was given for 0.0."""
    typed = _reader(type(document))(to_json(document))
    value = {"schema": f"{document.SCHEMA}/1", **to_json(typed)}
    schemas.validate(value, document.SCHEMA, _name(type(document)))
    return documents.dump(value)


def load(kind: type[_Document], data: bytes) -> _Document:
    """Read a stranger's bytes, or raise a LedgerError that says what is wrong with them."""
    return cast("_Document", _reader(kind)(schemas.load(data, kind.SCHEMA, _name(kind))))


def from_json(kind: type[_Document], fields: Mapping[str, Any]) -> _Document:
    """The inverse of `to_json`, validated as `load` is."""
    schemas.validate({"schema": f"{kind.SCHEMA}/1", **fields}, kind.SCHEMA, _name(kind))
    return cast("_Document", _reader(kind)(fields))


def _name(kind: type) -> str:
    return f"{kind.__name__.lower()}.json"


def _plain(value: Any) -> Any:
    if isinstance(value, str | int | float) or value is None:
        return value
    if isinstance(value, Mapping):
        return {key: _plain(item) for key, item in value.items()}
    return _plain(vars(value)) if is_dataclass(value) else [_plain(item) for item in value]


def _build_reader(hint: Any) -> Callable[[Any], Any]:
    """Build the function that turns valid JSON into a value of the hinted type."""
    if hint in (int, float):  # JSON Schema takes 2.0 for an integer, and 2 for a number.
        return cast("Callable[[Any], Any]", hint)
    if get_origin(hint) is tuple:
        item = _reader(get_args(hint)[0])
        return lambda value: tuple(map(item, value))
    if get_origin(hint) is Mapping:
        member = _reader(get_args(hint)[1])
        return lambda value: {key: member(value[key]) for key in value}
    if get_origin(hint) is UnionType:
        present = _reader(get_args(hint)[0])
        return lambda value: None if value is None else present(value)
    if not (is_dataclass(hint) or hasattr(hint, "_fields")):
        return lambda value: value
    make: Any = hint
    fields = {
        name: _reader(field) for name, field in get_type_hints(hint).items() if name != "SCHEMA"
    }
    if is_dataclass(hint):
        return lambda value: make(**{name: read(value[name]) for name, read in fields.items()})
    readers = list(fields.values())
    return lambda value: make(*[read(item) for read, item in zip(readers, value, strict=True)])


_reader: Callable[[Any], Callable[[Any], Any]] = cache(_build_reader)
