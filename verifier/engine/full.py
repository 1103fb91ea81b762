"""Checks a part with a sound log at the level `full`: its results, tables and numbers."""

import tempfile
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from ledger import records
from ledger.checks import Check, Status, attempt
from ledger.errors import LedgerError, UsageError, failing_closed
from ledger.kinds import Kinds, Options
from ledger.records import Record
from ledger.release import numbers, snapshots
from ledger.release.proofs import Proof
from ledger.release.snapshots import Snapshot
from ledger.store.lineage import Lineage
from verifier.engine import judging, recomputing
from verifier.integrity import snapshot as snapshot_rules
from verifier.integrity.inspection import Part


def check(
    part: Part, options: Options, kinds: Kinds, only: Mapping[str, Record] | None
) -> list[Check]:
    """Prove every result, table and frozen number, or `only` some results and what they rest on."""
    lineage = Lineage(part.records)
    judged = _judged(part, lineage)
    if only is not None:
        _require_results(only, judged, lineage)
        wanted = {record.index for record in lineage.with_ancestors(only.values())}
        judged = [record for record in judged if record.index in wanted]
    case = judging.Case(part.subject, judged, lineage, part.objects, kinds)
    checks = judging.judge(case, options)
    if part.snapshot:
        checks += _unpublished_inputs(part, part.snapshot, judged)
    if only is not None or part.proof:
        return checks
    with tempfile.TemporaryDirectory(prefix="ledger-") as folder:
        if part.snapshot:
            checks += recomputing.check_snapshot_tables(part, part.snapshot, kinds, Path(folder))
            return checks + recomputing.check_freeze(part, part.records[-1], lineage, kinds)[0]
        checks += recomputing.check_ledger_tables(part, kinds, Path(folder))
    for freeze in (record for record in lineage.live if record.step == records.FREEZE):
        for found in recomputing.check_freeze(part, freeze, lineage, kinds)[0]:
            suffix = "" if found.subject == freeze.label else f" of record {freeze.index}"
            checks.append(replace(found, subject=found.subject + suffix))
    return checks


def why_unprovable(proof: Proof) -> str | None:
    """Say why a proof file holds too little for the level `full`, if it does."""
    if proof.target.step == records.FREEZE:
        return "a frozen number rests on its whole snapshot: verify that"
    if not proof.lineage:
        return "this proof carries no lineage to check: make one with prove --lineage"
    return None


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
            with failing_closed():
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
