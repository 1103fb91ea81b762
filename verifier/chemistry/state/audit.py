"""Checks a ledger's bounds for `verify`: their proofs, their lineage, and any replay."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import partial

from ledger.checks import Check, Status, attempt, contained, from_error
from ledger.disk import documents
from ledger.errors import LedgerError
from ledger.formats.chemistry.state import steps
from ledger.formats.chemistry.state.documents import Bound, bound_sha256, load
from ledger.formats.chemistry.state.vectors import MAX_BYTES
from ledger.formats.chemistry.steps import INTEGRALS_FILE
from ledger.kinds import Audit, Read
from ledger.records import Record
from verifier.chemistry.findings import PASSING, worst
from verifier.chemistry.state import lineage, replay
from verifier.chemistry.state.checks import Referee


def check_all(audit: Audit, perform: replay.Perform) -> Iterator[Check]:
    """Yield every check. A fault of a step is also reported under each bound that rests on it."""

    def read(digest: str) -> bytes:
        return documents.read_bytes(audit.path(digest), MAX_BYTES)

    referee = Referee(read, audit.options.executor.jobs)
    forms = {
        record.index: attempt(record.label, "lineage", partial(lineage.check_record, record, read))
        for record in audit.records
    }
    replays = {
        record.index: _replay(record, forms[record.index], audit, perform, read)
        for record in (audit.records if audit.options.mode else ())
    }
    posed = {record.inputs.get(INTEGRALS_FILE) for record in audit.records if bound_sha256(record)}
    for record in audit.records:
        if digest := bound_sha256(record):
            proof = referee.judge(digest)
            yield from proof
            for check in _history(record, forms, replays, audit):
                yield replace(check, subject=proof[0].subject)
            continue
        yield forms[record.index]
        if record.index in replays:
            yield replays[record.index]
        if record.step == steps.PACK_STEP and record.outputs.get(INTEGRALS_FILE) not in posed:
            yield from _check_unused_integrals(record, referee)


def _history(
    record: Record, forms: Mapping[int, Check], replays: Mapping[int, Check], audit: Audit
) -> Iterator[Check]:
    """Yield the worst finding on the lineage of a bound's steps, and on their replays."""
    outcome, behind = forms[record.index], [record]
    if outcome.status in PASSING:
        try:
            bound = load(Bound, audit.read(record.outputs[steps.BOUND_FILE]))
            behind = lineage.chain(record, bound.method, audit.made_by)
            behind += audit.made_by(bound.integrals_sha256)
            outcome = worst([forms[each.index] for each in behind if each.index in forms])
        except LedgerError as error:
            outcome = from_error("", "lineage", error)
    yield outcome
    if replays:
        yield worst([replays[each.index] for each in behind if each.index in replays])


def _replay(
    record: Record, form: Check, audit: Audit, perform: replay.Perform, read: Read
) -> Check:
    mode, options = str(audit.options.mode), audit.options
    if record.step in replay.GIVEN:
        return Check(record.label, mode, Status.NOT_APPLICABLE, replay.GIVEN[record.step])
    if form.status not in PASSING:
        return Check(record.label, mode, Status.SKIPPED, "it needs a sound lineage")

    def run_again() -> str:
        with contained():
            return replay.check(record, perform, read, options.executor.jobs, options.tolerance)

    return attempt(record.label, mode, run_again)


def _check_unused_integrals(record: Record, referee: Referee) -> list[Check]:
    try:
        return referee.check_problem(record.outputs.get(INTEGRALS_FILE, "")).about(record.label)
    except LedgerError as error:
        return [from_error(record.label, "documents", error)]
