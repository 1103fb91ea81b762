"""`ledger replay` runs models' programs in a sandbox, and gives the five verdicts on each."""

import time
from dataclasses import KW_ONLY, dataclass, replace
from pathlib import Path

from ledger.api.programs import benchmarks, evaluate, pqid
from ledger.api.programs.options import takes
from ledger.api.programs.replay.cells import Means, replay_cells
from ledger.api.programs.replay.journal import Journal
from ledger.api.programs.replay.report import Replay, write_files
from ledger.api.programs.report import BenchmarkOutcome
from ledger.api.workspace import Workspace
from ledger.checks import Status
from ledger.disk import documents, files
from ledger.errors import LedgerError, UsageError
from ledger.formats.programs import lines
from ledger.formats.programs.program import CELL_SECONDS
from ledger.formats.programs.prompts import parse_responses
from ledger.formats.programs.release import Release
from ledger.output.progress import note
from ledger.output.text import count
from ledger.release import location
from ledger.release.location import PathLike
from ledger.runtime import environment
from ledger.runtime.executor import Executor
from producers import sandbox as sandboxes
from producers.programs import evaluator
from producers.programs.evaluator import Confinement
from producers.sandbox import container
from verifier.programs import replays
from verifier.programs.checkout import require_acknowledgement
from verifier.programs.scoring import Panels, programs_of

MAX_CELL_SECONDS = 3600


@dataclass(frozen=True)
class _Chosen:
    panels: Panels
    supplied: bytes | None = None
    """This is the user's file of answers, unless that file is one of the release's own."""
    name: str | None = None

    @property
    def run_type(self) -> str:
        return "archived_replay" if self.supplied is None else "supplied_evaluation"


@dataclass(frozen=True)
class ReplayOptions:
    release_dir: PathLike | None = None
    _: KW_ONLY
    output_dir: PathLike
    responses: PathLike | None = None
    acknowledge_code_execution: bool = False
    dry_run: bool = False
    cell_seconds: int = CELL_SECONDS
    timeout_seconds: float = 3600
    sandbox: str | None = None
    build_image: bool = False
    manifest: PathLike | None = None
    jobs: int | None = None
    scheduler: str | None = None
    ledger: PathLike | None = None
    key: PathLike | None = None


@takes(ReplayOptions)
def replay(options: ReplayOptions) -> Replay | BenchmarkOutcome:
    """Replay one file of responses, or all the archived ones; resume what `output_dir` holds.

    Where there is a ledger, the replayed cells are recorded in it.
    """
    require_acknowledgement(options.acknowledge_code_execution or options.dry_run, "a replay")
    if not (1 <= options.cell_seconds <= MAX_CELL_SECONDS and options.timeout_seconds > 0):
        raise UsageError(f"a cell gets 1 to {MAX_CELL_SECONDS:,} seconds, and a model more than 0")
    folder, checkout = Path(options.output_dir), Path(options.release_dir or ".")
    workspace, started = Workspace(options.ledger, options.key), environment.now()
    recording = workspace.exists or bool(location.named(options.ledger))
    if options.release_dir and folder.resolve().is_relative_to(checkout.resolve()):
        raise UsageError("--output-dir lies in the release, which would then fail its manifest")
    if recording and not options.dry_run:
        workspace.require_writable()
    with pqid.open_release(options.release_dir, options.manifest, options.ledger) as release:
        chosen = _choose(release, options.responses)
        journal = Journal(folder, _plan(release, chosen.panels, options.cell_seconds))
        private = (workspace.folder, checkout, folder, Path(options.key or "."))
        name = options.sandbox if options.scheduler else sandboxes.choose(options.sandbox)
        confinement = Confinement(sandbox=name, private=tuple(p.absolute() for p in private))
        if options.dry_run:
            return _dry_run(release, chosen, confinement, options.build_image)
        result = _run(release, chosen, confinement, journal, options)
        if not recording or result.checks[0].status is not Status.OK:
            return result
        facts = {f"evaluator_{name}": value for name, value in result.environment.items()}
        record = benchmarks.record_replay(
            workspace,
            release,
            result.cells,
            environment=facts | {"cell_seconds": options.cell_seconds},
            responses=chosen.supplied,
            started=started,
        )
    return replace(result, record=record.digest)


def _run(
    release: Release, chosen: _Chosen, place: Confinement, journal: Journal, options: ReplayOptions
) -> Replay:
    """Replay the answers and write the reports. The first check is that of the references."""
    if options.build_image and place.sandbox in container.ENGINES:
        container.build(place.sandbox, place.image, evaluator.DOCKERFILE)
    elif options.build_image:
        note("No image is built, since no container engine is in use here: see --sandbox.")
    resumed = len(journal.descriptions)
    with Executor(options.jobs, options.scheduler) as executor:
        deadline = time.monotonic() + options.timeout_seconds * len(chosen.panels)
        means = Means(executor, options.cell_seconds, place, journal, deadline)
        replayed = replay_cells(release.version, release, chosen.panels, means)
    found, checks = replays.against_frozen(release, replayed.cells, archived=not chosen.name)
    image = replayed.environment.get("image")
    versions = replace(release.versions(chosen.run_type), container=image)
    result = Replay(
        evaluation=evaluate.of_cells(replayed.cells, release, versions),
        cells=replayed.cells,
        checks=[replayed.references, *checks],
        differences=found,
        environment=replayed.environment,
        programs=len(journal.descriptions),
        resumed=resumed,
        output_dir=Path(options.output_dir),
    )
    write_files(result, release, replayed, chosen.name)
    return result


def _choose(release: Release, responses: PathLike | None) -> _Chosen:
    if responses is None:
        return _Chosen({model: release.responses(model) for model in release.panels})
    path = files.existing(responses)
    data = documents.read_bytes(path)
    answers, digest = parse_responses(data, release.prompts, str(path)), documents.sha256(data)
    named = {answer.model for answer in answers.values()}
    for model, panel in release.panels.items():
        alike = release.files.get(panel.responses) == digest or panel.responses.endswith(path.name)
        if (alike or model in named) and release.responses(model) == answers:
            return _Chosen({model: answers})
    written = lines.load(data, "programs-response", str(path))  # Superseded lines count too.
    models = sorted({line["model"] for line in written if line.get("model")})
    if len(models) > 1:
        raise LedgerError(f"{path} holds answers of {models[0]} and {models[1]}: replay each apart")
    model = models[0] if models else path.stem.removesuffix("_responses")
    return _Chosen({model: answers}, data, path.name)


def _plan(release: Release, panels: Panels, seconds: int) -> str:
    """Digest all that a resumed replay must share: prompts, references, answers and limit."""
    parts = [release.files[release.place(part)] for part in ("prompts", "test")]
    answers = {model: {p: r.text for p, r in own.items()} for model, own in panels.items()}
    return documents.sha256(documents.dump([parts, answers, seconds]))


def _dry_run(
    release: Release, chosen: _Chosen, place: Confinement, build: bool
) -> BenchmarkOutcome:
    cells = sum(map(len, chosen.panels.values()))
    number = len(programs_of(release, chosen.panels))
    name = sandboxes.choose(place.sandbox)
    build_command = None
    if build and name in container.ENGINES:
        build_command = container.build_command(name, place.image, evaluator.DOCKERFILE)
    facts = {
        "executed": False,
        "models": len(chosen.panels),
        "cells": cells,
        "programs": number,
        "sandbox": name,
        "run_command": evaluator.command(name, place, *evaluator.SERVER),
        "build_command": build_command,
    }
    line = (
        f"Would run {count(number, 'distinct program')} in {name}, for {count(cells, 'cell')} of "
        f"{count(len(chosen.panels), 'model')}. Nothing was run or written."
    )
    return BenchmarkOutcome([line], facts, release.versions(chosen.run_type))
