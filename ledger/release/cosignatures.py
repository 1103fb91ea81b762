"""Co-signatures: an auditor's in-toto Statement, in a DSSE envelope, on a manifest's digest."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from ledger.disk import documents, schemas
from ledger.errors import LedgerError
from ledger.records import STATEMENT
from ledger.release import manifest
from ledger.signing import dsse
from ledger.signing.keys import PublicKey, SigningKey

PREDICATE = "urn:artifact-ledger:audit:1"


@dataclass(frozen=True)
class Cosignature:
    key: PublicKey
    manifest_sha256: str
    audit: Mapping[str, Any]


def sign(manifest_sha256: str, audit: Mapping[str, Any], key: SigningKey) -> bytes:
    statement = {
        "_type": STATEMENT,
        "subject": [{"name": manifest.NAME, "digest": {"sha256": manifest_sha256}}],
        "predicateType": PREDICATE,
        "predicate": {**audit, "key": key.public.openssh},
    }
    schemas.validate(statement, "cosignature", "the co-signature")
    return dsse.seal(documents.dump(statement), [key])


def open_verified(data: bytes, what: str) -> Cosignature:
    """Check that the key it names signed a co-signature. The caller decides whether to trust it."""
    envelope = dsse.parse_statement(data, what)
    statement = schemas.load(envelope.unverified_payload, "cosignature", what)
    key = PublicKey.from_openssh(statement["predicate"]["key"])
    if not envelope.signers([key]):
        raise LedgerError(f"{what} has no valid signature by the key that it names")
    return Cosignature(key, statement["subject"][0]["digest"]["sha256"], statement["predicate"])
