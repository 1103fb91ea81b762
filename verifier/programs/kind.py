"""Checks each record of a benchmark of programs: its import, its tables, answers and replays."""

from collections.abc import Iterator
from functools import partial

from ledger.checks import Check, Status, from_error
from ledger.errors import LedgerError, UsageError, failing_closed
from ledger.formats.programs import descriptions, steps, tables
from ledger.formats.programs.cells import Cell
from ledger.formats.programs.prompts import parse_responses
from ledger.formats.programs.release import Release
from ledger.kinds import Audit, Read
from ledger.records import Record
from verifier.programs import audit, audited, checkout, live_runs, replays
from verifier.programs.checkout import Run


def check(asked: Audit, run: Run) -> Iterator[Check]:
    """Prove that each record's outputs follow from the files that its release's manifest lists."""
    for record in asked.records:
        try:
            with failing_closed():
                if record.step == steps.IMPORT:
                    yield from _check_import(record, asked)
                elif record.step == steps.TABULATE:
                    checks = _check_tables(record, asked, run)
                    yield from audit.as_recorded(steps.subject(record), checks)
                elif record.step == steps.REPLAY:
                    checks = _check_replay(record, asked, run)
                    yield from audit.as_recorded(steps.subject(record), checks)
                else:
                    yield from _check_answers(record, asked)
        except UsageError:
            raise
        except LedgerError as error:
            yield from_error(steps.subject(record), "cells", error)


def _check_import(record: Record, asked: Audit) -> list[Check]:
    def faults() -> Iterator[str]:
        if steps.release_of(record, asked.read).files != record.outputs:
            yield "its files are not those that its manifest lists"

    return audit.apply(record.label, "import", faults, "the files of its manifest")


def _check_tables(record: Record, asked: Audit, run: Run) -> Iterator[Check]:
    subject, release = steps.subject(record), _release(record, asked.read)
    found = {name: tables.stored(record, name, asked.read) for name in tables.COLUMNS}

    def faults(name: str) -> Iterator[str]:
        if name == "cells" and record.version > 1:
            stored, own = (
                [Cell(**r) for r in rows] for rows in (found[name], audited.cells(release))
            )
            yield from replays.not_following(stored, own)
            if [(c.model, c.prompt_id) for c in stored] != [(c.model, c.prompt_id) for c in own]:
                yield "the table cells is not what the release's files give"
        elif found[name] != tables.rows(release, name):
            yield f"the table {name} is not what the release's files give"

    for name in found:
        yield from audit.apply(subject, "tabulation", partial(faults, name), f"table {name}")
    yield from checkout.judge_and_replay(subject, release, found, asked.options, run).checks


def _check_replay(record: Record, asked: Audit, run: Run) -> Iterator[Check]:
    subject, release = steps.subject(record), _release(record, asked.read)
    cells = [Cell(**row) for row in tables.stored(record, "cells", asked.read)]
    digest = record.inputs.get(steps.RESPONSES)
    data = asked.read(digest) if digest else None
    checks = replays.check(subject, release, cells, data)
    yield from checks
    if any(cell.rules != steps.rules_of(record) for cell in cells):
        raise LedgerError("its cells were judged by other rules than it names")
    if stored := record.outputs.get(descriptions.NAME):
        described = descriptions.parse(asked.read(stored))
        if checks[0].status is Status.OK:
            yield from replays.rescore(subject, release, cells, data, described)
    elif any(cell.equivalent or cell.equivalence_method for cell in cells):
        raise LedgerError("it has verdicts on equivalence, and no circuits to reach them from")
    if asked.options.mode and checks[0].status is Status.OK:
        answers = None if data is None else parse_responses(data, release.prompts, steps.RESPONSES)
        yield from checkout.replay(subject, release, cells, asked.options, run, answers)[0]


def _check_answers(record: Record, asked: Audit) -> Iterator[Check]:
    subject = steps.subject(record)
    if record.step == steps.GENERATE:
        shown = "each answer is that of its stored reply, to its stored request"
        rule = partial(live_runs.faults, record.outputs, asked.read)
        yield from audit.apply(subject, "answers", rule, shown)
    if mode := asked.options.mode:
        yield Check(subject, mode, Status.NOT_APPLICABLE, "a model's answer cannot be replayed")


def _release(record: Record, read: Read) -> Release:
    release = steps.release_of(record, read)
    if release.evidence() != {n: d for n, d in record.inputs.items() if n != steps.RESPONSES}:
        raise LedgerError("its inputs are not the evidence that its manifest lists")
    return release
