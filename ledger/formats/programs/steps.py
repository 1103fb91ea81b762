"""The steps of the kind `programs`, and the ids of their results."""

from ledger.errors import LedgerError
from ledger.formats.programs.program import PUBLISHED, RULES
from ledger.formats.programs.release import Release, id_of
from ledger.kinds import Read
from ledger.records import Record
from ledger.release import manifest

IMPORT = "programs/import"
"""This step stores a release's manifest and every file that the manifest lists."""
TABULATE = "programs/tabulate"
"""This step reads the release's evidence and writes its four tables."""
GENERATE = "programs/generate"
"""This step stores the files that `run-model` wrote while it asked a model."""
SUPPLY = "programs/responses"
"""This step stores a file of responses that was made elsewhere."""
REPLAY = "programs/replay"
"""This step reads the release's evidence and any supplied responses, and writes judged cells."""

VERSION = 2
"""From this version on, TABULATE and REPLAY give the sixth verdict, and REPLAY its descriptions."""

RESPONSES = "responses.jsonl"
REQUESTS = "requests.jsonl"
ATTEMPTS = "provider-attempts.jsonl"
CELLS = "cells.json"
RUN_MANIFEST = "run-manifest.json"


def release_of(record: Record, read: Read) -> Release:
    return Release.of_manifest(_manifest_sha256(record), read)


def release_id(record: Record) -> str:
    return id_of(_manifest_sha256(record))


def rules_of(record: Record) -> str:
    """Return the rules by which a replay read and ran its answers."""
    if (rules := record.parameters.get("rules", PUBLISHED)) not in RULES:
        raise LedgerError(f"{record.label} names unknown rules")
    return str(rules)


def is_archived_replay(replay: Record, tables: Record) -> bool:
    """Say whether a replay ran that release's own answers, by the release's own rules."""
    return replay.inputs == tables.inputs and rules_of(replay) == PUBLISHED


def results(record: Record) -> dict[str, str]:
    """Return a record's results by id. A replay's id covers its inputs: verdicts can coincide."""
    if record.step == TABULATE and CELLS in record.outputs:
        return {release_id(record): record.outputs[CELLS]}
    if record.step == REPLAY and CELLS in record.outputs:
        return {f"replay-{record.recipe[:6]}{record.outputs[CELLS][:6]}": record.outputs[CELLS]}
    if record.step == GENERATE and RESPONSES in record.outputs:
        return {f"live-{record.outputs[RESPONSES][:12]}": record.outputs[RESPONSES]}
    return {}


def subject(record: Record) -> str:
    return next(iter(results(record)), record.label)


def _manifest_sha256(record: Record) -> str:
    files = record.outputs if record.step == IMPORT else record.inputs
    if manifest.NAME not in files:
        raise LedgerError(f"{record.label} names no {manifest.NAME}")
    return files[manifest.NAME]
