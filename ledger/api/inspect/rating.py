"""The standing of one result, file or number, for the commands that look at one thing."""

from collections.abc import Sequence
from dataclasses import dataclass

from ledger.api.registry import kinds
from ledger.api.sources import Source, Target
from ledger.checks import Check
from ledger.kinds import Options
from ledger.records import Record
from ledger.store.lineage import Lineage
from verifier.engine import assessing, freezes, judging
from verifier.engine.judging import Case
from verifier.engine.links import Link
from verifier.engine.recomputing import Recomputed, Recomputer
from verifier.engine.standing import Standings


@dataclass(frozen=True)
class Rating:
    """What a target rests on, the checks that were made of it, and how it stands."""

    case: Case
    checks: Sequence[Check]
    standings: Standings
    link: Link


def whole_case(source: Source, subject: str) -> Case:
    """Read the whole log. Stored tables are unsigned, and could hide or invent a retraction."""
    lineage = Lineage(list(source.log.records()))
    return judging.case_of(subject, lineage, source.objects, kinds(), source.snapshot)


def of_target(whole: Case, target: Target, *, check: bool = False) -> Rating:
    """Rate a result, a file or a record. With `check`, the verifier judges it and its ancestors."""
    record = target.record
    case = whole.narrowed([record])
    checks = judging.judge(case, Options(full=True)) if check else []
    standings = assessing.assess(case, checks, checked=check)
    names = [name for name, digest in record.outputs.items() if digest == target.digest]
    if names:
        link = standings.of_output(record, names[0], target.digest)
    else:
        link = standings.of_record(record)
    return Rating(case, checks, standings, link)


def of_number(case: Case, freeze: Record, name: str) -> tuple[Recomputed, Standings]:
    """Recompute one frozen number and rate it. The results behind it are not checked."""
    standings = assessing.assess(case, [], checked=False)
    [found] = Recomputer(case, standings).rate(freezes.read(case, freeze), [name])
    return found, standings
