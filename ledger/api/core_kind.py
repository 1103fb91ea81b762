"""The ledger's own steps, as a kind of evidence. Added files claim nothing, so prove nothing."""

from collections.abc import Iterator, Sequence

from ledger import records
from ledger.kinds import Kind, Number, Read
from ledger.output.text import count
from ledger.records import Record
from ledger.release import snapshots
from ledger.signing.keys import PublicKey
from verifier.engine.judging import check_declarations


def _summary(record: Record, read: Read) -> str:
    facts = record.parameters
    if record.step == records.RETRACT:
        return f"retracts {facts['record'][:12]}: {facts['reason']}"
    if record.step in records.KEY_STEPS:
        reason = f": {facts['reason']}" if "reason" in facts else ""
        return PublicKey.from_openssh(facts["key"]).id + reason
    if record.step == records.ADD and len(record.outputs) > 1:
        return f"{count(len(record.outputs), 'file')} added together"
    return ", ".join(record.outputs)


def _numbers(selected: Sequence[Record], read: Read) -> Iterator[Number]:
    if any(record.step == records.ADD for record in selected):
        yield Number(
            "added_files",
            "select count(distinct objects.digest) from objects join records using (record) "
            "where step = 'ledger/add' and records.digest not in (select digest from retractions)",
            "Distinct files added to the ledger and not retracted",
        )


KIND = Kind(
    name="ledger",
    steps={
        **{step: {} for step in (*records.HOUSEKEEPING, records.ADD)},
        records.FREEZE: {snapshots.DESCRIPTION: "snapshot", snapshots.NUMBERS: "numbers"},
        "ledger/doctor": {"receipt.json": "doctor-receipt"},
    },
    check=check_declarations,
    summary=_summary,
    numbers=_numbers,
)
