"""Compares replayed cells with recorded ones. A verdict that nobody recorded is not compared."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace

from ledger.checks import Check, Status
from ledger.formats.programs.cells import COMPONENTS, VERDICTS, Cell
from ledger.output.text import count


@dataclass(frozen=True)
class Difference:
    model: str
    prompt_id: str
    verdict: str
    frozen: bool | str | None
    replayed: bool | str | None

    @property
    def decisive(self) -> bool:
        """Say whether a verdict changed. A different exception alone changes none."""
        return self.verdict != "error_type"


def between(recorded: Sequence[Cell], replayed: Sequence[Cell]) -> list[Difference]:
    """List each recorded verdict or exception name that the replay did not give again."""
    again = {(cell.model, cell.prompt_id): cell for cell in replayed}
    found = []
    for cell in recorded:
        old, twin = cell.row(), again.get((cell.model, cell.prompt_id))
        new = twin.row() if twin else {}
        sixth = ["equivalent"] if cell.equivalence_method and twin and twin.execution else []
        for name in (*VERDICTS, *sixth, *COMPONENTS, "error_type"):
            if old[name] != new.get(name) and (old[name] is not None or name == "error_type"):
                found.append(Difference(cell.model, cell.prompt_id, name, old[name], new.get(name)))
    return found


def strict(subject: str, recorded: Sequence[Cell], replayed: Sequence[Cell]) -> list[Check]:
    """Check that recorded verdict = replayed verdict, for every verdict of every cell."""
    found = between(recorded, replayed)
    checks = list(_by_cell(subject, "strict", found, Status.FAILED))
    if not any(difference.decisive for difference in found):
        verdicts = count(len(_known(recorded)), "verdict")
        detail = f"the same {verdicts} in each of {count(len(recorded), 'cell')}"
        checks.append(Check(subject, "strict", Status.OK, detail))
    return checks


def certification(
    subject: str, recorded: Sequence[Cell], replayed: Sequence[Cell], exceptions: Collection[str]
) -> list[Check]:
    """Check that Σ recorded = Σ replayed for each verdict. A changed cell is only a warning.

    Execution and signature are also summed over the prompts that are not in `exceptions`.
    """
    checks = list(_by_cell(subject, "movement", between(recorded, replayed), Status.WARNING))
    known = _known(recorded)
    undecided = {(cell.model, cell.prompt_id) for cell in recorded if cell.equivalent is None}
    replayed = [
        replace(cell, equivalent=None) if (cell.model, cell.prompt_id) in undecided else cell
        for cell in replayed
    ]
    old, new = (_totals(cells, known, exceptions) for cells in (recorded, replayed))
    moved = [
        f"{name} {old[name]:,}, replayed {new[name]:,}" for name in old if old[name] != new[name]
    ]
    detail = "; ".join(moved) or ", ".join(f"{name} {total:,}" for name, total in new.items())
    return [*checks, Check(subject, "certification", Status.FAILED if moved else Status.OK, detail)]


def _known(cells: Sequence[Cell]) -> list[str]:
    known = [name for name in VERDICTS if all(getattr(cell, name) is not None for cell in cells)]
    return [*known, "equivalent"] if any(cell.equivalence_method for cell in cells) else known


def _totals(
    cells: Sequence[Cell], verdicts: Sequence[str], exceptions: Collection[str]
) -> dict[str, int]:
    identifiable = [cell for cell in cells if cell.prompt_id not in exceptions]
    return {
        "cells": len(cells),
        **{name: sum(bool(getattr(cell, name)) for cell in cells) for name in verdicts},
        "identifiable execution": sum(cell.execution for cell in identifiable),
        "identifiable signature": sum(cell.signature for cell in identifiable),
    }


def _by_cell(
    subject: str, check: str, differences: Sequence[Difference], decisive: Status
) -> Iterator[Check]:
    cells: dict[tuple[str, str], list[Difference]] = {}
    for difference in differences:
        cells.setdefault((difference.model, difference.prompt_id), []).append(difference)
    for (model, prompt_id), found in cells.items():
        status = decisive if any(difference.decisive for difference in found) else Status.WARNING
        changes = "; ".join(f"{d.verdict} was {d.frozen}, and is {d.replayed}" for d in found)
        yield Check(subject, check, status, f"{model}, {prompt_id}: {changes}")
