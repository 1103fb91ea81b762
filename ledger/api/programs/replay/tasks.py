"""`ledger replay --benchmark` judges a model's answers to a file of tasks."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from ledger.api.programs.replay import trials
from ledger.api.programs.replay.journal import Journal
from ledger.api.programs.replay.options import (
    ReplayOptions,
    confinement,
    planned,
    recording,
    running,
)
from ledger.api.programs.report import BenchmarkOutcome
from ledger.api.programs.tasks.files import Opened
from ledger.api.programs.tasks.report import TaskReplay
from ledger.api.workspace import Workspace
from ledger.disk import documents, files
from ledger.errors import UsageError
from ledger.formats.programs import descriptions, models
from ledger.formats.programs.program import TOLERANT
from ledger.formats.programs.tasks import benchmark as benchmarks
from ledger.formats.programs.tasks import judged
from ledger.formats.programs.tasks.benchmark import Answer, Benchmark
from ledger.output.progress import note
from ledger.output.text import count
from ledger.records import Step
from ledger.release.location import PathLike
from ledger.runtime.environment import now
from verifier.programs import answers
from verifier.programs.tasks import rates
from verifier.programs.tasks.scoring import Scoring


@dataclass(frozen=True)
class _Given:
    model: str
    answers: Sequence[Answer]
    data: bytes | None = None
    """This is the file of answers, or None if they are the benchmark's own."""


def replay(opened: Opened, options: ReplayOptions) -> TaskReplay | BenchmarkOutcome:
    """Run the benchmark's own answers and then the model's, write the files, and record them."""
    benchmark, rules, started = opened.benchmark, options.rules or TOLERANT, now()
    if options.manifest:
        raise UsageError("--manifest goes with a --release-dir in PQID-Bench's layout")
    if options.python and not benchmark.has_tests:
        raise UsageError("--python goes with a --benchmark that has unit tests")
    workspace, given = recording(options), _read(benchmark, options.responses)
    plan = [benchmark.sha256, documents.sha256(given.data or b""), options.cell_seconds, rules]
    journal = Journal(Path(options.output_dir), documents.sha256(documents.dump(plan)))
    place, scoring = confinement(options), Scoring(benchmark, rules, journal.descriptions)
    if options.dry_run:
        sizes = {"models": 1, "cells": len(given.answers), "tasks": len(benchmark.tasks)}
        sizes["programs"] = len({scoring.program(answer) for answer in given.answers})
        facts = {**planned(options, place, trials.server(scoring)), **sizes}
        line = (
            f"Would run the benchmark's own answers and then {count(len(given.answers), 'answer')} "
            f"of {given.model} in {facts['sandbox']}. Nothing was run or written."
        )
        versions = judged.versions(benchmark.id, benchmark.has_tests, rules, "supplied_evaluation")
        return BenchmarkOutcome([line], facts, versions)
    resumed = len(journal.descriptions)
    with running(options, place, journal, models=1) as means:
        verdicts = trials.judge(scoring, given.model, given.answers, means)
    responses = (answer.response for answer in given.answers)
    result = TaskReplay(
        verdicts,
        checks=[
            *rates.warnings(benchmark.id, verdicts),
            *answers.of_endings(benchmark.id, responses, "are left out of the rates"),
        ],
        environment={
            **journal.environment,
            **({"python_path": str(place.python)} if place.python else {}),
        },
        programs=len(journal.descriptions),
        resumed=resumed,
        output_dir=Path(options.output_dir),
    )
    result.write_files()
    if not workspace or result.exit_code:
        return result
    step = Step(
        judged.REPLAY,
        {judged.NAME: verdicts.dump(), descriptions.NAME: descriptions.dump(journal.descriptions)},
        environment=trials.facts(journal.environment)
        | {"cell_seconds": options.cell_seconds}
        | ({"python_path": str(place.python)} if place.python else {}),
        started=started,
    )
    return replace(result, record=_record(workspace, opened, given, step))


def _read(benchmark: Benchmark, responses: PathLike | None) -> _Given:
    if responses is None:
        if not (own := benchmarks.own_answers(benchmark)):
            raise UsageError("the benchmark has no answers of its own to run: give --responses")
        return _Given("canonical", own)
    path = files.existing(responses)
    data = documents.read_bytes(path)
    found = benchmarks.parse_answers(data, benchmark, str(path))
    if found.other_spellings:
        note(models.describe_spellings(str(path), found.model, found.other_spellings))
    return _Given(found.model or models.of_file(path), found.given, data)


def _record(workspace: Workspace, opened: Opened, given: _Given, replayed: Step) -> str:
    inputs, earlier = {judged.TASKS: opened.benchmark.sha256}, [opened.step]
    if given.data is not None:
        inputs[judged.RESPONSES] = documents.sha256(given.data)
        if not workspace.made_by(inputs[judged.RESPONSES]):
            earlier.append(Step(judged.SUPPLY, {judged.RESPONSES: given.data}))
    return workspace.append([*earlier, replace(replayed, inputs=inputs)])[-1].digest
