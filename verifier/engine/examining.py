"""Examines a part whose log is sound: its results, tables and numbers, and how each stands."""

import tempfile
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from ledger import records
from ledger.checks import Check, Standing, Status, attempt, contained, from_error
from ledger.errors import LedgerError, UsageError
from ledger.kinds import Kinds, Options
from ledger.records import Record
from ledger.release import numbers, snapshots
from ledger.release.proofs import Proof
from ledger.store.lineage import Lineage
from verifier.engine import assessing, damage, freezes, judging, staleness, tabulating
from verifier.engine.freezes import Freeze
from verifier.engine.judging import Case
from verifier.engine.links import Cause, Link
from verifier.engine.recomputing import Recomputer
from verifier.engine.survey import Rated, Survey
from verifier.integrity import snapshot as snapshot_rules
from verifier.integrity.inspection import Part


@dataclass(frozen=True)
class Task:
    """How deeply to examine a part."""

    kinds: Kinds
    options: Options
    reproduces: bool = False
    """Whether the last freeze's numbers are to be quoted, and so recomputed at every level."""
    only: Mapping[str, Record] | None = None
    """If it is given, only these results are examined, with what they rest on."""


def examine(part: Part, task: Task, survey: Survey) -> list[Check]:
    """Make the checks of the level that is asked for, and add the standings to the survey."""
    case, options = _case(part, task), task.options
    checks = judging.judge(case, options) if options.full else []
    if options.full and part.snapshot:
        checks += _unpublished_inputs(case, part.snapshot.in_scope(part.records))
    standings = assessing.assess(case, checks, checked=options.full)
    rated = survey.add_steps(case, standings, options)
    checks += assessing.check_premises(case)
    survey.notes += assessing.notes_on_premises(case)
    if not options.full:
        checks += _warn_of_retracted(rated)
    if task.only is None and not part.proof:
        read = part.objects.read
        checks += staleness.check(part.subject, part.records, part.snapshot, task.kinds, read)
        recomputer = Recomputer(case, standings)
        if options.full:
            checks += _check_tables(part, task.kinds)
        if options.full and not part.snapshot:
            checks += _check_earlier_freezes(case, recomputer)
        checks += _examine_last_freeze(part, task, recomputer, rated, survey)
    return damage.without_echoes(checks, part.damaged)


def why_unprovable(proof: Proof) -> str | None:
    """Say why a proof file holds too little for the level `full`, if it does."""
    if proof.target.step == records.FREEZE:
        return "a frozen number rests on its whole snapshot: verify that"
    if not proof.lineage:
        return "this proof carries no lineage to check: make one with prove --lineage"
    return None


def add_bare_proof(proof: Proof, survey: Survey) -> None:
    """Rate the subject of a proof that shows only that a record is in the log."""
    record, name = proof.target, proof.subject
    link = Link(Standing.UNCHECKED, name, "the proof shows only that it is in the signed log")
    if record.step == records.FREEZE:
        survey.numbers.append({"name": name, **link.facts()})
    elif record.kind != "ledger":
        survey.results.append(Rated(name, link, record.index, record.step))


def check_subject(part: Part, proof: Proof, kinds: Kinds) -> Check:
    """Prove that a proof's heading, which is unsigned, names something that its record recorded."""

    def subject() -> str:
        record = proof.target
        named = {digest: name for name, digest in record.outputs.items()}
        if proof.subject in (record.digest, *named):
            return f"{named.get(proof.subject, 'the envelope')} of {record.label}"
        if record.step == records.FREEZE:
            digest = snapshot_rules.freeze_record(record).outputs[snapshots.NUMBERS]
            values = numbers.Frozen.parse(part.objects.read(digest)).values
            if proof.subject in values:
                return f"frozen as {numbers.brief(values[proof.subject])}"
        elif kind := kinds.get(record.kind):
            with contained():
                if proof.subject in kind.results(record, part.objects.read):
                    return kind.summary(record, part.objects.read)
        raise LedgerError(f"it is not something that {record.label} recorded")

    return attempt(proof.subject, "subject", subject)


def _require_results(
    only: Mapping[str, Record], judged: Sequence[Record], lineage: Lineage
) -> None:
    published = {record.digest for record in judged}
    for name, record in only.items():
        if retraction := lineage.retractions.get(record.digest):
            raise LedgerError(f"{name} is retracted: {retraction.parameters['reason']}")
        if record.kind == "ledger":
            raise UsageError(f"{name} is from {record.label}, which claims no result")
        if record.digest not in published:
            raise UsageError(f"{name} is in the log, but is not published here")


def _case(part: Part, task: Task) -> Case:
    lineage = Lineage(part.records)
    case = judging.case_of(part.subject, lineage, part.objects, task.kinds, part.snapshot)
    case = replace(case, damaged=part.damaged)
    if part.proof:
        judged = [record for record in case.judged if record.step not in records.HOUSEKEEPING]
        read = {digest for record in judged for digest in record.inputs.values()}
        case = replace(case, judged=judged, scope={*read, *part.proof.contents})
    if task.only is not None:
        _require_results(task.only, case.judged, lineage)
        return case.narrowed(task.only.values())
    if part.snapshot or part.proof:
        return case
    return replace(case, abandoned=staleness.abandoned(lineage, task.kinds, part.objects.read))


def _unpublished_inputs(case: Case, scope: Mapping[str, int]) -> list[Check]:
    return [
        Check(record.label, "lineage", Status.FAILED, f"its input {name} is not in the snapshot")
        for record in case.judged
        for name, digest in record.inputs.items()
        if digest not in scope
    ]


def _warn_of_retracted(rated: Sequence[Rated]) -> Iterator[Check]:
    """Say below the level `full` what its check of the lineage would fail."""
    for each in rated:
        if each.link.cause in (Cause.RETRACTED, Cause.CIRCULAR):
            yield Check(each.id, "lineage", Status.WARNING, f"it is unsound ({each.link})")


def _check_tables(part: Part, kinds: Kinds) -> list[Check]:
    with tempfile.TemporaryDirectory(prefix="ledger-") as folder:
        if part.snapshot:
            return tabulating.check_snapshot_tables(part, part.snapshot, kinds, Path(folder))
        return tabulating.check_ledger_tables(part, kinds, Path(folder))


def _check_earlier_freezes(case: Case, recomputer: Recomputer) -> Iterator[Check]:
    for record in freezes.live(case)[:-1]:
        try:
            freeze = freezes.read(case, record)
            yield from _placed(recomputer.check(freeze), freeze)
            yield from freezes.check_later_retractions(case, freeze)
        except LedgerError as error:
            yield from_error(record.label, "number", error)


def _examine_last_freeze(
    part: Part, task: Task, recomputer: Recomputer, rated: Sequence[Rated], survey: Survey
) -> list[Check]:
    case, recomputes = recomputer.case, task.reproduces or task.options.full
    if not (found := freezes.live(case)):
        return []
    copy = part.objects.folder / snapshots.NUMBERS if part.snapshot and task.reproduces else None
    try:
        freeze = freezes.read(case, found[-1], copy)
        recomputed = recomputer.rate(freeze) if recomputes else []
    except LedgerError as error:
        return [from_error(found[-1].label, "number", error)] if recomputes else []
    survey.add_left_out(case, freeze.snapshot, recomputer.standings)
    if not part.snapshot:
        survey.snapshot = "This ledger's last freeze"
    if not recomputes:
        survey.numbers += freezes.unchecked_numbers(freeze, recomputer.standings)
        return []
    survey.numbers += [each.row() for each in recomputed]
    survey.readings |= {each.number.name: each.reading for each in recomputed}
    behind = recomputer.records_behind(recomputed)
    survey.behind_numbers += [each for each in rated if each.record in behind]
    # A ledger that retracts what it once froze is honest, but those numbers must not be quoted.
    is_quoted = task.reproduces or part.snapshot is not None
    checks = [each.check for each in recomputed]
    for each in recomputed:
        checks += each.doubts(task.options.mode, Status.FAILED if is_quoted else Status.WARNING)
    later = freezes.check_later_retractions(case, freeze)
    return [*(checks if is_quoted else _placed(checks, freeze)), *later]


def _placed(checks: Sequence[Check], freeze: Freeze) -> list[Check]:
    """Tell apart the numbers of a ledger's several freezes."""
    return [replace(c, subject=f"{c.subject} of record {freeze.record.index}") for c in checks]
