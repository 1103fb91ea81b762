"""Generated programs, and the verdicts on them, as a kind of evidence."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial

from ledger.api.programs import numbers, report
from ledger.checks import Check, Status, from_error
from ledger.errors import LedgerError, UsageError, failing_closed
from ledger.formats.programs import lines, steps, tables
from ledger.formats.programs.cells import Cell
from ledger.formats.programs.prompts import parse_responses
from ledger.formats.programs.release import EVALUATOR, Release
from ledger.kinds import Audit, Kind, Read
from ledger.output.text import count
from ledger.records import Record
from ledger.results import Row, Section
from verifier.programs import audit, live_runs, metrics, replays

_ORIGINS = {steps.TABULATE: "frozen", steps.REPLAY: "replay"}
_LEAD = {"release": "VARCHAR"}


def _check(asked: Audit) -> Iterator[Check]:
    for record in asked.records:
        try:
            with failing_closed():
                yield from _CHECKS[record.step](record, asked)
        except UsageError:
            raise
        except LedgerError as error:
            yield from_error(steps.subject(record), "cells", error)


def _check_import(record: Record, asked: Audit) -> list[Check]:
    def faults() -> Iterator[str]:
        if steps.release_of(record, asked.read).files != record.outputs:
            yield "its files are not those that its manifest lists"

    return audit.apply(steps.release_id(record), "import", faults, "the files of its manifest")


def _check_tables(record: Record, asked: Audit) -> Iterator[Check]:
    from ledger.api.programs import pqid

    subject, release = steps.subject(record), _release(record, asked.read)
    found = {name: tables.stored(record, name, asked.read) for name in tables.COLUMNS}

    def faults(name: str) -> Iterator[str]:
        if found[name] != tables.rows(release, name):
            yield f"the table {name} is not what the release's files give"

    for name in found:
        yield from audit.apply(subject, "tabulation", partial(faults, name), f"table {name}")
    yield from pqid.judge(subject, release, found, asked.options).checks


def _check_replay(record: Record, asked: Audit) -> Iterator[Check]:
    subject, release = steps.subject(record), _release(record, asked.read)
    cells = [Cell(**row) for row in tables.stored(record, "cells", asked.read)]
    digest = record.inputs.get(steps.RESPONSES)
    data = asked.read(digest) if digest else None
    checks = replays.check(subject, release, cells, data)
    yield from checks
    if asked.options.mode and checks[0].status is Status.OK:
        from ledger.api.programs.replay import modes

        answers = None if data is None else parse_responses(data, release.prompts, steps.RESPONSES)
        yield from modes.check(subject, release, cells, asked.options, answers)[0]


def _check_answers(record: Record, asked: Audit) -> Iterator[Check]:
    subject = steps.subject(record)
    if record.step == steps.GENERATE:
        shown = "each answer is that of its stored reply, to its stored request"
        rule = partial(live_runs.faults, record.outputs, asked.read)
        yield from audit.apply(subject, "answers", rule, shown)
    if mode := asked.options.mode:
        yield Check(subject, mode, Status.NOT_APPLICABLE, "a model's answer cannot be replayed")


_CHECKS: Mapping[str, Callable[[Record, Audit], Iterator[Check] | list[Check]]] = {
    steps.IMPORT: _check_import,
    steps.TABULATE: _check_tables,
    steps.REPLAY: _check_replay,
    steps.GENERATE: _check_answers,
    steps.SUPPLY: _check_answers,
}


def _release(record: Record, read: Read) -> Release:
    release = steps.release_of(record, read)
    if release.evidence() != {n: d for n, d in record.inputs.items() if n != steps.RESPONSES}:
        raise LedgerError("its inputs are not the evidence that its manifest lists")
    return release


def _rows(record: Record, read: Read) -> Iterator[tuple[str, Row]]:
    if record.step not in _ORIGINS:
        return
    for name in tables.COLUMNS if record.step == steps.TABULATE else ["cells"]:
        lead = {"release": steps.release_id(record)}
        lead |= {"origin": _ORIGINS[record.step]} if name == "cells" else {}
        yield from ((name, lead | row) for row in tables.stored(record, name, read))


def _summary(record: Record, read: Read) -> str:
    if record.step in _ORIGINS:
        cells = tables.stored(record, "cells", read)
        ran, right = (sum(cell[name] for cell in cells) for name in ("execution", "signature"))
        return f"{count(len(cells), 'cell')}: {ran:,} executed, {right:,} with the signature"
    if record.step == steps.GENERATE:
        return f"answers of {record.parameters.get('model')}"
    return count(len(record.outputs), "file")


def _certificate(record: Record, read: Read) -> Sequence[Section]:
    if record.step not in _ORIGINS:
        return ()
    found = {"cells": tables.stored(record, "cells", read), "prompts": []}
    if record.step == steps.TABULATE:
        found["prompts"] = tables.stored(record, "prompts", read)
    with metrics.database(found) as connection:
        models = [report.model_row(row) for row in metrics.by_model(connection)]
        return [report.summary_section(metrics.summary(connection)), report.models_section(models)]


def _cautions(record: Record, read: Read) -> Mapping[str, str]:
    """Rows under data/ quote other people's repositories, and keep those licences."""
    found = {}
    for name, digest in record.outputs.items() if record.step == steps.IMPORT else ():
        if name.startswith("data/") and name.endswith(".jsonl"):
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


KIND = Kind(
    name="programs",
    steps={
        steps.IMPORT: {},
        steps.TABULATE: {tables.file_name(name): tables.SCHEMA for name in tables.COLUMNS},
        steps.REPLAY: {steps.CELLS: tables.SCHEMA},
        steps.GENERATE: {steps.RUN_MANIFEST: "programs-run-manifest"},
        steps.SUPPLY: {},
    },
    check=_check,
    tables={name: _LEAD | dict(columns) for name, columns in tables.COLUMNS.items()}
    | {"cells": _LEAD | {"origin": "VARCHAR", **tables.COLUMNS["cells"]}},
    rows=_rows,
    results=lambda record, read: steps.results(record),
    summary=_summary,
    certificate=_certificate,
    numbers=numbers.defaults,
    cautions=_cautions,
    evaluator=EVALUATOR,
)
