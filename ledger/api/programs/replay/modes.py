"""Gives the verifier the means to run a benchmark's programs, for the levels that replay."""

from ledger.api.programs.replay.cells import Means, replay_cells
from ledger.formats.programs.program import CELL_SECONDS
from ledger.formats.programs.release import Release
from ledger.runtime.executor import Executor
from verifier.programs.scoring import Panels, Replayed


def run(subject: str, release: Release, panels: Panels, executor: Executor, rules: str) -> Replayed:
    with Means(executor=executor, seconds=CELL_SECONDS) as means:
        return replay_cells(subject, release, panels, means, rules)
