"""`ledger replay` runs models' programs in a sandbox, and judges them."""

from ledger.api.programs.options import takes
from ledger.api.programs.replay import release, tasks
from ledger.api.programs.replay.options import ReplayOptions
from ledger.api.programs.replay.report import Replay
from ledger.api.programs.report import BenchmarkOutcome
from ledger.api.programs.tasks import files
from ledger.api.programs.tasks.report import TaskReplay
from verifier.programs.checkout import require_acknowledgement


@takes(ReplayOptions)
def replay(options: ReplayOptions) -> Replay | TaskReplay | BenchmarkOutcome:
    """Replay one file of responses, or all the archived ones; resume what `output_dir` holds.

    The benchmark is a release, or the file of tasks `benchmark`. Where there is a ledger, the
    verdicts are recorded in it.
    """
    require_acknowledgement(options.acknowledge_code_execution or options.dry_run, "a replay")
    if opened := files.find(options.benchmark, options.release_dir, options.ledger):
        return tasks.replay(opened, options)
    return release.replay(options)
