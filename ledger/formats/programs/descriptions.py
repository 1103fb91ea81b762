"""What the programs of a replay reported. It is stored, so that verdicts can be reached again."""

from collections.abc import Mapping

from ledger.disk import documents, schemas
from ledger.errors import LedgerError
from ledger.formats.programs.program import Runnable
from ledger.versions import FORMAT

NAME = "descriptions.json"
SCHEMA = "replay-descriptions"

Descriptions = Mapping[str, str]
"""This maps the key of each program to the text of its description."""


def of(program: Runnable, descriptions: Descriptions) -> bytes:
    """Return what a program reported, or fail if it was not run."""
    if (text := descriptions.get(program.key)) is None:
        raise LedgerError(f"nothing says how the program {program.key[:12]} ended")
    return text.encode()


def dump(descriptions: Descriptions) -> bytes:
    return documents.dump({"format": FORMAT, "descriptions": dict(descriptions)})


def parse(data: bytes) -> Descriptions:
    return dict(schemas.load_versioned(data, SCHEMA, NAME)["descriptions"])
