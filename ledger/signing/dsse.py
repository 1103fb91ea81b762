"""DSSE envelopes, signed with Ed25519.

An envelope is JSON: `payload` (base64), `payloadType` and `signatures`, each a `keyid` and a `sig`.
The signed bytes are `DSSEv1 <len(type)> <type> <len(payload)> <payload>`. A `keyid` is only a hint.
"""

import base64
import binascii
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from ledger.disk import documents, schemas
from ledger.errors import LedgerError
from ledger.signing.keys import PublicKey, SigningKey

IN_TOTO = "application/vnd.in-toto+json"


@dataclass(frozen=True)
class Envelope:
    """A parsed envelope. Its payload deserves no belief until `signers` has named someone."""

    payload_type: str
    unverified_payload: bytes
    signatures: Sequence[tuple[str, bytes]]

    def signers(self, keys: Iterable[PublicKey]) -> tuple[PublicKey, ...]:
        """The distinct keys, among those given, that signed it."""
        message = pae(self.payload_type, self.unverified_payload)
        untried = list(keys)
        found = []
        for hint, signature in self.signatures:
            for key in sorted(untried, key=lambda key: key.id != hint):
                if key.verifies(signature, message):
                    found.append(key)
                    untried.remove(key)
                    break
        return tuple(found)


def pae(payload_type: str, payload: bytes) -> bytes:
    kind = payload_type.encode()
    return b"DSSEv1 %d %b %d %b" % (len(kind), kind, len(payload), payload)


def seal(payload: bytes, keys: Iterable[SigningKey]) -> bytes:
    message = pae(IN_TOTO, payload)
    signatures = [
        {"keyid": key.public.id, "sig": base64.b64encode(key.sign(message)).decode()}
        for key in keys
    ]
    body = base64.b64encode(payload).decode()
    return documents.dump({"payload": body, "payloadType": IN_TOTO, "signatures": signatures})


def parse(data: bytes, what: str) -> Envelope:
    envelope = schemas.load(data, "envelope", what)
    try:
        signatures = [(s.get("keyid", ""), _decode(s["sig"])) for s in envelope["signatures"]]
        return Envelope(envelope["payloadType"], _decode(envelope["payload"]), signatures)
    except (binascii.Error, ValueError) as error:
        raise LedgerError(f"{what} holds bad base64") from error


def parse_statement(data: bytes, what: str) -> Envelope:
    envelope = parse(data, what)
    if envelope.payload_type != IN_TOTO:
        raise LedgerError(f"{what} has the payload type {envelope.payload_type!r}, not {IN_TOTO}")
    return envelope


def _decode(text: str) -> bytes:
    return base64.b64decode(text.replace("-", "+").replace("_", "/"), validate=True)
