"""Replays answers: the producer runs them in the sandbox, and the verifier judges the result."""

import math
import time
from collections.abc import Sequence
from dataclasses import dataclass, field

from ledger.api.programs.replay.journal import Journal
from ledger.disk import documents
from ledger.errors import LedgerError
from ledger.formats.programs.program import Program
from ledger.formats.programs.release import Release
from ledger.runtime.executor import Executor
from producers.programs import evaluator
from producers.programs.evaluator import Confinement, Task
from verifier.programs import scoring
from verifier.programs.scoring import Panels, Replayed

_TASK_SIZE = 48


@dataclass(frozen=True)
class Means:
    """Where and for how long programs run. `deadline` is a time on the monotonic clock."""

    executor: Executor
    seconds: int
    confinement: Confinement = field(default_factory=Confinement)
    journal: Journal = field(default_factory=Journal)
    deadline: float = math.inf


def replay_cells(subject: str, release: Release, panels: Panels, means: Means) -> Replayed:
    """Run the programs that the journal does not hold yet, and judge every answer."""
    scoring.require_known_rules(release)
    programs, journal = scoring.programs_of(release, panels), means.journal
    _run([program for program in programs if _key(program) not in journal.descriptions], means)
    descriptions = {program: journal.descriptions[_key(program)].encode() for program in programs}
    return scoring.score(subject, release, panels, descriptions, journal.environment)


def _run(pending: Sequence[Program], means: Means) -> None:
    groups = [[p for p in pending if p.draws == draws] for draws in (True, False)]
    parts = [each[n : n + _TASK_SIZE] for each in groups for n in range(0, len(each), _TASK_SIZE)]
    # Even with nothing left to run, the journal must come from this very environment.
    tasks = [Task(part, means.seconds, means.confinement) for part in parts or [[]]]
    try:
        done = means.executor.completed(evaluator.describe, tasks, "Replaying")
        for finished, (position, described) in enumerate(done, 1):
            texts = [data.decode(errors="replace") for data in described.descriptions]
            keys = map(_key, tasks[position].programs)
            means.journal.add(described.environment, dict(zip(keys, texts, strict=True)))
            if finished < len(tasks) and time.monotonic() > means.deadline:
                raise LedgerError("the replay ran past --timeout-seconds: run it again to resume")
    finally:
        evaluator.release_sandboxes()


def _key(program: Program) -> str:
    return documents.sha256(program.request)
