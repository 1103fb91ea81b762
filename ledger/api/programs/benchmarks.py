"""Benchmarks in a ledger: importing a release, recording a replay, and describing both."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path

from ledger.api.programs import pqid, report
from ledger.api.workspace import Workspace
from ledger.checks import Check, Status
from ledger.disk import documents
from ledger.errors import LedgerError, UnavailableError
from ledger.formats.programs import descriptions, lines, steps, tables
from ledger.formats.programs.cells import EQUIVALENCE, Cell
from ledger.formats.programs.descriptions import Descriptions
from ledger.formats.programs.program import PUBLISHED
from ledger.formats.programs.release import Release
from ledger.kinds import Read
from ledger.output.text import count
from ledger.records import Record, Step
from ledger.release import manifest
from ledger.release.location import PathLike
from ledger.results import Outcome, Row, Section
from ledger.runtime.environment import now
from verifier.programs import audit, audited, metrics, replays


@contextmanager
def opened(
    release_dir: PathLike | None, manifest: PathLike | None, ledger: PathLike | None
) -> Iterator[tuple[Release, Sequence[Row]]]:
    """Open a release with its frozen cells, which take any ordered verdicts from a replay."""
    with pqid.open_with_cells(release_dir, manifest, ledger) as (release, cells):
        yield release, cells()


def import_release(folder: Path, other_manifest: PathLike | None, workspace: Workspace) -> Outcome:
    """Store a checkout's files and tables, if it passes `verify --full`."""
    release = pqid.verified(folder, other_manifest)
    planned, findings = _import_steps(release)
    # Tables of the first version stay, or else every cell would be in the ledger twice.
    record = workspace.find(steps.TABULATE, 1, {}, release.evidence())
    recorded = workspace.append(planned[:1] if record else planned)
    record = record or recorded[-1]
    assert findings.figures
    summary = findings.figures.summary
    warnings = [check.detail for check in findings.checks if check.status is Status.WARNING]
    sizes = [count(summary[f"{noun}s"], noun) for noun in ("model", "prompt", "cell")]
    said = [
        f"Stored {release.id} (version {release.version}): "
        f"{count(len(release.files), 'file')}, {', '.join(sizes)}.",
        *(f"Warning: {warning}." for warning in warnings),
    ]
    facts = {"id": release.id, "version": release.version, "record": record.index}
    facts |= {"files": len(release.files), "warnings": warnings}
    return Outcome(said, facts | {key: summary[key] for key in ("models", "prompts", "cells")})


def record_replay(
    workspace: Workspace,
    release: Release,
    cells: Sequence[Cell],
    *,
    environment: Mapping[str, object],
    responses: bytes | None = None,
    started: str | None = None,
    described: Descriptions | None = None,
) -> Record:
    """Record replayed cells. `responses` is the file that was replayed, if one was supplied.

    `described` is what the programs reported. Without it, the sixth verdict is left out.
    """
    _require_passed(replays.check("the replay", release, cells, responses))
    inputs = release.evidence()
    planned = [] if _imported(workspace, release) else _import_steps(release)[0]
    if responses is not None:
        inputs[steps.RESPONSES] = documents.sha256(responses)
        if not workspace.made_by(inputs[steps.RESPONSES]):
            planned.append(Step(steps.SUPPLY, {steps.RESPONSES: responses}))
    unproven = {} if described else dict.fromkeys(EQUIVALENCE)
    outputs = {steps.CELLS: tables.dump("cells", [{**cell.row(), **unproven} for cell in cells])}
    outputs |= {descriptions.NAME: descriptions.dump(described)} if described else {}
    replay = Step(
        steps.REPLAY,
        outputs,
        inputs,
        parameters={} if cells[0].rules == PUBLISHED else {"rules": cells[0].rules},
        version=steps.VERSION,
        environment=environment,
        started=started or now(),
    )
    return workspace.append([*planned, replay])[-1]


def certificate(record: Record, read: Read) -> Sequence[Section]:
    if record.step not in (steps.TABULATE, steps.REPLAY):
        return ()
    found = {"cells": tables.stored(record, "cells", read), "prompts": []}
    if record.step == steps.TABULATE:
        found["prompts"] = tables.stored(record, "prompts", read)
    with metrics.database(found) as connection:
        models = [report.model_row(row) for row in metrics.by_model(connection)]
        return [report.summary_section(metrics.summary(connection)), report.models_section(models)]


def cautions(record: Record, read: Read) -> Mapping[str, str]:
    """Warn of rows under data/ that quote code which has no permissive licence."""
    found = {}
    for name, digest in record.outputs.items():
        if record.step == steps.IMPORT and name.startswith("data/") and name.endswith(".jsonl"):
            try:
                rows = list(lines.load(read(digest), "programs-source-row", name))
            except LedgerError:
                found[digest] = "the licences of its rows cannot be read"
                continue
            kinds = [row["metadata"].get("license_category") for row in rows]
            if doubtful := len(kinds) - kinds.count("permissive"):
                copyleft = kinds.count("copyleft")
                found[digest] = (
                    f"of its {count(len(rows), 'row')}, {doubtful - copyleft:,} quote unlicensed "
                    f"code and {copyleft:,} copyleft code"
                )
    return found


def _imported(workspace: Workspace, release: Release) -> Record | None:
    """Find the release's tables, whichever version of the step made them."""
    found = (workspace.find(steps.TABULATE, v, {}, release.evidence()) for v in (steps.VERSION, 1))
    return next(filter(None, found), None)


def _import_steps(release: Release) -> tuple[list[Step], audit.Findings]:
    found = audited.of_release(release)
    findings = audit.judge(release.id, release, lambda: found)
    _require_passed(findings.checks)
    files = {name: release.read(name) for name in release.files}
    outputs = {tables.file_name(name): tables.dump(name, rows) for name, rows in found.items()}
    return [
        Step(steps.IMPORT, files, parameters={"manifest_sha256": release.files[manifest.NAME]}),
        Step(steps.TABULATE, outputs, release.evidence(), version=steps.VERSION),
    ], findings


def _require_passed(checks: Sequence[Check]) -> None:
    for status, error in ((Status.FAILED, LedgerError), (Status.SKIPPED, UnavailableError)):
        if check := next((each for each in checks if each.status is status), None):
            raise error(f"nothing was recorded: {check.subject}: {check.check}: {check.detail}")
