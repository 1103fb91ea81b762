"""DSSE envelopes, signed with Ed25519.

An envelope is JSON: `payload` (base64), `payloadType` and `signatures`, each a `keyid` and a `sig`.
The signed bytes are `DSSEv1 <len(type)> <type> <len(payload)> <payload>`. A `keyid` is only a hint.
"""

import base64
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from ledger.disk import documents, schemas
from ledger.errors import LedgerError
from ledger.signing.keys import PublicKey, SigningKey

IN_TOTO = "application/vnd.in-toto+json"


@dataclass(frozen=True)
class Envelope:
    """A parsed envelope. Do not believe its payload until `signers` has returned a key."""

    payload_type: str
    unverified_payload: bytes
    signatures: Sequence[tuple[str, bytes]]

    def signers(self, keys: Iterable[PublicKey]) -> tuple[PublicKey, ...]:
        """Return the distinct keys, among those given, that signed this envelope."""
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
    """Give the bytes that are signed, which DSSE calls the pre-authentication encoding."""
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


def parse_statement(data: bytes, what: str, payload_type: str = IN_TOTO) -> Envelope:
    envelope = schemas.load(data, "envelope", what)
    if (found := envelope["payloadType"]) != payload_type:
        raise LedgerError(f"{what} has the payload type {found!r}, not {payload_type}")
    try:
        signatures = [(s.get("keyid", ""), _decode(s["sig"])) for s in envelope["signatures"]]
        return Envelope(payload_type, _decode(envelope["payload"]), signatures)
    except ValueError as error:
        raise LedgerError(f"{what} holds bad base64") from error


def _decode(text: str) -> bytes:
    return base64.b64decode(text.replace("-", "+").replace("_", "/"), validate=True)
