"""Runs the answers to a release in PQID-Bench's layout, and gives the six verdicts on each."""

from dataclasses import dataclass, replace
from pathlib import Path

from ledger.api.programs import benchmarks, evaluate, pqid
from ledger.api.programs.replay.cells import replay_cells
from ledger.api.programs.replay.journal import Journal
from ledger.api.programs.replay.options import (
    ReplayOptions,
    confinement,
    planned,
    recording,
    running,
)
from ledger.api.programs.replay.report import Replay, write_files
from ledger.api.programs.report import BenchmarkOutcome
from ledger.checks import Status
from ledger.disk import documents, files
from ledger.errors import UsageError
from ledger.formats.programs import lines, models
from ledger.formats.programs.program import PUBLISHED, TOLERANT
from ledger.formats.programs.prompts import parse_responses
from ledger.formats.programs.release import Release
from ledger.output.progress import note
from ledger.output.text import count
from ledger.release.location import PathLike
from ledger.runtime import collector, environment
from producers.programs.evaluator import Confinement
from verifier.programs import answers, replays
from verifier.programs.scoring import Panels, perhaps_misread, programs_of


@dataclass(frozen=True)
class _Chosen:
    panels: Panels
    supplied: bytes | None = None
    """This is the user's file of answers, unless that file is one of the release's own."""
    name: str | None = None

    @property
    def run_type(self) -> str:
        return "archived_replay" if self.supplied is None else "supplied_evaluation"


@collector.paused()
def replay(options: ReplayOptions) -> Replay | BenchmarkOutcome:
    """Replay one file of responses to a release, or all its archived ones."""
    folder, checkout = Path(options.output_dir), Path(options.release_dir or ".")
    if options.release_dir and folder.resolve().is_relative_to(checkout.resolve()):
        raise UsageError("--output-dir lies in the release, which would then fail its manifest")
    if options.python:
        raise UsageError("--python goes with a --benchmark that has unit tests")
    workspace, started, rules = recording(options), environment.now(), options.rules or PUBLISHED
    with pqid.open_release(options.release_dir, options.manifest, options.ledger) as release:
        chosen = _choose(release, options.responses)
        journal = Journal(folder, _plan(release, chosen.panels, options.cell_seconds, rules))
        place = confinement(options)
        if options.dry_run:
            return _dry_run(release, chosen, place, options)
        result = _run(release, chosen, place, journal, options)
        if not workspace or result.checks[0].status is not Status.OK:
            return result
        facts = {f"evaluator_{name}": value for name, value in result.environment.items()}
        record = benchmarks.record_replay(
            workspace,
            release,
            result.cells,
            environment=facts | {"cell_seconds": options.cell_seconds},
            responses=chosen.supplied,
            started=started,
            described=result.descriptions,
        )
    return replace(result, record=record.digest)


def _run(
    release: Release, chosen: _Chosen, place: Confinement, journal: Journal, options: ReplayOptions
) -> Replay:
    """Replay the answers and write the reports. The first check is that of the references."""
    subject, rules, earlier = release.version, options.rules or PUBLISHED, {*journal.descriptions}
    with running(options, place, journal, len(chosen.panels)) as means:
        replayed, costs = replay_cells(subject, release, chosen.panels, means, rules), []
        if rules == PUBLISHED and (misread := perhaps_misread(replayed)):
            again = replay_cells(subject, release, misread, means, TOLERANT)
            costs = answers.costs(replayed.cells, again.cells)
    found, checks = replays.against_frozen(release, replayed.cells, archived=not chosen.name)
    checks += answers.of_costs(subject, costs)
    if chosen.name:
        [own] = chosen.panels.values()
        checks += answers.of_endings(subject, own.values(), "this benchmark counts as failures")
    image = replayed.environment.get("image")
    versions = replace(release.versions(chosen.run_type, rules), container=image)
    result = Replay(
        evaluation=evaluate.of_cells(replayed.cells, release, versions),
        cells=replayed.cells,
        checks=[replayed.references, *checks],
        differences=found,
        environment=replayed.environment,
        programs=len(replayed.descriptions),
        resumed=len(earlier & replayed.descriptions.keys()),
        output_dir=Path(options.output_dir),
        costs=costs,
        descriptions=replayed.descriptions,
    )
    write_files(result, release, replayed, chosen.name)
    return result


def _choose(release: Release, responses: PathLike | None) -> _Chosen:
    if responses is None:
        return _Chosen({model: release.responses(model) for model in release.panels})
    path = files.existing(responses)
    data = documents.read_bytes(path)
    given, digest = parse_responses(data, release.prompts, str(path)), documents.sha256(data)
    named = {answer.model for answer in given.values()}
    for model, panel in release.panels.items():
        alike = release.files.get(panel.responses) == digest or panel.responses.endswith(path.name)
        if (alike or model in named) and release.responses(model) == given:
            return _Chosen({model: given})
    written = lines.records(data, "programs-response", str(path))  # Superseded lines count too.
    model, others = models.one_model((line.get("model") or "" for _, line in written), str(path))
    if others:
        note(models.describe_spellings(str(path), model, others))
    return _Chosen({model or models.of_file(path): given}, data, path.name)


def _plan(release: Release, panels: Panels, seconds: int, rules: str) -> str:
    """Digest what a resumed replay must share: prompts, references, answers, limit and rules."""
    parts = [release.files[release.place(part)] for part in ("prompts", "test")]
    texts = {model: {p: r.text for p, r in own.items()} for model, own in panels.items()}
    other_rules = [] if rules == PUBLISHED else [rules]
    return documents.sha256(documents.dump([parts, texts, seconds, *other_rules]))


def _dry_run(
    release: Release, chosen: _Chosen, place: Confinement, options: ReplayOptions
) -> BenchmarkOutcome:
    cells, rules = sum(map(len, chosen.panels.values())), options.rules or PUBLISHED
    number = len(programs_of(release, chosen.panels, rules))
    sizes = {"models": len(chosen.panels), "cells": cells, "programs": number}
    facts = {**planned(options, place), **sizes}
    line = (
        f"Would run {count(number, 'distinct program')} in {facts['sandbox']}, for "
        f"{count(cells, 'cell')} of {count(len(chosen.panels), 'model')}. "
        "Nothing was run or written."
    )
    return BenchmarkOutcome([line], facts, release.versions(chosen.run_type, rules))
