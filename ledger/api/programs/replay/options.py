"""The options of `ledger replay`, and what they mean for the place and time that programs get."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import KW_ONLY, dataclass
from pathlib import Path

from ledger.api.programs.replay.cells import Means
from ledger.api.programs.replay.journal import Journal
from ledger.api.workspace import Workspace
from ledger.errors import UsageError
from ledger.formats.programs.program import CELL_SECONDS, RULES
from ledger.output.progress import note
from ledger.release import location
from ledger.release.location import PathLike
from ledger.results import Row
from ledger.runtime.executor import Executor
from producers import sandbox as sandboxes
from producers.programs import evaluator
from producers.programs.evaluator import Confinement
from producers.sandbox import container

MAX_CELL_SECONDS = 3600


@dataclass(frozen=True)
class ReplayOptions:
    release_dir: PathLike | None = None
    _: KW_ONLY
    output_dir: PathLike
    responses: PathLike | None = None
    acknowledge_code_execution: bool = False
    dry_run: bool = False
    cell_seconds: int = CELL_SECONDS
    timeout_seconds: float = 3600
    sandbox: str | None = None
    build_image: bool = False
    manifest: PathLike | None = None
    jobs: int | None = None
    scheduler: str | None = None
    ledger: PathLike | None = None
    key: PathLike | None = None
    benchmark: PathLike | None = None
    rules: str | None = None
    python: PathLike | None = None

    def __post_init__(self) -> None:
        if not (1 <= self.cell_seconds <= MAX_CELL_SECONDS and self.timeout_seconds > 0):
            limit = f"{MAX_CELL_SECONDS:,}"
            raise UsageError(f"a cell gets 1 to {limit} seconds, and a model more than 0")
        if self.rules not in (None, *RULES):
            raise UsageError(f"--rules is {' or '.join(RULES)}, not {self.rules!r}")


def recording(options: ReplayOptions) -> Workspace | None:
    """Return the ledger in which to record the replay, if there is one. It must be writable."""
    workspace = Workspace(options.ledger, options.key)
    if options.dry_run or not (workspace.exists or location.named(options.ledger)):
        return None
    workspace.require_writable()
    return workspace


def confinement(options: ReplayOptions) -> Confinement:
    """Choose the sandbox, and hide from it everything that the command names."""
    named = (options.release_dir, options.output_dir, options.key, options.benchmark)
    private = [location.find(options.ledger), *(Path(path or ".") for path in named)]
    return Confinement(
        sandbox=options.sandbox if options.scheduler else sandboxes.choose(options.sandbox),
        private=tuple(path.absolute() for path in private),
        python=evaluator.interpreter(options.python) if options.python else None,
    )


@contextmanager
def running(
    options: ReplayOptions, place: Confinement, journal: Journal, models: int
) -> Iterator[Means]:
    """Build the image if that is asked for, and start the workers and the clock."""
    if options.build_image and place.sandbox in container.ENGINES:
        container.build(place.sandbox, place.image, evaluator.DOCKERFILE)
    elif options.build_image:
        note("No image is built, since no container engine is in use here: see --sandbox.")
    deadline = time.monotonic() + options.timeout_seconds * models
    with (
        Executor(options.jobs, options.scheduler) as executor,
        Means(executor, options.cell_seconds, place, journal, deadline) as means,
    ):
        yield means


def planned(options: ReplayOptions, place: Confinement, server: tuple[str, ...] = ()) -> Row:
    """Say how programs would be run, for a dry run."""
    name, build_command = sandboxes.choose(place.sandbox), None
    if options.build_image and name in container.ENGINES:
        build_command = container.build_command(name, place.image, evaluator.DOCKERFILE)
    return {
        "executed": False,
        "sandbox": name,
        "run_command": evaluator.command(name, place, *evaluator.SERVER, *server),
        "build_command": build_command,
    }
