"""Presents the verdicts on a file of tasks: as text, as JSON and as the files of a replay."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from ledger.checks import Check, Status, exit_code
from ledger.disk import documents, files
from ledger.errors import LedgerError
from ledger.formats.programs import lines
from ledger.formats.programs.cells import VERDICTS
from ledger.formats.programs.tasks import judged
from ledger.formats.programs.tasks.judged import Judged
from ledger.output.text import count
from ledger.results import Result, Row, Section
from ledger.versions import Versions
from verifier.programs.tasks import rates

SAMPLES = "evaluations.jsonl"
REPORT = "replay-report.json"

_MOST_SHOWN = 20
_MARKS = (b'"benchmark_sha256"', b'"benchmark":"tasks-')


@dataclass(frozen=True)
class TaskEvaluation(Result):
    """The totals and pass@k of one model's answers."""

    verdicts: Judged

    @property
    def summary(self) -> Row:
        return rates.summary(self.verdicts)

    def versions(self) -> Versions:
        return self.verdicts.versions()

    def data(self) -> dict[str, Any]:
        return dict(self.summary)

    def rows(self) -> Sequence[Row]:
        return list(self.verdicts.sample_rows())

    def sections(self) -> Sequence[Section]:
        found = self.summary
        lead = (
            f"{found['model']} on {found['benchmark']}, by the {found['rules']} rules: "
            f"{found['passed_count']:,} of {count(found['counted_samples'], 'answer')} "
            f"{'passed' if self.verdicts.has_tests else 'are equivalent to the reference'}, "
            f"on {found['counted_tasks']:,} of {count(found['tasks'], 'task')}."
        )
        rows = [
            {"metric": f"pass@{k}", "rate": f"{rate:.2%}"}
            | {"95% interval": "{:.2%} to {:.2%}".format(*found["pass_at_k_intervals"][k])}
            for k, rate in found["pass_at_k"].items()
        ]
        names = ["passed", "failed", "timeout", "empty", "outage", "set_apart"]
        names += [] if self.verdicts.has_tests else ["undecided", *VERDICTS, "equivalent"]
        counts = [{"answers": n.replace("_", " "), "count": found[f"{n}_count"]} for n in names]
        apart = [t | {"detail": t["detail"][:100]} for t in found["tasks_set_apart"]]
        more = [f"Only the first {_MOST_SHOWN} are shown; JSON has them all."]
        shown = Section("Tasks set apart", more[: len(apart) > _MOST_SHOWN], apart[:_MOST_SHOWN])
        return [Section(lines=[lead], rows=rows), Section(rows=counts), *([shown] if apart else [])]


@dataclass(frozen=True, kw_only=True)
class TaskReplay(TaskEvaluation):
    """The result of `replay` on a file of tasks."""

    checks: Sequence[Check]
    environment: Mapping[str, str]
    programs: int
    resumed: int
    output_dir: Path
    record: str | None = None

    @property
    def exit_code(self) -> int:
        return exit_code(self.checks)

    def asides(self, form: str) -> Sequence[str]:
        return [f"warning: {c.detail}" for c in self.checks if c.status is Status.WARNING]

    def data(self) -> dict[str, Any]:
        return super().data() | {
            "executed": True,
            "valid": self.exit_code == 0,
            "models": 1,
            "cells": len(self.verdicts.samples),
            "checks": [asdict(check) for check in self.checks],
            "differences": None,
            "environment": dict(self.environment),
            "programs": self.programs,
            "resumed": self.resumed,
            "output_dir": str(self.output_dir),
            "evaluations": str(self.output_dir / SAMPLES),
            "record": self.record,
        }

    def sections(self) -> Sequence[Section]:
        earlier = f", {self.resumed:,} of them in an earlier run" if self.resumed else ""
        shown = sorted(item for item in self.environment.items() if item[0] != "packages")
        used = ", ".join(f"{name} {value}" for name, value in shown)
        closing = [
            f"Ran {count(self.programs, 'distinct program')}{earlier}: {used}.",
            *(f"{check.status}: {check.detail}" for check in self.checks),
            f"The files are in {self.output_dir}.",
            *([f"Recorded as {self.record}."] if self.record else []),
        ]
        return [*super().sections(), Section("Replay", closing)]

    def write_files(self) -> None:
        messages = ({"message": sample.message} for sample in self.verdicts.samples)
        rows = ({**row, **more} for row, more in zip(self.rows(), messages, strict=True))
        stated = ({k: v for k, v in row.items() if v is not None or k == "passed"} for row in rows)
        files.write(self.output_dir / SAMPLES, lines.dump(stated))
        files.write(self.output_dir / judged.NAME, self.verdicts.dump())
        files.write(self.output_dir / REPORT, f"{self.to_json()}\n".encode())


def read_verdicts(path: Path) -> Judged | None:
    """Read what a replay of tasks wrote, given its folder or a file in it, or else give None."""
    if path.is_dir():
        path = path / judged.NAME
    if not path.is_file():
        return None
    with path.open("rb") as file:
        start = file.read(2**10)
    if _MARKS[0] in start:
        return Judged.parse(documents.read_bytes(path), str(path))
    if _MARKS[1] not in start:
        return None
    if not (whole := path.with_name(judged.NAME)).is_file():
        raise LedgerError(f"{path} needs the {judged.NAME} that its replay wrote beside it")
    verdicts = Judged.parse(documents.read_bytes(whole), str(whole))
    listed = lines.load(documents.read_bytes(path), "tasks-line", str(path))
    if [(row.get("task_id"), row.get("passed")) for row in listed] != [
        (sample.task_id, sample.passed) for sample in verdicts.samples
    ]:
        raise LedgerError(f"{path} and the {judged.NAME} beside it are not of one replay")
    return verdicts
