"""Checks a ledger's measured energies for `verify`: their documents, and their lineage."""

from collections.abc import Iterator
from functools import partial

from ledger.checks import Check, Status, attempt
from ledger.formats.chemistry.ids import entry_sha256
from ledger.formats.chemistry.measured import steps
from ledger.formats.chemistry.measured.documents import (
    Counts,
    Estimate,
    Plan,
    estimate_sha256,
    load,
)
from ledger.formats.chemistry.steps import ENTRY_FILE
from ledger.kinds import Audit
from ledger.records import Record
from verifier.chemistry.measured.checks import judge, unproven_source
from verifier.chemistry.policy import require

_OUTPUTS = {
    steps.PLAN_STEP: steps.PLAN_FILE,
    steps.COUNTS_STEP: steps.COUNTS_FILE,
    steps.SIMULATE_STEP: steps.COUNTS_FILE,
    steps.ESTIMATE_STEP: steps.ESTIMATE_FILE,
}


def check_all(audit: Audit) -> Iterator[Check]:
    """Yield every check. The circuit's entry is an input, so its own standing carries over."""
    for record in audit.records:
        subject = record.label
        if digest := estimate_sha256(record):
            checks = judge(digest, audit.read)
            yield from checks
            subject = checks[0].subject
        elif steps.COUNTS_FILE in record.outputs:
            yield unproven_source(subject, simulated=record.step == steps.SIMULATE_STEP)
        yield attempt(subject, "lineage", partial(_check_record, record, audit))
        if audit.options.mode and (digest or steps.COUNTS_FILE in record.outputs):
            reason = "counts are random samples, which no second run would repeat"
            yield Check(subject, audit.options.mode, Status.NOT_APPLICABLE, reason)


def _check_record(record: Record, audit: Audit) -> str:
    """Prove that the record read what its document names, and that the right steps made those."""
    output = _OUTPUTS[record.step]
    require(set(record.outputs) == {output}, f"{record.label} must make {output} and nothing else")
    data = audit.read(record.outputs[output])
    if record.step == steps.PLAN_STEP:
        named = {ENTRY_FILE: load(Plan, data).entry_sha256}
    elif record.step == steps.ESTIMATE_STEP:
        estimate = load(Estimate, data)
        named = {
            ENTRY_FILE: estimate.entry_sha256,
            steps.PLAN_FILE: estimate.plan_sha256,
            steps.COUNTS_FILE: estimate.counts_sha256,
        }
    else:
        counts = load(Counts, data)
        named = {steps.PLAN_FILE: counts.plan_sha256}
        require(
            (counts.simulation is not None) == (record.step == steps.SIMULATE_STEP),
            f"{record.label} and its counts disagree on whether they were simulated",
        )
    require(record.inputs == named, f"{record.label} has other inputs than its document names")
    for name, digest in named.items():
        # An added file would be a premise, and nothing would check the reference in it.
        require(
            any(_makes(maker, name, digest) for maker in audit.made_by(digest)),
            f"{name} of {record.label} was not made by the step that makes such files",
        )
    return "the record agrees with its documents"


def _makes(maker: Record, name: str, digest: str) -> bool:
    if name == ENTRY_FILE:
        return entry_sha256(maker) == digest
    return _OUTPUTS.get(maker.step) == name and maker.outputs.get(name) == digest
