"""Checks the cells that a replay produced, without running any program again."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence

from ledger.checks import Check, Status
from ledger.formats.programs import frozen
from ledger.formats.programs.cells import VERDICTS, Cell
from ledger.formats.programs.prompts import Response, parse_responses
from ledger.formats.programs.release import Release
from ledger.formats.programs.steps import RESPONSES
from ledger.output.text import count
from verifier.programs import audit, consistency, differences


def check(
    subject: str, release: Release, cells: Sequence[Cell], responses: bytes | None
) -> list[Check]:
    """Check that each answer has exactly one cell, whose verdicts do not contradict each other."""
    shown = f"{count(len(cells), 'cell')}, one an answer; only --mode runs the programs again"
    checks = audit.apply(subject, "cells", lambda: _faults(release, cells, responses), shown)
    if responses is None and checks[0].status is Status.OK:
        known = {(cell.model, cell.prompt_id): cell for cell in frozen.cells(release)}
        found = differences.between([known[cell.model, cell.prompt_id] for cell in cells], cells)
        if moved := len({(d.model, d.prompt_id) for d in found if d.verdict in VERDICTS}):
            detail = f"it differs from the frozen verdicts in {count(moved, 'cell')}"
            checks.append(Check(subject, "frozen_verdicts", Status.WARNING, detail))
    return checks


def _faults(release: Release, cells: Sequence[Cell], responses: bytes | None) -> Iterator[str]:
    models = list(dict.fromkeys(cell.model for cell in cells))
    answers: dict[str, Mapping[str, Response]] = {}
    if responses is None:
        answers = {model: release.responses(model) for model in models if model in release.panels}
    elif models:
        answers = {models[0]: parse_responses(responses, release.prompts, RESPONSES)}
    if not cells:
        yield "it holds no cells"
    judged = Counter((cell.model, cell.prompt_id) for cell in cells)
    for model, own in answers.items():
        for prompt_id in own:
            if judged[model, prompt_id] != 1:
                yield f"{prompt_id} of {model} is judged {count(judged[model, prompt_id], 'time')}"
    for cell in cells:
        yield from consistency.of_cell(cell, answers.get(cell.model, {}).get(cell.prompt_id))


def against_frozen(
    release: Release, cells: Sequence[Cell], *, archived: bool
) -> tuple[list[differences.Difference] | None, list[Check]]:
    """Check that `archived` answers earned their frozen verdicts again. Others have none."""
    if archived:
        models = {cell.model for cell in cells}
        recorded = [cell for cell in frozen.cells(release) if cell.model in models]
        checks = differences.strict(release.version, recorded, cells)
        return differences.between(recorded, cells), checks
    detail = "the release froze no verdicts on these answers: see ledger compare"
    checks = [Check(release.version, "strict", Status.NOT_APPLICABLE, detail)]
    if missing := len(release.prompts) - len(cells):
        detail = f"there is no response to {count(missing, 'prompt')}, which are left out"
        checks.append(Check(release.version, "responses", Status.WARNING, detail))
    return None, checks
