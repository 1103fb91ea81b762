"""The counts and rates of judged samples, with their intervals.

With n counted samples of a task, of which c pass, the chance that at least one of k passes is
1 − C(n − c, k) / C(n, k). Its mean over the tasks is the unbiased pass@k (Chen et al. 2021,
"Evaluating Large Language Models Trained on Code"). It exists only for k ≤ every task's n.
"""

import math
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from ledger.checks import Check, Status
from ledger.formats.programs.cells import VERDICTS
from ledger.formats.programs.tasks import judged
from ledger.formats.programs.tasks.judged import Judged
from ledger.output.text import count

USUAL_K = (1, 2, 3, 5, 10, 20, 25, 50, 100)
LEVEL = 0.95

_Z = 1.959963984540054
_MOST_NAMED = 5
_OUTCOMES = ("passed", "failed", "timeout", "empty", "outage", "undecided", "set_apart")


@dataclass(frozen=True)
class Tally:
    samples: int
    passed: int

    def pass_at(self, k: int) -> float:
        """Return 1 − C(n − c, k) / C(n, k), with whole numbers until the last division."""
        whole = math.comb(self.samples, k)
        return (whole - math.comb(self.samples - self.passed, k)) / whole


def tallies(verdicts: Judged) -> dict[str, Tally]:
    """Count the samples that passed or failed, for each task that has any."""
    counted = Counter(sample.task_id for sample in verdicts.samples if sample.passed is not None)
    passed = Counter(sample.task_id for sample in verdicts.samples if sample.passed)
    return {task_id: Tally(number, passed[task_id]) for task_id, number in counted.items()}


def possible_k(found: Sequence[Tally]) -> list[int]:
    """List the usual values of k that every task has samples for, and the largest such k."""
    least = min((tally.samples for tally in found), default=0)
    return sorted({k for k in (*USUAL_K, least) if 0 < k <= least})


def pass_at(found: Sequence[Tally], k: int) -> float:
    return math.fsum(tally.pass_at(k) for tally in found) / len(found)


def wilson(rate: float, tasks: int) -> list[float]:
    """Return Wilson's 95% interval on a mean over tasks.

    A task's value lies in [0, 1], so its variance is at most p(1 − p), which the interval assumes.
    """
    spread = _Z * math.sqrt(rate * (1 - rate) / tasks + (_Z / (2 * tasks)) ** 2)
    ends = ((rate + _Z**2 / (2 * tasks) + s) / (1 + _Z**2 / tasks) for s in (-spread, spread))
    return [min(max(end, 0.0), 1.0) for end in ends]


def summary(verdicts: Judged) -> Mapping[str, object]:
    """Give the totals of one model's samples, under the keys of the JSON reports."""
    found = list(tallies(verdicts).values())
    outcomes = Counter(sample.outcome for sample in verdicts.samples)
    statuses = Counter(task.status for task in verdicts.tasks)
    rates = {str(k): pass_at(found, k) for k in possible_k(found)}
    totals = {
        "benchmark": verdicts.benchmark,
        "model": verdicts.model,
        "rules": verdicts.rules,
        "tasks": len(verdicts.tasks),
        "counted_tasks": len(found),
        "unanswered_tasks": statuses["unanswered"],
        **{f"{s}_tasks": statuses[s] for s in (judged.BROKEN, judged.FLAKY, judged.VACUOUS)},
        "samples": len(verdicts.samples),
        "counted_samples": sum(tally.samples for tally in found),
        **{f"{outcome}_count": outcomes[outcome] for outcome in _OUTCOMES},
        "pass_at_k": rates,
        "pass_at_k_intervals": {k: wilson(rate, len(found)) for k, rate in rates.items()},
        "tasks_set_apart": [vars(task) for task in set_apart(verdicts)],
    }
    for name in () if verdicts.has_tests else (*VERDICTS, "equivalent", "only_measurements_differ"):
        totals[f"{name}_count"] = sum(bool(getattr(sample, name)) for sample in verdicts.samples)
    return totals


def set_apart(verdicts: Judged) -> list[judged.TaskStatus]:
    return [t for t in verdicts.tasks if t.status in (judged.BROKEN, judged.FLAKY, judged.VACUOUS)]


def warnings(subject: str, verdicts: Judged) -> Iterator[Check]:
    """Name all that the rates leave out. If that is everything, there is no rate to pass."""
    meanings = {
        judged.BROKEN: "set apart, since the benchmark's own answer fails here",
        judged.FLAKY: "set apart, since the benchmark's own answer passes only sometimes",
        judged.VACUOUS: "set apart, since the test passes an answer that does nothing",
        "unanswered": "left out, for want of an answer",
    }
    for status, meaning in meanings.items():
        if names := [task.task_id for task in verdicts.tasks if task.status == status]:
            more = f" and {len(names) - _MOST_NAMED:,} more" if len(names) > _MOST_NAMED else ""
            detail = (
                f"{count(len(names), 'task')} {meaning}: {', '.join(names[:_MOST_NAMED])}{more}"
            )
            yield Check(subject, f"{status}_tasks", Status.WARNING, detail)
    if undecided := sum(sample.outcome == "undecided" for sample in verdicts.samples):
        detail = f"equivalence is undecided for {count(undecided, 'answer')}, left out of the rates"
        yield Check(subject, "undecided", Status.WARNING, detail)
    if not tallies(verdicts):
        yield Check(subject, "pass_at_k", Status.SKIPPED, "no answer could be judged here")


def query(samples: str, k: int) -> str:
    """Write pass@k in SQL, for a frozen number. A sum in a fixed order has fixed digits."""
    missed = f"list_product(list_transform(range({k}), lambda i: greatest(n - c - i, 0) / (n - i)))"
    return (
        f"select round(avg(1 - {missed} order by task_id), 12) from ("
        "select task_id, count(*) as n, count(*) filter (passed) as c "
        f"from {samples} where counted group by task_id)"
    )
