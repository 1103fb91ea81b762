"""The part of the kind `programs` for benchmarks that are one file of tasks."""

from collections.abc import Iterator
from functools import partial

from ledger.formats.programs import descriptions
from ledger.formats.programs.tasks import benchmark, judged
from ledger.formats.programs.tasks.judged import Judged
from ledger.kinds import ForeignFiles, Kind, Read, deferred
from ledger.output.text import count
from ledger.records import Record
from ledger.results import Row


def _rows(record: Record, read: Read) -> Iterator[tuple[str, Row]]:
    if record.step == judged.REPLAY:
        verdicts = Judged.stored(record, read)
        yield from (("benchmark_tasks", row) for row in verdicts.task_rows())
        yield from (("task_samples", row) for row in verdicts.sample_rows())


def _summary(record: Record, read: Read) -> str:
    if record.step != judged.REPLAY:
        return "a file of tasks" if record.step == judged.IMPORT else "a file of answers"
    verdicts = Judged.stored(record, read)
    counted = [sample.passed for sample in verdicts.samples if sample.passed is not None]
    return f"{sum(counted):,} of {count(len(counted), 'answer')} of {verdicts.model} passed"


TASKS = Kind(
    name="programs",
    steps={
        judged.IMPORT: {},
        judged.SUPPLY: {},
        judged.REPLAY: {judged.NAME: judged.SCHEMA, descriptions.NAME: descriptions.SCHEMA},
    },
    check=partial(
        deferred("verifier.programs.tasks.kind:check"),
        run=deferred("ledger.api.programs.replay.trials:again"),
    ),
    tables=judged.COLUMNS,
    step_tables={judged.REPLAY: tuple(judged.COLUMNS)},
    rows=_rows,
    results=lambda record, read: judged.results(record),
    summary=_summary,
    premises=lambda record: [judged.TASKS],
    certificate=deferred("ledger.api.programs.tasks.recorded:certificate"),
    numbers=deferred("ledger.api.programs.tasks.recorded:numbers"),
    report=deferred("ledger.api.programs.tasks.recorded:section"),
    meanings={
        "tasks": "A file of tasks is well formed.",
        "samples": "Each answer's verdict follows from what its program reported in the sandbox.",
    },
    files=ForeignFiles(
        description="a file of tasks",
        resembles=benchmark.resembles,
        mark="pass_at_k",
        check=deferred("verifier.programs.tasks.kind:check_files"),
        store=deferred("ledger.api.programs.tasks.files:store"),
    ),
)
