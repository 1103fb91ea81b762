"""`verify --full` on a part whose log is sound: every result, the tables and the numbers."""

import tempfile
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from ledger import records
from ledger.api import core_kind
from ledger.api.registry import kinds
from ledger.api.sources import Source
from ledger.checks import Check, Status, attempt, from_error
from ledger.errors import LedgerError, UsageError, failing_closed
from ledger.kinds import Options
from ledger.records import Record
from ledger.release import numbers, snapshots
from ledger.release.proofs import Proof
from ledger.release.snapshots import Snapshot
from ledger.store.lineage import Lineage
from verifier.engine import judging, recomputing
from verifier.integrity import snapshot as snapshot_rules
from verifier.integrity.inspection import Part


def check(part: Part, options: Options, only: Sequence[Record] | None) -> list[Check]:
    """`only` narrows it to those records and what they rest on."""
    lineage = Lineage(part.records)
    judged = _judged(part, lineage)
    if only is not None:
        wanted = {record.index for record in lineage.with_ancestors(only)}
        judged = [record for record in judged if record.index in wanted]
    checks = judging.judge(judging.Case(part.subject, judged, lineage, part.objects), options)
    if part.snapshot:
        checks += _unpublished_inputs(part, part.snapshot, judged)
    if only is not None or part.proof:
        return checks
    with tempfile.TemporaryDirectory(prefix="ledger-") as folder:
        scratch = Path(folder)
        if part.snapshot:
            evidence = recomputing.evidence_of(part.snapshot, part.records, part.objects)
            checks += recomputing.check_snapshot_tables(
                part.subject, part.snapshot, evidence, scratch
            )
            return checks + _numbers(part, part.records[-1], lineage, scratch)
        checks += recomputing.check_ledger_tables(part.subject, part.records, part.objects, scratch)
        for freeze in (record for record in lineage.live if record.step == records.FREEZE):
            checks += _numbers(part, freeze, lineage, scratch)
    return checks


def check_subject(part: Part, proof: Proof) -> Check:
    """A proof's heading is unsigned, so it is held against the record."""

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
        elif kind := kinds().get(record.kind):
            with failing_closed():
                if proof.subject in kind.results(record, part.objects.read):
                    return kind.summary(record, part.objects.read)
        raise LedgerError(f"it is not something that {record.label} recorded")

    return attempt(proof.subject, "subject", subject)


def narrowed(part: Part, source: Source, entries: Sequence[str]) -> list[Record]:
    found = [source.resolve(entry) for entry in entries]
    standing = {record.digest for record in _judged(part, Lineage(part.records))}
    for target in found:
        if retraction := source.retraction(target.record):
            raise LedgerError(f"{target.label} is retracted: {retraction.parameters['reason']}")
        if target.record.kind == core_kind.KIND.name:
            raise UsageError(
                f"{target.label} is from {target.record.label}, which claims no result"
            )
        if target.record.digest not in standing:
            raise UsageError(f"{target.label} is in the log, but is not published here")
    return [target.record for target in found]


def _judged(part: Part, lineage: Lineage) -> list[Record]:
    if part.proof:
        return [record for record in lineage.live if record.step not in records.HOUSEKEEPING]
    if not part.snapshot:
        return lineage.live
    selected, single = set(part.snapshot.records), set(part.snapshot.objects)
    return [
        record
        for record in lineage.live
        if record.index in selected
        or record.step in records.HOUSEKEEPING
        or (record.step == records.ADD and not single.isdisjoint(record.outputs.values()))
    ]


def _unpublished_inputs(part: Part, snapshot: Snapshot, judged: Sequence[Record]) -> list[Check]:
    scope = snapshot.in_scope(part.records)
    return [
        Check(record.label, "lineage", Status.FAILED, f"its input {name} is not in the snapshot")
        for record in judged
        for name, digest in record.inputs.items()
        if digest not in scope
    ]


def _numbers(part: Part, freeze: Record, lineage: Lineage, scratch: Path) -> list[Check]:
    try:
        checks = recomputing.check_freeze(freeze, lineage, part.objects, scratch)[0]
    except LedgerError as error:
        return [from_error(freeze.label, "number", error)]
    suffix = "" if part.snapshot else f" of record {freeze.index}"
    return [
        c if c.subject == freeze.label else replace(c, subject=c.subject + suffix) for c in checks
    ]
