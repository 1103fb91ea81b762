"""`ledger compare` on a file of tasks: one model's pass@k against that of others."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from ledger.api.programs.tasks import recorded
from ledger.api.programs.tasks.report import read_verdicts
from ledger.api.sources import open_source
from ledger.disk.files import existing
from ledger.errors import LedgerError, UsageError
from ledger.formats.programs.tasks.judged import Judged
from ledger.output.text import count
from ledger.release import location
from ledger.release.location import PathLike
from ledger.results import Result, Row, Section
from ledger.versions import Versions
from verifier.programs import bootstrap, comparisons
from verifier.programs.tasks import rates


@dataclass(frozen=True)
class TaskComparison(Result):
    """A candidate beside each other model, on the tasks that count for both."""

    candidate: Judged
    differences: Sequence[Row]
    bootstrap: Row

    def versions(self) -> Versions:
        return self.candidate.versions()

    def data(self) -> dict[str, Any]:
        found = {"candidate": rates.summary(self.candidate), "bootstrap": dict(self.bootstrap)}
        return found | {"differences": [dict(row) for row in self.differences]}

    def rows(self) -> Sequence[Row]:
        return self.differences

    def sections(self) -> Sequence[Section]:
        rows = [
            {"against": row["model"], "tasks": row["tasks"], "metric": f"pass@{row['k']}"}
            | {side: f"{row[side]:.2%}" for side in ("candidate", "baseline")}
            | {"points": f"{100 * row['difference']:+.2f}"}
            | {"95% interval": " to ".join(f"{100 * end:+.2f}" for end in row["interval"])}
            for row in self.differences
        ]
        closing = (
            "Points are the candidate minus the baseline, on the tasks that count for both. The "
            f"intervals are from a paired bootstrap of {self.bootstrap['resamples']:,} draws "
            f"(seed {self.bootstrap['seed']})."
        )
        title = f"{self.candidate.model} on {self.candidate.benchmark}"
        return [Section(title, rows=rows), Section(lines=[closing])]


def baselines_of(
    candidate: Judged,
    named: Sequence[PathLike],
    release_dir: PathLike | None,
    ledger: PathLike | None,
) -> list[Judged]:
    """Read the replays that are named, or else the recorded ones of other models."""
    found = []
    for path in map(existing, named):
        if not (other := read_verdicts(path)):
            raise LedgerError(f"{path} is not what a replay of a file of tasks wrote")
        if other.benchmark != candidate.benchmark:
            raise LedgerError(f"{path} is of {other.benchmark}, not of {candidate.benchmark}")
        comparisons.require_same_rules(other.rules, candidate.rules, path)
        found.append(other)
    if not named and (release_dir or location.is_ledger(location.find(ledger))):
        with open_source(release_dir, ledger) as source:
            board = recorded.boards(source).get((candidate.benchmark, candidate.rules), [])
        found = [other for _, other in board if other != candidate]
    if not found:
        raise UsageError(
            f"no other replay of {candidate.benchmark} by the {candidate.rules} rules is recorded: "
            "name the output folder of one with --baseline"
        )
    return found


def compare(
    candidate: Judged, baselines: Sequence[Judged], allow_partial: bool, seed: int, resamples: int
) -> TaskComparison:
    """Give each difference in pass@k, with the interval of a bootstrap that draws tasks."""
    ours, rows = rates.tallies(candidate), list[Row]()
    for other in baselines:
        theirs = rates.tallies(other)
        shared = sorted(ours.keys() & theirs.keys())
        answered = [{sample.task_id for sample in side.samples} for side in (candidate, other)]
        if not shared or (answered[0] != answered[1] and not allow_partial):
            advice = ": add --allow-partial to compare on just those" if shared else ""
            raise LedgerError(
                f"{candidate.model} and {other.model} have only {count(len(shared), 'task')} in "
                f"common{advice}"
            )
        pair = [[side[name] for name in shared] for side in (ours, theirs)]
        weights = bootstrap.draw(len(shared), resamples=resamples, seed=seed)
        for k in rates.possible_k(pair[0] + pair[1]):
            gaps = [one.pass_at(k) - two.pass_at(k) for one, two in zip(*pair, strict=True)]
            first, second = (rates.pass_at(side, k) for side in pair)
            rows.append(
                {"model": other.model, "tasks": len(shared), "k": k}
                | {"candidate": first, "baseline": second, "difference": first - second}
                | {"interval": bootstrap.interval_of_mean(gaps, weights)}
            )
    settings = {"seed": seed, "resamples": resamples, "level": bootstrap.LEVEL}
    return TaskComparison(candidate, rows, settings)
