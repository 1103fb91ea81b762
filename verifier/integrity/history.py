"""Checks a whole log from its bytes alone: no cache and no table is consulted.

1. The checkpoint's root is the Merkle root of the first `size` lines of the log.
2. No digest is there twice, and each is an envelope that `ledger.store.authority` admits.
3. A key that is active after the last record signed the checkpoint.
4. A retraction names an earlier record, which is neither a key record nor a retraction.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field

from ledger import records
from ledger.checks import Check, Status, attempt, from_error
from ledger.errors import LedgerError
from ledger.kinds import Read
from ledger.output.progress import track
from ledger.output.text import count
from ledger.records import Record
from ledger.signing.keys import PublicKey
from ledger.store import checkpoints, log, merkle
from ledger.store.authority import Authority


@dataclass
class History:
    """A log as far as it could be read, and the checks that were made on it."""

    authority: Authority = field(default_factory=Authority)
    digests: Sequence[str] = ()
    records: list[Record] = field(default_factory=list)
    checkpoint_signers: Sequence[PublicKey] = ()
    checks: list[Check] = field(default_factory=list)

    @property
    def whole(self) -> bool:
        """Whether every check on the log passed."""
        return all(check.status is Status.OK for check in self.checks)


def check_log(subject: str, signed: bytes, lines: bytes, read: Read) -> History:
    """Prove the four rules above of a signed checkpoint and the lines of its log."""
    history = History()
    try:
        claimed = checkpoints.unverified(signed)
        history.digests = log.split(log.committed(lines, claimed.size))
    except LedgerError as error:
        history.checks.append(from_error(subject, "log", error))
        return history

    def root() -> str:
        if merkle.root(checkpoints.leaves(history.digests)) != claimed.root:
            raise LedgerError(
                f"{log.LOG} does not have the checkpoint's root: "
                "a record was changed, dropped or reordered"
            )
        if len(set(history.digests)) < claimed.size:
            raise LedgerError(f"{log.LOG} holds a record twice")
        return f"{count(claimed.size, 'record')} under the checkpoint's Merkle root"

    def signature() -> str:
        authority = history.authority
        history.checkpoint_signers = checkpoints.signers(signed, authority.origin, authority.active)
        return f"{authority.origin}, signed by {history.checkpoint_signers[0].id}"

    history.checks.append(attempt(subject, "log", root))
    history.checks += _admit_all(subject, history, read)
    if history.records:
        history.checks.append(attempt(subject, "checkpoint", signature))
    return history


def extends(history: History, old_checkpoint: bytes, what: str) -> str:
    """Prove that the log only appended to the one that an older checkpoint signed."""
    if not history.whole:
        raise LedgerError("the log is broken, so it extends nothing")
    old, leaves = checkpoints.unverified(old_checkpoint, what), checkpoints.leaves(history.digests)
    # A later checkpoint may be signed by a key that this log has yet to name, so this comes first.
    if checkpoints.belongs_to(old.origin, history.authority.origin) and old.size > len(leaves):
        raise LedgerError(
            f"it is older than {what}, with {len(leaves)} records against {old.size}: "
            "swap the two, or else its history was rolled back"
        )
    checkpoints.signers(old_checkpoint, history.authority.origin, history.authority.tenures, what)
    if merkle.root(leaves[: old.size]) != old.root:
        raise LedgerError(f"history was rewritten: the first {old.size} records have changed")
    return f"only appended {count(len(leaves) - old.size, 'record')} to the {old.size} of {what}"


def _admit_all(subject: str, history: History, read: Read) -> list[Check]:
    faults, retractable = [], set[str]()
    digests = track(history.digests, "Checking signatures", len(history.digests), after=0.5)
    for index, digest in enumerate(digests):
        try:
            record = history.authority.admit(read(digest), index, digest)
            if record.step == records.RETRACT and record.parameters["record"] not in retractable:
                raise LedgerError(f"{record.label} names no earlier record that can be retracted")
        except LedgerError as error:
            faults.append(Check(subject, "records", Status.FAILED, f"at {index}: {error}"))
            if not index:
                break  # With no first key, every later record would fail for that one reason.
            retractable.add(digest)
            continue
        history.records.append(record)
        if record.step not in records.HOUSEKEEPING:
            retractable.add(digest)
    detail = f"{count(len(history.records), 'record')}, each signed by a key active at its place"
    return faults or [Check(subject, "records", Status.OK, detail)]
