"""Runs a benchmark's own answers and then a model's, in the sandbox, for the verifier to judge."""

import os
import time
from collections.abc import Mapping, Sequence
from pathlib import Path

from ledger.api.programs.replay import cells
from ledger.api.programs.replay.cells import Means
from ledger.api.programs.replay.options import MAX_CELL_SECONDS
from ledger.errors import UsageError
from ledger.formats.programs.program import CELL_SECONDS
from ledger.formats.programs.tasks.benchmark import Answer, Benchmark
from ledger.formats.programs.tasks.judged import Judged
from ledger.kinds import Options
from ledger.records import Record
from producers.programs import evaluator
from producers.programs.evaluator import Confinement
from verifier.programs.tasks.scoring import LEAST_SEEDS, MOST_SEEDS, Scoring

PYTHON = "LEDGER_PYTHON"

_TASK_SIZE = 16
_QUICK_SECONDS = 20
"""If the first repeats of the own answers take less than this in all, the rest are made too."""


def server(scoring: Scoring) -> tuple[str, ...]:
    """Return the arguments of the evaluator that this benchmark needs."""
    return ("--tests", *scoring.modules) if scoring.benchmark.has_tests else ()


def judge(scoring: Scoring, model: str, answers: Sequence[Answer], means: Means) -> Judged:
    """Run what the journal lacks. `scoring` must read that journal's descriptions."""
    tasks, arguments = scoring.asked(answers), server(scoring)
    is_fresh = not means.journal.descriptions
    cells.run(scoring.first_round(tasks), means, arguments, _TASK_SIZE)
    started = time.monotonic()
    cells.run(scoring.repeats(tasks, LEAST_SEEDS), means, arguments, _TASK_SIZE)
    if is_fresh and time.monotonic() - started < _QUICK_SECONDS:
        cells.run(scoring.repeats(tasks, MOST_SEEDS), means, arguments, _TASK_SIZE)
    statuses = [scoring.status(task) for task in tasks]
    cells.run(scoring.programs(answers, statuses), means, arguments, _TASK_SIZE)
    return scoring.judge(model, answers)


def facts(environment: Mapping[str, str]) -> dict[str, object]:
    """Give the evaluator's environment as a record holds it."""
    return {f"evaluator_{name}": value for name, value in environment.items()}


def again(
    benchmark: Benchmark,
    answers: Sequence[Answer],
    stored: Judged,
    record: Record,
    options: Options,
) -> tuple[Judged, bool]:
    """Replay a record under its own limit, and say whether the environment is the recorded one."""
    seconds = record.environment.get("cell_seconds")
    if not isinstance(seconds, int) or not 1 <= seconds <= MAX_CELL_SECONDS:
        seconds = CELL_SECONDS
    place = Confinement(python=_interpreter(record) if benchmark.has_tests else None)
    with Means(options.executor, seconds, place) as means:
        scoring = Scoring(benchmark, stored.rules, means.journal.descriptions)
        replayed = judge(scoring, stored.model, answers, means)
    return replayed, facts(means.journal.environment).items() <= record.environment.items()


def _interpreter(record: Record) -> Path | None:
    """Take the Python that the reader names, or else the recorded one if it is on this machine."""
    if named := os.environ.get(PYTHON):
        return evaluator.interpreter(named)
    recorded = Path(str(record.environment.get("python_path", "")))
    try:
        return evaluator.interpreter(recorded) if recorded.is_absolute() else None
    except UsageError:
        return None
