"""Warns of answers that fail for a reason other than their program."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from ledger.checks import Check, Status
from ledger.formats.programs import replies
from ledger.formats.programs.cells import VERDICTS, Cell
from ledger.formats.programs.prompts import Response
from ledger.output.text import count


@dataclass(frozen=True)
class Cost:
    """An answer that earns more under the tolerant rules than under the published ones."""

    model: str
    prompt_id: str
    verdicts: Sequence[str]


def costs(published: Sequence[Cell], tolerant: Sequence[Cell]) -> list[Cost]:
    """List the answers with a verdict that holds under the tolerant rules only."""
    before, found = {(cell.model, cell.prompt_id): cell for cell in published}, []
    for cell in tolerant:
        old = before[cell.model, cell.prompt_id]
        if gained := [v for v in VERDICTS if getattr(cell, v) and not getattr(old, v)]:
            found.append(Cost(cell.model, cell.prompt_id, gained))
    return found


def of_costs(subject: str, found: Sequence[Cost]) -> Iterator[Check]:
    """Warn of what the published rules cost."""
    if found:
        gains = Counter(verdict for cost in found for verdict in cost.verdicts)
        detail = (
            f"the published rules cost {count(len(found), 'answer')} a verdict, for wrapping such "
            f"as think tags and fences, or for ordinary Python: with --rules tolerant, "
            f"{gains['execution']:,} more would execute and {gains['signature']:,} more would "
            f"match the signature (the first is {found[0].prompt_id} of {found[0].model})"
        )
        yield Check(subject, "rules", Status.WARNING, detail)


def of_endings(subject: str, responses: Iterable[Response], outages: str) -> Iterator[Check]:
    """Warn of answers that the provider failed to give or cut off. `outages` says their fate."""
    reasons = Counter(response.finish_reason for response in responses)
    if failed := sum(reasons[reason] for reason in replies.OUTAGES):
        detail = f"the provider failed on {count(failed, 'request')}, which {outages}"
        advice = "ask again with run-model --resume --retry-errors"
        yield Check(subject, "outages", Status.WARNING, f"{detail}: {advice}")
    if cut := reasons[replies.CUT_OFF]:
        detail = f"the limit on tokens cut off {count(cut, 'answer')}: see --max-output-tokens"
        yield Check(subject, "cut_off", Status.WARNING, detail)
