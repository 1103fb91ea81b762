"""`ledger status`: which steps are out of date and why, down to the numbers that would move."""

import shlex
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any, Literal

from ledger.api.command.study import Study, gather
from ledger.api.command.tasks import Task
from ledger.api.registry import kinds
from ledger.api.workspace import Workspace
from ledger.errors import LedgerError, UsageError
from ledger.formats.command import commands
from ledger.output.text import count
from ledger.release import location, suites
from ledger.release.location import PathLike
from ledger.results import Result, Row, Section
from verifier.engine import staleness
from verifier.engine.staleness import LastFreeze

_MOST_REASONS = 3


@dataclass(frozen=True)
class StepState:
    name: str
    state: Literal["fresh", "stale", "waiting"]
    """A step is waiting if nothing of its own has changed, but a step before it is stale."""
    reasons: Sequence[str]
    record: int | None
    argv: Sequence[str]
    outputs: Sequence[str]


@dataclass(frozen=True)
class NumberState:
    """A number or a figure."""

    name: str
    state: Literal["fresh", "stale", "moved"]
    """It has moved if all its steps are up to date, and it differs from the last freeze."""
    reason: str = ""
    frozen: Any = None
    now: Any = None


@dataclass(frozen=True)
class Progress:
    """What a run did with one step."""

    name: str
    outcome: Literal["ran", "fresh", "failed", "blocked", "would run"]
    detail: str = ""
    record: int | None = None


@dataclass(frozen=True)
class StudyStatus(Result):
    """The state of each step, number and figure.

    The exit code is 1 if one of them is stale. After a run, only the steps count.
    """

    steps: Sequence[StepState]
    numbers: Sequence[NumberState]
    progress: Sequence[Progress] = ()
    """If steps were to be run first, this says what became of each."""
    warnings: Sequence[str] = ()
    dry_run: bool = False
    suite: str = ""
    """This is the suite file that the user named, if any."""
    has_runs: bool = False
    """The suite also has [[run]]s, which a status does not cover."""

    @property
    def up_to_date(self) -> bool:
        fresh = all(step.state == "fresh" for step in self.steps)
        return fresh and all(number.state != "stale" for number in self.numbers)

    @property
    def exit_code(self) -> int:
        have_run = bool(self.progress) and all(step.state == "fresh" for step in self.steps)
        return 0 if self.up_to_date or self.dry_run or have_run else 1

    def asides(self, form: str) -> Sequence[str]:
        return [f"warning: {warning}" for warning in self.warnings]

    def data(self) -> dict[str, Any]:
        return {
            "up_to_date": self.up_to_date,
            "steps": list(map(asdict, self.steps)),
            "numbers": list(map(asdict, self.numbers)),
            "progress": list(map(asdict, self.progress)),
            "warnings": list(self.warnings),
        }

    def rows(self) -> Sequence[Row]:
        steps = [("step", s.name, s.state, "; ".join(s.reasons)) for s in self.steps]
        numbers = [("number", n.name, n.state, n.reason) for n in self.numbers]
        return [
            dict(zip(("what", "name", "state", "why"), r, strict=True)) for r in steps + numbers
        ]

    def sections(self) -> Sequence[Section]:
        done = [
            f"{step.outcome.capitalize()} {step.name}: {step.detail}."
            for step in self.progress
            if step.outcome != "fresh"
        ]
        done += [f"Warning: {warning}." for warning in self.warnings]
        told = {step.name for step in self.progress if step.outcome not in ("ran", "fresh")}
        steps = [
            {"step": step.name, "state": step.state, "why": in_short(step.reasons)}
            for step in self.steps
            if step.state != "fresh" and step.name not in told
        ]
        numbers = [
            {"number or figure": number.name, "state": number.state, "why": number.reason}
            for number in self.numbers
            if number.state != "fresh"
        ]
        parts = [Section(lines=done), Section(rows=steps), Section(rows=numbers)]
        return [*parts, Section(lines=self._summary())]

    def _summary(self) -> list[str]:
        states = [step.state for step in self.steps]
        total, stale = count(len(states), "step"), states.count("stale")
        if self.up_to_date:
            lines = [f"Everything is up to date ({total})."]
        elif not stale:
            lines = [f"No step is stale ({total}), but a file is not recorded as it now is."]
        else:
            which = f"{stale:,} of the {total}"
            if stale == len(states):
                which = {1: "The only step", 2: "Both steps"}.get(stale, f"All {total}")
            waiting = states.count("waiting")
            more = f", and {waiting:,} more may follow" if waiting else ""
            lines = [f"{which} {'is' if stale == 1 else 'are'} stale{more}."]
            if not any(step.outcome in ("failed", "would run") for step in self.progress):
                rerun = shlex.join(filter(None, ["ledger", "status", "--rerun", self.suite]))
                lines[0] += f" To run {'it' if stale + waiting == 1 else 'them'}: {rerun}"
        if self.has_runs and not self.progress:
            lines.append("The suite's [[run]]s are not covered here: ledger run makes those.")
        if any(number.state == "moved" for number in self.numbers):
            lines.append("Freeze again to publish what has moved.")
        return lines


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


def in_short(reasons: Sequence[str]) -> str:
    more = len(reasons) - _MOST_REASONS
    return "; ".join(reasons[:_MOST_REASONS]) + (f"; and {more:,} more" if more > 0 else "")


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
    if not latest:
        is_known = found is None or project.timeline.lineage.made_by(found)
        return "" if is_known else f"{path} is not recorded"
    if found and found != latest.digest:
        return f"{path} has changed since record {latest.record.index}"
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
