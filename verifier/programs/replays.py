"""Checks the cells that a replay produced, without running any program again."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from ledger.checks import Check, Status
from ledger.errors import UnavailableError
from ledger.formats.programs import frozen
from ledger.formats.programs.cells import EQUIVALENCE, UNSETTLED, VERDICTS, Cell
from ledger.formats.programs.descriptions import Descriptions
from ledger.formats.programs.program import PUBLISHED
from ledger.formats.programs.prompts import Response, parse_responses
from ledger.formats.programs.release import Release
from ledger.formats.programs.steps import RESPONSES
from ledger.output.text import count
from verifier.programs import audit, consistency, differences, scoring


def check(
    subject: str, release: Release, cells: Sequence[Cell], responses: bytes | None
) -> list[Check]:
    """Check that each answer has exactly one cell, whose verdicts do not contradict each other."""
    shown = f"{count(len(cells), 'cell')}, one an answer"
    checks = audit.apply(subject, "cells", lambda: _faults(release, cells, responses), shown)
    if responses is None and checks[0].status is Status.OK and cells[0].rules == PUBLISHED:
        known = {(cell.model, cell.prompt_id): cell for cell in frozen.cells(release)}
        found = differences.between([known[cell.model, cell.prompt_id] for cell in cells], cells)
        if moved := len({(d.model, d.prompt_id) for d in found if d.verdict in VERDICTS}):
            detail = f"it differs from the frozen verdicts in {count(moved, 'cell')}"
            checks.append(Check(subject, "frozen_verdicts", Status.WARNING, detail))
    return checks


def rescore(
    subject: str,
    release: Release,
    cells: Sequence[Cell],
    responses: bytes | None,
    described: Descriptions,
) -> list[Check]:
    """Check that each cell's verdicts = those that follow from what its program reported."""

    def faults() -> Iterator[str]:
        panels = _panels(release, cells, responses)
        again = scoring.score(subject, release, panels, described, {}, cells[0].rules)
        if again.references.status is not Status.OK:
            yield again.references.detail
        yield from not_following(cells, again.cells)

    shown = f"the six verdicts on {count(len(cells), 'cell')} follow from the stored circuits"
    return audit.apply(subject, "verdicts", faults, shown)


def not_following(recorded: Sequence[Cell], recomputed: Sequence[Cell]) -> Iterator[str]:
    """Name each cell that is not its recomputed twin, and fail if one cannot be decided here."""
    twins, unsettled = {(cell.model, cell.prompt_id): cell for cell in recomputed}, 0
    faulty = False
    for cell in recorded:
        twin = twins.get((cell.model, cell.prompt_id))
        # Whether QCEC answers depends on the machine, and a cell left undecided claims nothing.
        if twin and any((c.equivalence_method or "").endswith(UNSETTLED) for c in (cell, twin)):
            unsettled += cell.equivalent is not None
            twin = replace(twin, **{name: getattr(cell, name) for name in EQUIVALENCE})
        if twin != cell:
            faulty = True
            yield f"the verdicts on {cell.prompt_id} of {cell.model} do not follow from its circuit"
    if unsettled and not faulty:
        raise UnavailableError(f"{count(unsettled, 'cell')} could not be decided: {UNSETTLED}")


def _panels(release: Release, cells: Sequence[Cell], responses: bytes | None) -> scoring.Panels:
    models = list(dict.fromkeys(cell.model for cell in cells))
    answers: dict[str, Mapping[str, Response]] = {}
    if responses is None:
        answers = {model: release.responses(model) for model in models if model in release.panels}
    elif models:
        answers = {models[0]: parse_responses(responses, release.prompts, RESPONSES)}
    return answers


def _faults(release: Release, cells: Sequence[Cell], responses: bytes | None) -> Iterator[str]:
    answers = _panels(release, cells, responses)
    if len({cell.rules for cell in cells}) > 1:
        yield "its cells were judged by different rules"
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
    if archived and cells[0].rules == PUBLISHED:
        models = {cell.model for cell in cells}
        recorded = [cell for cell in frozen.cells(release) if cell.model in models]
        checks = differences.strict(release.version, recorded, cells)
        return differences.between(recorded, cells), checks
    detail = "the release froze no verdicts on these answers: see ledger compare"
    if cells[0].rules != PUBLISHED:
        detail = "the release froze no verdicts under these rules, so none is compared"
    checks = [Check(release.version, "strict", Status.NOT_APPLICABLE, detail)]
    if (missing := len(release.prompts) - len(cells)) > 0:
        detail = f"there is no response to {count(missing, 'prompt')}, which are left out"
        checks.append(Check(release.version, "responses", Status.WARNING, detail))
    return None, checks
