"""Gathers from the kinds what `standing.py` needs, and reports the doubts that the log shows."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace

from ledger import records
from ledger.checks import Check, Doubt, Standing, Status, contained
from ledger.errors import LedgerError
from ledger.output.text import count
from ledger.records import Record
from verifier.engine import damage, premises
from verifier.engine.judging import Case
from verifier.engine.premises import Withdrawal
from verifier.engine.standing import Profile, Standings

_MOST_REASONS = 5


def assess(case: Case, checks: Sequence[Check], *, checked: bool) -> Standings:
    """Give the standings that the kinds' checks establish. `checked` says whether those ran."""
    cut_short = {
        check.check
        for check in checks
        if check.subject == case.subject and check.status in (Status.FAILED, Status.SKIPPED)
    }
    profiles = [
        _profile(record, case, checked=checked and record.kind not in cut_short)
        for record in case.judged
        if record.kind != "ledger"
    ]
    spared = {profile.record.label for profile in profiles if profile.is_intermediate}
    counted = damage.with_echoes_skipped(checks, case.damaged, spared)
    return Standings(case.lineage, profiles, counted, case.edits, case.damaged)


def check_premises(case: Case) -> Iterator[Check]:
    """Prove that no published file is retracted. Warn of edits, and of retractions undone."""
    for edit in case.edits:
        if edit.added.digest not in case.lineage.retractions and case.publishes(edit.added_digest):
            yield Check(edit.path, "edited", Status.WARNING, edit.message)
    withdrawn, barred = premises.withdrawals(case.lineage), premises.barred(case.lineage)
    for record in case.judged:
        if record.step != records.ADD:
            continue
        if premises.reinstated(record):
            yield from _reinstatement(record, case, withdrawn)
        for name, digest in record.outputs.items() if barred else ():
            barring = [each for each in barred.get(digest, ()) if each.bars(record)]
            if barring and case.publishes(digest):
                is_open = all(premises.was_bystander(each, case.lineage) for each in barring)
                detail = f"{record.label} adds it again with no reason, after {barring[-1].message}"
                status = Status.WARNING if is_open else Status.FAILED
                yield Check(name, "retracted", status, detail)
    for record, withdrawal in _remade(case, withdrawn):
        if record.recipe == withdrawal.record.recipe:
            detail = f"it is the same step with the same outputs, though {withdrawal.message}"
            yield Check(record.label, "reinstated", Status.WARNING, detail)


def notes_on_premises(case: Case) -> Iterator[str]:
    """Give the reasons for retractions, and point out a changed step that gave retracted bytes.

    Sound work has both, so neither is a warning.
    """
    reasons = Counter(each.parameters["reason"] for each in case.lineage.retractions.values())
    for reason, times in list(reasons.items())[-_MOST_REASONS:]:
        yield f"The log retracts {count(times, 'record')}: {reason}"
    if earlier := len(list(reasons)[:-_MOST_REASONS]):
        yield f"It gives {count(earlier, 'earlier reason')} too, which ledger log lists."
    for record, withdrawal in _remade(case, premises.withdrawals(case.lineage)):
        if record.recipe != withdrawal.record.recipe:
            yield f"An output of {record.label} has the same bytes as when {withdrawal.message}."


def _profile(record: Record, case: Case, *, checked: bool) -> Profile:
    kind = case.kinds.get(record.kind)
    if not kind or record.step not in kind.steps:
        return Profile(record, {record.label: record.digest})
    profile = Profile(record, has_proof=record.step not in kind.recorded_steps, checked=checked)
    try:
        with contained():
            return replace(
                profile,
                results=kind.results(record, case.objects.read),
                doubts=list(kind.doubts(record, case.objects.read)),
                premises=kind.premises(record),
            )
    except LedgerError as error:
        spoilt = (digest for digest in record.outputs.values() if digest in str(error))
        unknown = Doubt(Standing.UNCHECKED, f"it cannot be read: {error}")
        results = {record.label: next(spoilt, record.digest)}
        return replace(profile, results=results, doubts=[unknown], checked=checked)


def _reinstatement(
    added: Record, case: Case, withdrawn: dict[str, list[Withdrawal]]
) -> Iterator[Check]:
    named = premises.reinstated(added)
    for name, digest in added.outputs.items():
        undone = [each for each in withdrawn.get(digest, ()) if each.record.digest in named]
        # A proof file holds no retractions, so there the note itself must speak.
        if case.publishes(digest) and (undone or not withdrawn):
            before = f"{undone[-1].message}; " if undone else ""
            detail = f"{before}record {added.index} reinstates it: {added.notes[premises.REASON]}"
            yield Check(name, "reinstated", Status.WARNING, detail)


def _remade(
    case: Case, withdrawn: dict[str, list[Withdrawal]]
) -> Iterator[tuple[Record, Withdrawal]]:
    """Yield each step that gave the bytes of one that was retracted for a fault of its own."""
    for record in case.judged if withdrawn else ():
        found = {
            withdrawal.record.index: withdrawal
            for name, digest in record.outputs.items()
            for withdrawal in withdrawn.get(digest, ())
            if record.step != records.ADD
            and record.index > withdrawal.retraction.index
            and withdrawal.record.outputs.get(name) == digest
            and withdrawn.keys().isdisjoint(withdrawal.record.inputs.values())
        }
        if found:
            yield record, found[max(found)]
