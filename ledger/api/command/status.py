"""`ledger status`: which steps are out of date and why, down to the numbers that would move."""

import os
import shlex
import tempfile
from collections.abc import Iterator, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Literal

from ledger.api.command.states import NumberState, Progress, StepState, StudyStatus, in_short
from ledger.api.command.study import Study, gather
from ledger.api.command.tasks import Task
from ledger.api.registry import kinds
from ledger.api.workspace import Workspace
from ledger.errors import LedgerError, UsageError
from ledger.formats.command import commands
from ledger.release import location, suites
from ledger.release.location import PathLike
from verifier.engine import staleness
from verifier.engine.staleness import LastFreeze


def status(
    suite: PathLike | None = None,
    *,
    rerun: bool = False,
    jobs: int | None = None,
    ledger: PathLike | None = None,
    key: PathLike | None = None,
) -> StudyStatus:
    """Compare the recorded commands with the working folder, and a suite's steps with both.

    With `rerun`, first run and record the stale ones, unconfined, at most `jobs` at a time.
    """
    workspace = Workspace(ledger, key)
    plan = suites.load(Path(suite)) if suite else None
    if not (plan and plan.steps):
        location.require_format(workspace.folder)
    return _after(workspace, plan, jobs) if rerun else _now(workspace, plan)


def run_steps(
    suite: PathLike,
    *,
    jobs: int | None = None,
    dry_run: bool = False,
    ledger: PathLike | None = None,
    key: PathLike | None = None,
) -> StudyStatus:
    """Run and record the stale [[step]]s of a suite, in order, at most `jobs` at a time.

    A step whose outputs come out the same does not make the steps after it run.
    """
    workspace, plan = Workspace(ledger, key), suites.load(Path(suite))
    if not plan.steps:
        raise UsageError(f"{plan.path} has no [[step]]")
    if not dry_run:
        return _after(workspace, plan, jobs, only_listed=True)
    study = gather(workspace, plan, outlined=True)
    found = _assess(study, workspace)
    listed = {task.name for task in study.graph if task.listed}
    due = [step for step in found.steps if step.state == "stale" and step.name in listed]
    planned = [Progress(step.name, "would run", in_short(step.reasons)) for step in due]
    return replace(found, progress=planned, dry_run=True)


def _now(workspace: Workspace, plan: suites.Suite | None) -> StudyStatus:
    return _assess(gather(workspace, plan, outlined=True), workspace)


def _after(
    workspace: Workspace, plan: suites.Suite | None, jobs: int | None, *, only_listed: bool = False
) -> StudyStatus:
    """Run what is stale, and then give the state."""
    before = _now(workspace, plan)
    if all(step.state == "fresh" for step in before.steps):
        fresh = [Progress(s.name, "fresh", record=s.record) for s in before.steps]
        return replace(before, progress=fresh)
    from ledger.api.command.scheduling import Scheduler

    study = gather(workspace, plan)
    due = [task for task in study.graph if task.listed or not only_listed]
    scheduler = Scheduler(workspace, study, due)
    progress = [Progress(task.name, *end) for task, end in scheduler.run(jobs).items()]
    after = _now(workspace, plan)
    return replace(after, progress=progress, warnings=[*scheduler.warnings, *after.warnings])


def _assess(study: Study, workspace: Workspace) -> StudyStatus:
    states: dict[Task, StepState] = {}
    for task, needs in study.graph.items():
        reasons = [change.text for change in study.project.changes(task)]
        state: Literal["fresh", "stale", "waiting"] = "stale" if reasons else "fresh"
        if not reasons and (due := [need for need in needs if states[need].state != "fresh"]):
            state, reasons = "waiting", [f"it comes after {need.name}" for need in due]
        index = task.record.index if task.record else None
        states[task] = StepState(task.name, state, reasons, index, task.stated.argv, task.outputs)
    numbers = _numbers(study, states, workspace)
    study.project.disk.save()
    named = str(study.suite.path) if study.suite and study.was_named else ""
    has_runs = bool(study.suite and study.suite.runs)
    warnings = list(_unfollowed(study))
    return StudyStatus([*states.values()], numbers, (), warnings, suite=named, has_runs=has_runs)


def _unfollowed(study: Study) -> Iterator[str]:
    """Name the quoted files that a command wrote under another path, as far as the log shows.

    That is a copy, or an output that version 0.1.0 recorded in a subfolder.
    """
    project = study.project
    for path in sorted({path for paths in study.quoted.values() for path in paths}):
        if path in project.timeline.latest or not (found := project.disk.of(project.top / path)):
            continue
        if any(record.step == commands.STEP for record in project.timeline.lineage.made_by(found)):
            yield (
                f"{path} is recorded only as {project.timeline.path_with(found)}, so a change in "
                "what it rests on may go unnoticed. Record the step that writes it"
            )


def _numbers(
    study: Study, states: Mapping[Task, StepState], workspace: Workspace
) -> list[NumberState]:
    if not study.quoted:
        return []
    last = staleness.last_freeze(study.project.timeline.lineage, workspace.read)
    values = last.frozen.values if last else {}
    paths = {path for paths in study.quoted.values() for path in paths}
    faults = {path: _fault(path, study, states) for path in paths}
    found = {}
    for name, own in study.quoted.items():
        reason = next(filter(None, map(faults.get, own)), "")
        found[name] = NumberState(name, "stale" if reason else "fresh", reason, values.get(name))
    if last:
        fresh = {name for name, number in found.items() if number.state == "fresh"}
        found |= {number.name: number for number in _moved(fresh, last, study, workspace)}
    return list(found.values())


def _fault(path: str, study: Study, states: Mapping[Task, StepState]) -> str:
    """Say why what is read from a path is stale, or give "" if it is not."""
    for task in study.writers.of(path):
        if states[task].state != "fresh":
            return f"the step that writes {path} is {states[task].state}"
    project = study.project
    found, latest = project.disk.of(project.top / path), project.timeline.latest.get(path)
    # To add a step's output would cut its lineage.
    adding = shlex.join(["ledger", "add", os.path.relpath(project.top / path)])
    remedy = "" if path in project.timeline.writers else f": run {adding}"
    if not latest:
        is_known = found is None or project.timeline.lineage.made_by(found)
        return "" if is_known else f"{path} is not recorded{remedy}"
    if found and found != latest.digest:
        return f"{path} has changed since record {latest.record.index}{remedy}"
    if not study.writers.of(path) and latest.digest:  # No current step answers for it.
        stale = project.timeline.stale_under(path, latest.digest)
        return f"it rests on {stale[0]}" if stale else ""
    return ""


def _moved(
    fresh: set[str], last: LastFreeze, study: Study, workspace: Workspace
) -> Iterator[NumberState]:
    """Compute again those frozen numbers whose files have been recorded anew."""
    timeline = study.project.timeline

    def latest(digest: str) -> str:
        version = timeline.latest.get(timeline.path_with(digest))
        return (version.digest if version else None) or digest

    for figure in last.snapshot.figures:
        if figure.name in fresh and (now := latest(figure.sha256)) != figure.sha256:
            reason = "it has been recorded anew since the last freeze"
            yield NumberState(figure.name, "moved", reason, figure.sha256, now)
    newer = {digest: latest(digest) for digest in {table.sha256 for table in last.frozen.tables}}
    touched = {q.name for q in last.quoted if any(newer.get(d, d) != d for d in q.digests)} & fresh
    if not (wanted := [number for number in last.frozen.numbers if number.name in touched]):
        return
    from ledger.release import numbers

    tables = [replace(table, sha256=newer[table.sha256]) for table in last.frozen.tables]
    selected = frozenset(last.snapshot.records)
    history = list(workspace.log.records())
    evidence = numbers.Evidence(
        history, selected, kinds(), workspace.log.objects, last.snapshot.tables
    )
    with tempfile.TemporaryDirectory(prefix="ledger-") as scratch:
        outcomes = numbers.compute(wanted, tables, evidence, Path(scratch))
    for name, outcome in outcomes.items():
        frozen = last.frozen.values[name]
        if isinstance(outcome, LedgerError):
            yield NumberState(name, "moved", f"its frozen query now fails: {outcome}", frozen)
        elif not numbers.agree(frozen, outcome.value, 0):
            reason = f"it was frozen as {frozen}, and is now {outcome.value}"
            reason = "its cells have changed" if isinstance(frozen, dict) else reason
            yield NumberState(name, "moved", reason, frozen, outcome.value)
