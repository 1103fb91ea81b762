"""The standing of one result, file or number, for the commands that look at one thing."""

from collections.abc import Sequence
from dataclasses import dataclass

from ledger import records
from ledger.api.registry import kinds
from ledger.api.sources import Source, Target
from ledger.checks import Check
from ledger.kinds import Options
from ledger.records import Record
from ledger.store import retractions
from ledger.store.lineage import Lineage
from ledger.store.log import Log
from verifier.engine import assessing, freezes, judging
from verifier.engine.judging import Case
from verifier.engine.links import Link
from verifier.engine.recomputing import Recomputed, Recomputer
from verifier.engine.standing import EMPTY, Standings


@dataclass(frozen=True)
class Rating:
    """What a target rests on, the checks that were made of it, and how it stands."""

    case: Case
    checks: Sequence[Check]
    standings: Standings
    link: Link


def whole_case(source: Source, subject: str) -> Case:
    """Put the whole log under judgement, as a frozen number needs."""
    lineage = Lineage(list(source.log.records()))
    return judging.case_of(subject, lineage, source.objects, kinds(), source.snapshot)


def case_around(source: Source, target: Target) -> Case:
    """Read as much of the log as bears on one target, which in a large ledger is very little.

    Tables only find the records. The retractions come from the signed log itself.
    """
    if source.snapshot or not isinstance(source.log, Log):
        return whole_case(source, target.label)
    withdrawals = retractions.signed(source.log)
    retracted = {retraction.parameters["record"] for retraction in withdrawals}
    found, fresh, asked = dict[int, Record](), [target.record], set[str]()
    wanted = {target.digest}
    while fresh:
        found |= {record.index: record for record in fresh}
        files = {file for record in fresh for file in record.inputs.items()}
        # Whether a retracted add's other files came back decides how one of them stands.
        gone = (r for r in fresh if r.step == records.ADD and r.digest in retracted)
        wanted |= {digest for _, digest in files} | {d for r in gone for d in r.outputs.values()}
        makers = source.makers(list(wanted - asked - {EMPTY}))
        makers += (m for name, d in files if d == EMPTY for m in _empty_makers(source, name))
        fresh, asked = [maker for maker in makers if maker.index not in found], set(wanted)
    added = [r for r in found.values() if r.step == records.ADD]
    names = {name for r in added for name, digest in r.outputs.items() if digest in asked}
    found |= {r.index: r for r in (*source.with_file_names(names), *withdrawals)}
    lineage = Lineage([found[index] for index in sorted(found)])
    return judging.case_of(target.label, lineage, source.objects, kinds(), None)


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


def _empty_makers(source: Source, name: str) -> Sequence[Record]:
    """Most commands print nothing, so only the makers of this very file are followed."""
    return Lineage(source.makers([EMPTY])).suppliers(name, EMPTY)
