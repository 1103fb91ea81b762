"""Applies the JSON Schemas in schema/. Each is self-contained, so none is ever fetched."""

import json
from functools import cache
from pathlib import Path
from typing import Any

import jsonschema_rs

from ledger.disk import documents
from ledger.disk.packaged import SCHEMAS
from ledger.errors import LedgerError
from ledger.versions import FORMAT

Schema = str | Path
"""A schema is named if it is packaged, as "record" is, and otherwise given by its path."""


def validate(value: Any, schema: Schema, what: str) -> None:
    try:
        _validator(schema).validate(value)
    except jsonschema_rs.ValidationError as error:
        from ledger.disk import complaints

        raise LedgerError(complaints.describe(error, value, _read(schema), what)) from error


def load(data: bytes, schema: Schema, what: str) -> Any:
    """Parse untrusted JSON, and validate it against a schema."""
    value = documents.parse(data, what)
    validate(value, schema, what)
    return value


def load_versioned(data: bytes, schema: Schema, what: str) -> Any:
    """Parse and validate a document, but first refuse it if its format is newer than ours."""
    value = documents.parse(data, what)
    refuse_newer(value, what)
    validate(value, schema, what)
    return value


def refuse_newer(value: Any, what: str) -> None:
    found = value.get("format") if isinstance(value, dict) else None
    if isinstance(found, int) and found > FORMAT:
        raise LedgerError(
            f"{what} has format {found}, and this release reads up to format {FORMAT}: "
            "install a newer artifact-ledger"
        )


@cache
def _validator(schema: Schema) -> jsonschema_rs.Draft202012Validator:
    return jsonschema_rs.Draft202012Validator(_read(schema))


def _read(schema: Schema) -> Any:
    path = SCHEMAS / f"{schema}.schema.json" if isinstance(schema, str) else schema
    return json.loads(path.read_bytes())
