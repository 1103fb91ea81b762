"""`ledger replay`: runs models' programs again, confined, and gives the five verdicts on each."""

import time
from dataclasses import dataclass, replace
from pathlib import Path

from ledger.api.programs import benchmarks, evaluate, pqid
from ledger.api.programs.replay.cells import Means, replay_cells
from ledger.api.programs.replay.journal import Journal
from ledger.api.programs.replay.modes import require_acknowledgement
from ledger.api.programs.replay.report import DryRun, Replay, write_files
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
from verifier.programs.scoring import Panels, programs_of

MAX_CELL_SECONDS = 3600


@dataclass(frozen=True)
class _Chosen:
    panels: Panels
    supplied: bytes | None = None
    """These are the bytes of the user's file of answers, unless it is one of the release's own."""
    name: str | None = None

    @property
    def run_type(self) -> str:
        return "archived_replay" if self.supplied is None else "supplied_evaluation"


def replay(
    release_dir: PathLike | None = None,
    *,
    output_dir: PathLike,
    responses: PathLike | None = None,
    acknowledge_code_execution: bool = False,
    dry_run: bool = False,
    cell_seconds: int = CELL_SECONDS,
    timeout_seconds: float = 3600,
    sandbox: str | None = None,
    build_image: bool = False,
    manifest: PathLike | None = None,
    jobs: int | None = None,
    scheduler: str | None = None,
    ledger: PathLike | None = None,
    key: PathLike | None = None,
) -> Replay | DryRun:
    """Replay one file of responses, or all the archived ones; resume what `output_dir` holds.

    Where there is a ledger, the replayed cells are recorded in it.
    """
    require_acknowledgement(acknowledge_code_execution or dry_run, "a replay")
    if not (1 <= cell_seconds <= MAX_CELL_SECONDS and timeout_seconds > 0):
        raise UsageError(f"a cell gets 1 to {MAX_CELL_SECONDS:,} seconds, and a model more than 0")
    folder, workspace, started = Path(output_dir), Workspace(ledger, key), environment.now()
    recording = workspace.exists or bool(location.named(ledger))
    if release_dir and folder.resolve().is_relative_to(Path(release_dir).resolve()):
        raise UsageError("--output-dir lies in the release, which would then fail its manifest")
    if recording and not dry_run:
        workspace.require_writable()
    with pqid.open_release(release_dir, manifest, ledger) as release:
        chosen = _choose(release, responses)
        journal = Journal(folder, _plan(release, chosen.panels, cell_seconds))
        resumed = len(journal.descriptions)
        private = (workspace.folder, Path(release_dir or "."), folder, Path(key or "."))
        name = sandbox if scheduler else sandboxes.choose(sandbox)
        confinement = Confinement(sandbox=name, private=tuple(p.absolute() for p in private))
        if dry_run:
            return _dry_run(release, chosen, confinement, build_image)
        if build_image and name in container.ENGINES:
            container.build(name, confinement.image, evaluator.DOCKERFILE)
        elif build_image:
            note("No image is built, since no container engine is in use here: see --sandbox.")
        with Executor(jobs, scheduler) as executor:
            means = Means(
                executor=executor,
                seconds=cell_seconds,
                confinement=confinement,
                journal=journal,
                deadline=time.monotonic() + timeout_seconds * len(chosen.panels),
            )
            replayed = replay_cells(release.version, release, chosen.panels, means)
        found, checks = replays.against_frozen(release, replayed.cells, archived=not chosen.name)
        versions = replace(
            release.versions(chosen.run_type), container=replayed.environment.get("image")
        )
        result = Replay(
            evaluation=evaluate.of_cells(replayed.cells, release, versions),
            cells=replayed.cells,
            checks=[replayed.references, *checks],
            differences=found,
            environment=replayed.environment,
            programs=len(journal.descriptions),
            resumed=resumed,
            output_dir=folder,
            record=None,
        )
        write_files(result, release, chosen.panels, replayed.endings, chosen.name)
        if not recording or replayed.references.status is not Status.OK:
            return result
        facts = {f"evaluator_{name}": value for name, value in replayed.environment.items()}
        record = benchmarks.record_replay(
            workspace,
            release,
            replayed.cells,
            environment=facts | {"cell_seconds": cell_seconds},
            responses=chosen.supplied,
            started=started,
        )
    return replace(result, record=record.digest)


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
    return _Chosen({_model_of(data, path): answers}, data, path.name)


def _model_of(data: bytes, path: Path) -> str:
    named = {line.get("model") for line in lines.load(data, "programs-response", str(path))}
    models = sorted(filter(None, named))
    if len(models) > 1:
        raise LedgerError(f"{path} holds answers of {models[0]} and {models[1]}: replay each apart")
    return models[0] if models else path.stem.removesuffix("_responses")


def _plan(release: Release, panels: Panels, seconds: int) -> str:
    parts = [release.files[release.place(part)] for part in ("prompts", "test")]
    answers = {model: {p: r.text for p, r in own.items()} for model, own in panels.items()}
    return documents.sha256(documents.dump([parts, answers, seconds]))


def _dry_run(release: Release, chosen: _Chosen, confinement: Confinement, build: bool) -> DryRun:
    cells = sum(map(len, chosen.panels.values()))
    number = len(programs_of(release, chosen.panels))
    name = sandboxes.choose(confinement.sandbox)
    build_command = None
    if build and name in container.ENGINES:
        build_command = container.build_command(name, confinement.image, evaluator.DOCKERFILE)
    facts = {
        "executed": False,
        "models": len(chosen.panels),
        "cells": cells,
        "programs": number,
        "sandbox": name,
        "run_command": evaluator.command(name, confinement, *evaluator.SERVER),
        "build_command": build_command,
    }
    line = (
        f"Would run {count(number, 'distinct program')} in {name}, for {count(cells, 'cell')} of "
        f"{count(len(chosen.panels), 'model')}. Nothing was run or written."
    )
    return DryRun([line], facts, release.versions(chosen.run_type))
