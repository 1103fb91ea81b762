"""A release as four tables. They hold no program text, so they can be published without it."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from ledger.disk import documents, schemas
from ledger.errors import LedgerError
from ledger.formats.programs import frozen
from ledger.formats.programs.cells import COMPONENTS, VERDICTS, Cell
from ledger.formats.programs.layout import SPLITS
from ledger.formats.programs.prompts import Signature
from ledger.formats.programs.release import Release, read_once
from ledger.kinds import Columns, Read
from ledger.records import Record
from ledger.results import Row
from ledger.versions import FORMAT

Tables = Mapping[str, Sequence[Row]]


def _typed(kind: str, *names: str) -> dict[str, str]:
    return dict.fromkeys(names, kind)


COLUMNS: Mapping[str, Columns] = {
    "cells": _typed("VARCHAR", "model", "prompt_id", "provider")
    | _typed("BOOLEAN", *VERDICTS, *COMPONENTS)
    | _typed("VARCHAR", "error_type")
    | _typed("BOOLEAN", "equivalent", "only_measurements_differ")
    | _typed("VARCHAR", "equivalence_method", "rules"),
    "prompts": _typed("VARCHAR", "prompt_id", "row_id", "cohort", "target")
    | _typed("BOOLEAN", "identifiable"),
    "source_rows": _typed("VARCHAR", "row_id", "split", "source_file", "target")
    | _typed("VARCHAR", "url", "licence", "licence_category"),
    "repeats": _typed("INTEGER", "run")
    | _typed("VARCHAR", "model", "prompt_id")
    | _typed("BOOLEAN", "no_exception", "assembly", "signature", "provider_error"),
}
SCHEMA = "programs-table"


@read_once
def rows(release: Release, table: str) -> list[Row]:
    if table == "cells":
        return [cell.row() for cell in frozen.cells(release)]
    if table == "repeats":
        return [dict(vars(repeat)) for repeat in frozen.repeats(release)]
    return list(_prompts(release) if table == "prompts" else _source_rows(release))


def of_release(release: Release) -> Tables:
    return {table: rows(release, table) for table in COLUMNS}


def file_name(table: str) -> str:
    return f"{table}.json"


def dump(table: str, found: Sequence[Row]) -> bytes:
    return documents.dump({"format": FORMAT, table: found})


def stored(record: Record, table: str, read: Read) -> list[Any]:
    name = file_name(table)
    digest = record.outputs.get(name)
    document = schemas.load_versioned(read(digest), SCHEMA, name) if digest else {}
    if table not in document:
        raise LedgerError(f"{record.label} does not hold the table {table}")
    if table == "cells":  # Those of the first version have no sixth verdict.
        return [Cell(**row).row() for row in document[table]]
    return list(document[table])


def target_text(signature: Signature) -> str:
    return documents.dump(vars(signature)).decode().strip()


def _prompts(release: Release) -> Iterator[Row]:
    order = release.document("split-manifest")["test_prompt_order"]
    cohorts = {stated["prompt_id"]: stated["cohort"] for stated in order}
    for name, prompt in release.prompts.items():
        yield {
            "prompt_id": name,
            "row_id": prompt.row_id,
            "cohort": cohorts.get(name),
            "target": target_text(prompt.target),
            "identifiable": name not in release.exceptions,
        }


def _source_rows(release: Release) -> Iterator[Row]:
    for split in SPLITS:
        for facts in (row["metadata"] for row in release.document(split)):
            yield {
                "row_id": facts["content_hash"],
                "split": split,
                "source_file": f"{facts['repo_owner']}|{facts['repo_name']}|{facts['file_path']}",
                "target": target_text(Signature.of(facts)),
                "url": facts.get("original_url"),
                "licence": facts.get("repo_license"),
                "licence_category": facts.get("license_category"),
            }
