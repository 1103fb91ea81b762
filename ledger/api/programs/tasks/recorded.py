"""Recorded replays of files of tasks: their certificates, frozen numbers and report section."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from ledger.api.programs import pqid
from ledger.api.programs.ranking import with_ranks
from ledger.api.programs.tasks.report import TaskEvaluation
from ledger.api.sources import Source
from ledger.formats.programs.cells import VERDICTS
from ledger.formats.programs.tasks import judged
from ledger.formats.programs.tasks.judged import Judged
from ledger.kinds import Number, Read, ReportSection
from ledger.records import Record
from ledger.results import Section
from verifier.programs.tasks import rates

_TEMPLATE = Path(__file__).parents[1] / "templates" / "tasks.html"

Board = list[tuple[Record, Judged]]


def boards(source: Source) -> dict[tuple[str, str], Board]:
    """Group the replays by benchmark and rules, since only those within a group can be ranked."""
    found: dict[tuple[str, str], Board] = {}
    for record in pqid.standing(source, judged.REPLAY):
        verdicts = Judged.stored(record, source.read)
        found.setdefault((verdicts.benchmark, verdicts.rules), []).append((record, verdicts))
    return found


def certificate(record: Record, read: Read) -> Sequence[Section]:
    if record.step != judged.REPLAY:
        return ()
    return TaskEvaluation(Judged.stored(record, read)).sections()


def numbers(records: Sequence[Record], read: Read) -> Iterator[Number]:
    """Yield the default numbers. With several replays, each name ends in its replay's id."""
    replays = [record for record in records if record.step == judged.REPLAY]
    for record in replays:
        verdicts, name = Judged.stored(record, read), next(iter(judged.results(record)))
        suffix = f"_{name.replace('-', '_')}" if len(replays) > 1 else ""
        whose = f"{verdicts.model} on {verdicts.benchmark}, by the {verdicts.rules} rules"
        samples = f"(select * from task_samples where record = {record.index})"
        counts = {
            "passed_count": ("count(*) filter (passed)", "Answers that passed"),
            "counted_samples": ("count(*) filter (counted)", "Answers that passed or failed"),
            "counted_tasks": ("count(distinct task_id) filter (counted)", "Tasks in the rates"),
            "set_apart_count": ("count(*) filter (outcome = 'set_apart')", "Answers set apart"),
        }
        for verdict in () if verdicts.has_tests else (*VERDICTS, "equivalent"):
            label = f"Answers with the verdict {verdict}"
            counts[f"samples_{verdict}_count"] = f"count(*) filter ({verdict})", label
        for key, (value, label) in counts.items():
            yield Number(key + suffix, f"select {value} from {samples}", f"{label}: {whose}")
        for k in rates.possible_k(list(rates.tallies(verdicts).values())):
            yield Number(
                f"pass_at_{k}{suffix}", rates.query(samples, k), f"pass@{k}: {whose}", digits=4
            )


def section(source: Source, standings: Mapping[str, str]) -> ReportSection | None:
    """Give the section of the report, with one table and chart for each benchmark and its rules."""
    files = {
        name: record.notes.get("file", name)
        for record in pqid.standing(source, judged.IMPORT)
        for name in judged.results(record)
    }
    shown = [
        {"benchmark": benchmark, "file": str(files.get(benchmark, benchmark)), "rules": rules}
        | _board(board, standings)
        for (benchmark, rules), board in boards(source).items()
    ]
    if not shown:
        return None
    script = _TEMPLATE.with_suffix(".js")
    return ReportSection("tasks", "Tasks", _TEMPLATE, {"boards": shown}, script)


def _board(board: Board, standings: Mapping[str, str]) -> dict[str, Any]:
    """Rank by pass@1 the replays that have the most complete set of tasks, and did not fail."""
    counted = [frozenset(rates.tallies(verdicts)) for _, verdicts in board]
    widest, names = max(counted, key=len), [verdicts.model for _, verdicts in board]
    rows: list[dict[str, Any]] = []
    for (record, verdicts), tasks in zip(board, counted, strict=True):
        name = next(iter(judged.results(record)))
        label = verdicts.model if names.count(verdicts.model) == 1 else f"{verdicts.model} ({name})"
        standing = standings.get(name, "unchecked")
        ranked = bool(tasks) and tasks == widest and standing not in ("failed", "unsound")
        rows.append(
            {**rates.summary(verdicts), "model": label, "standing": standing, "ranked": ranked}
        )
    apart = {
        task.task_id: vars(task) for _, verdicts in board for task in rates.set_apart(verdicts)
    }
    ranked_rows = with_ranks([r for r in rows if r["ranked"]], lambda row: row["pass_at_k"]["1"])
    return {
        "has_tests": board[0][1].has_tests,
        "tasks": len(board[0][1].tasks),
        "set_apart": list(apart.values()),
        "models": [*ranked_rows, *(row | {"rank": None} for row in rows if not row["ranked"])],
    }
