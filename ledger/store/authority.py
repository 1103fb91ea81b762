"""The rules on who may sign at each place in a log. This module does no input or output.

1. Record 0, and no other, is `ledger/init`. It names the origin and a first key, which signs it.
2. Every later record carries that origin, and is signed by a key that is active at its place.
3. `ledger/authorize` makes a key active that the log has never named.
4. `ledger/rotate` is signed by an active key and by a new one, which takes its place.
5. `ledger/revoke` ends a key, and is signed by another. A key that has ended never returns.
"""

import math
from collections.abc import Iterable
from dataclasses import dataclass, field, replace

from ledger import records
from ledger.errors import LedgerError
from ledger.records import Record
from ledger.signing import dsse
from ledger.signing.keys import PublicKey

MAX_KEYS = 256


@dataclass(frozen=True)
class Tenure:
    since: int
    """This is the index of the record that brought the key in."""
    identity: PublicKey
    """Keys that replaced one another by rotation are one signer, known by the first of them."""
    until: float = math.inf
    ended: str | None = None


@dataclass
class Authority:
    origin: str = ""
    tenures: dict[PublicKey, Tenure] = field(default_factory=dict)
    key_records: list[int] = field(default_factory=list)

    @property
    def active(self) -> list[PublicKey]:
        return [key for key, tenure in self.tenures.items() if not tenure.ended]

    def identity(self, key: PublicKey) -> PublicKey:
        return self.tenures[key].identity if key in self.tenures else key

    def copy(self) -> "Authority":
        return Authority(self.origin, dict(self.tenures), list(self.key_records))

    def admit(self, envelope: bytes, index: int, digest: str) -> Record:
        """Open the next record, and apply any change of keys that it makes."""
        record = self.open(envelope, index, digest)
        if record.step in records.KEY_STEPS:
            self._apply(record)
            self.key_records.append(index)
        return record

    def open(self, envelope: bytes, index: int, digest: str) -> Record:
        """Verify a record, once every change of keys before it has been admitted."""
        sealed = dsse.parse_statement(envelope, f"record {index}")
        record = records.from_statement(sealed.unverified_payload, index, digest, ())
        if (record.step == records.INIT) != (index == 0):
            raise LedgerError(f"{record.label} is out of place: a log starts with one ledger/init")
        if index and record.origin != self.origin:
            raise LedgerError(f"{record.label} belongs to {record.origin}, not to {self.origin}")
        allowed = [k for k, t in self.tenures.items() if t.since < index <= t.until]
        signers = sealed.signers(allowed if index else [_key(record)])
        if not signers:
            raise LedgerError(f"{record.label} {self._why_not(sealed.signers(self.tenures))}")
        if record.step == records.ROTATE:
            if _key(record, "old") not in signers or not sealed.signers([_key(record)]):
                raise LedgerError(f"{record.label} is not signed by both the old and the new key")
            signers = (*signers, _key(record))
        return replace(record, signers=signers)

    def _why_not(self, signers: Iterable[PublicKey]) -> str:
        if key := next((key for key in signers if self.tenures[key].ended), None):
            tenure = self.tenures[key]
            return f"is signed by {key.id}, which record {tenure.until} had {tenure.ended}"
        return "has no valid signature by a key that the log has authorised"

    def _apply(self, record: Record) -> None:
        key = _key(record)
        if record.step == records.REVOKE:
            if key not in self.tenures or self.tenures[key].ended == "revoked":
                raise LedgerError(f"{key.id} cannot be revoked: it is unknown, or revoked already")
            if record.signers == (key,):
                raise LedgerError(f"{key.id} cannot revoke itself: rotate it, or use another key")
            self._end(key, record.index, "revoked")
            return
        if key in self.tenures:
            raise LedgerError(
                f"{key.id} has been a key of this ledger since record {self.tenures[key].since}"
            )
        if len(self.tenures) >= MAX_KEYS:
            raise LedgerError(f"a ledger has at most {MAX_KEYS} keys")
        identity = key
        if record.step == records.ROTATE:
            identity = self.identity(_key(record, "old"))
            self._end(_key(record, "old"), record.index, "rotated")
        self.origin = record.origin
        self.tenures[key] = Tenure(record.index, identity)

    def _end(self, key: PublicKey, index: int, how: str) -> None:
        tenure = self.tenures[key]
        self.tenures[key] = replace(tenure, until=min(index, tenure.until), ended=how)


def pooled(authorities: Iterable[Authority]) -> Authority:
    """Combine what several logs say of keys. A key that has ended in any of them has ended."""
    tenures = [pair for authority in authorities for pair in authority.tenures.items()]
    return Authority(tenures=dict(sorted(tenures, key=lambda pair: bool(pair[1].ended))))


def _key(record: Record, name: str = "key") -> PublicKey:
    return PublicKey.from_openssh(record.parameters[name])
