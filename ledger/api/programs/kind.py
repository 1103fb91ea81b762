"""Generated programs as a kind of evidence: the list of its parts, and the part for PQID-Bench."""

from collections.abc import Iterator
from functools import partial

from ledger.api.programs.tasks.kind import TASKS
from ledger.checks import Doubt, Standing
from ledger.formats.programs import descriptions, layout, steps, tables
from ledger.formats.programs.release import EVALUATOR
from ledger.kinds import ForeignFolder, Kind, Read, deferred
from ledger.output.text import count
from ledger.records import Record
from ledger.results import Row

_ORIGINS = {steps.TABULATE: "frozen", steps.REPLAY: "replay"}
_LEAD = {"release": "VARCHAR"}
_RUN = deferred("ledger.api.programs.replay.modes:run")


def _rows(record: Record, read: Read) -> Iterator[tuple[str, Row]]:
    if record.step not in _ORIGINS:
        return
    for name in tables.COLUMNS if record.step == steps.TABULATE else ["cells"]:
        lead = {"release": steps.release_id(record)}
        lead |= {"origin": _ORIGINS[record.step]} if name == "cells" else {}
        yield from ((name, lead | row) for row in tables.stored(record, name, read))


def _doubts(record: Record, read: Read) -> Iterator[Doubt]:
    if record.step == steps.TABULATE:
        yield Doubt(Standing.RECORDED, "the later repeat runs cannot be replayed", table="repeats")


def _summary(record: Record, read: Read) -> str:
    if record.step in _ORIGINS:
        cells = tables.stored(record, "cells", read)
        ran, right = (sum(cell[name] for cell in cells) for name in ("execution", "signature"))
        return f"{count(len(cells), 'cell')}: {ran:,} executed, {right:,} with the signature"
    if record.step == steps.GENERATE:
        return f"answers of {record.parameters.get('model')}"
    return count(len(record.outputs), "file")


PQID = Kind(
    name="programs",
    steps={
        steps.IMPORT: {},
        steps.TABULATE: {tables.file_name(name): tables.SCHEMA for name in tables.COLUMNS},
        steps.REPLAY: {steps.CELLS: tables.SCHEMA, descriptions.NAME: descriptions.SCHEMA},
        steps.GENERATE: {steps.RUN_MANIFEST: "programs-run-manifest"},
        steps.SUPPLY: {},
    },
    check=partial(deferred("verifier.programs.kind:check"), run=_RUN),
    tables={name: _LEAD | dict(columns) for name, columns in tables.COLUMNS.items()}
    | {"cells": _LEAD | {"origin": "VARCHAR", **tables.COLUMNS["cells"]}},
    rows=_rows,
    results=lambda record, read: steps.results(record),
    summary=_summary,
    certificate=deferred("ledger.api.programs.benchmarks:certificate"),
    numbers=deferred("ledger.api.programs.numbers:defaults"),
    cautions=deferred("ledger.api.programs.benchmarks:cautions"),
    evaluator=EVALUATOR,
    doubts=_doubts,
    recorded_steps={steps.GENERATE},
    step_tables={steps.TABULATE: tuple(tables.COLUMNS), steps.REPLAY: ["cells"]},
    report=deferred("ledger.api.programs.section:of_source"),
    folder=ForeignFolder(
        description="a PQID-Bench release",
        resembles=layout.is_checkout,
        check=partial(deferred("verifier.programs.checkout:check"), run=_RUN),
        versions=deferred("verifier.programs.checkout:versions"),
        reproduce=deferred("ledger.api.programs.pqid:reproduce"),
        title="A benchmark of quantum programs",
        report=deferred("ledger.api.programs.section:of_folder"),
        store=deferred("ledger.api.programs.benchmarks:import_release"),
    ),
)

PARTS = (PQID, TASKS)
