"""The replay modes of `verify`, for a benchmark of programs."""

from collections.abc import Mapping, Sequence

from ledger.api.programs.replay.cells import Means, replay_cells
from ledger.checks import Check, Status, from_error
from ledger.errors import UnavailableError, UsageError
from ledger.formats.programs import program
from ledger.formats.programs.cells import Cell
from ledger.formats.programs.prompts import Response
from ledger.formats.programs.release import Release
from ledger.kinds import Options
from verifier.programs import differences


def check(
    subject: str,
    release: Release,
    recorded: Sequence[Cell],
    options: Options,
    responses: Mapping[str, Response] | None = None,
) -> tuple[list[Check], Sequence[Cell]]:
    """Replay the recorded cells, from `responses` (one model's) or else the release's own.

    Gives the checks, and the replayed cells: none if nothing could run.
    """
    mode = options.mode or "strict"
    require_acknowledgement(options.acknowledge_code_execution, f"--mode {mode}")
    if not recorded:
        return [Check(subject, mode, Status.FAILED, "there are no cells to replay")], []
    try:
        models = dict.fromkeys(cell.model for cell in recorded)
        wanted = {(cell.model, cell.prompt_id) for cell in recorded}
        answers = {m: release.responses(m) if responses is None else responses for m in models}
        panels = {m: {p: r for p, r in answers[m].items() if (m, p) in wanted} for m in models}
        means = Means(executor=options.executor, seconds=program.CELL_SECONDS)
        replayed = replay_cells(subject, release, panels, means)
    except UnavailableError as error:
        return [from_error(subject, mode, error)], []
    if mode == "strict":
        checks = differences.strict(subject, recorded, replayed.cells)
    else:
        checks = differences.certification(subject, recorded, replayed.cells, release.exceptions)
    detail = ", ".join(f"{name} {value}" for name, value in sorted(replayed.environment.items()))
    used = Check(subject, "evaluator", Status.OK, detail)
    return [used, replayed.references, *checks], replayed.cells


def require_acknowledgement(given: bool, what: str) -> None:
    if not given:
        raise UsageError(
            f"{what} runs programs that language models wrote, in a sandbox: "
            "allow that with --acknowledge-code-execution"
        )
