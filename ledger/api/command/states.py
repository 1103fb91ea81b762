"""What `ledger status` reports of each step, number and figure, and how it is printed."""

import shlex
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import Any, Literal

from ledger.output.text import count
from ledger.results import Result, Row, Section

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


def in_short(reasons: Sequence[str]) -> str:
    more = len(reasons) - _MOST_REASONS
    return "; ".join(reasons[:_MOST_REASONS]) + (f"; and {more:,} more" if more > 0 else "")
