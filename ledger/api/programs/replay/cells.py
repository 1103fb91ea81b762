"""Replays answers: the producer runs them in the sandbox, and the verifier judges the result."""

import math
import time
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Self

from ledger.api.programs.replay.journal import Journal
from ledger.errors import LedgerError
from ledger.formats.programs.program import PUBLISHED, Runnable
from ledger.formats.programs.release import Release
from ledger.runtime.executor import Executor
from producers.programs import evaluator
from producers.programs.evaluator import Confinement, Task
from verifier.programs import scoring
from verifier.programs.scoring import Panels, Replayed

_TASK_SIZE = 48


@dataclass(frozen=True)
class Means:
    """Where and for how long programs run. `deadline` is a time on the monotonic clock.

    The sandboxes that this thread starts are kept until its `with` block ends.
    """

    executor: Executor
    seconds: int
    confinement: Confinement = field(default_factory=Confinement)
    journal: Journal = field(default_factory=Journal)
    deadline: float = math.inf

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        evaluator.release_sandboxes()


def replay_cells(
    subject: str, release: Release, panels: Panels, means: Means, rules: str = PUBLISHED
) -> Replayed:
    """Run the programs that the journal does not hold yet, and judge every answer."""
    scoring.require_known_rules(release)
    run(scoring.programs_of(release, panels, rules), means)
    journal = means.journal
    return scoring.score(subject, release, panels, journal.descriptions, journal.environment, rules)


def run(
    programs: Iterable[Runnable],
    means: Means,
    server: tuple[str, ...] = (),
    size: int | None = None,
) -> None:
    """Add to the journal what it lacks of these programs, `size` of them to a worker's task.

    `server` gives the arguments of the evaluator that is started if nothing is left to run.
    """
    groups, size = defaultdict[tuple[str, ...], list[Runnable]](list), size or _TASK_SIZE
    for program in dict.fromkeys(programs):
        if program.key not in means.journal.descriptions:
            groups[program.server].append(program)
    ordered = [groups[arguments] for arguments in sorted(groups, reverse=True)]
    parts = [each[n : n + size] for each in ordered for n in range(0, len(each), size)]
    # Even with nothing left to run, the journal must come from this very environment.
    parts = parts or ([] if means.journal.confirmed else [[]])
    tasks = [Task(part, means.seconds, means.confinement, server) for part in parts]
    done = means.executor.completed(evaluator.describe, tasks, "Replaying")
    for finished, (position, described) in enumerate(done, 1):
        texts = [data.decode(errors="replace") for data in described.descriptions]
        keys = [program.key for program in tasks[position].programs]
        means.journal.add(described.environment, dict(zip(keys, texts, strict=True)))
        if finished < len(tasks) and time.monotonic() > means.deadline:
            raise LedgerError("the replay ran past --timeout-seconds: run it again to resume")
