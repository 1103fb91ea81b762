"""Tells the authors of what is published from the other keys that have signed something.

A snapshot carries its whole log, so it also has records by co-authors whose work it leaves out.
Such a key is a bystander, and need not be trusted, if none of its records could have changed what
is published. Each of these could: a published step, a revocation, a retraction of another key's
record, and any record at all if a frozen number reads the tables that describe the whole log.
"""

from ledger import records
from ledger.checks import Check, Status
from ledger.errors import LedgerError
from ledger.records import Record
from ledger.release import snapshots
from ledger.signing.keys import PublicKey
from verifier.integrity.inspection import Part
from verifier.integrity.trust import Trust

PACKERS_WORD = "the report, the citation and the licence are only the packer's word"


def bystanders(part: Part, trust: Trust) -> set[PublicKey]:
    """Find the untrusted keys that could not have changed what a snapshot publishes."""
    doubted = {key for key in part.signatures.signers if trust.covers(key) is False}
    if not (doubted and part.snapshot and part.history) or _reads_the_whole_log(part):
        return set()
    history, selected = part.records, set(part.snapshot.records)
    single, by_digest = set(part.snapshot.objects), {record.digest: record for record in history}

    def bears_on_it(record: Record) -> bool:
        if record.step == records.RETRACT:
            return by_digest[record.parameters["record"]].signers != record.signers
        if record.step == records.ADD and not single.isdisjoint(record.outputs.values()):
            return True
        return record.index in selected or record.step == records.REVOKE or record is history[-1]

    sealing = [*part.signatures.vouching, *part.history.checkpoint_signers, part.signatures.bag]
    involved = {key for record in history if bears_on_it(record) for key in record.signers}
    return doubted - involved - set(sealing)


def packer(part: Part) -> PublicKey | None:
    """Give the key that signed an archive's bag, unless it is an author's."""
    return None if part.signatures.bag in part.signatures.authority.tenures else part.signatures.bag


def check_packer(subject: str, key: PublicKey, trust: Trust) -> list[Check]:
    """Warn a reader who names trusted keys that the bag's own files rest on none of them."""
    if trust.covers(key) is not False:
        return []
    detail = f"{key.id} packed it, and is not trusted: {PACKERS_WORD}"
    return [Check(subject, "trust", Status.WARNING, detail)]


def _reads_the_whole_log(part: Part) -> bool:
    from ledger import sql  # A check of integrity seldom comes here, and starts sooner without.
    from ledger.release import numbers
    from ledger.store import rows

    try:
        frozen = numbers.Frozen.parse(
            part.objects.read(part.records[-1].outputs[snapshots.NUMBERS])
        )
    except LedgerError:
        return True
    return any(sql.mentioned(number.sql, rows.HISTORY) for number in frozen.numbers)
