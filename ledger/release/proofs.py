"""Proofs: one JSON file that shows, offline, that a record is in a signed log.

A proof holds the checkpoint, and the record and the log's key records, each with its inclusion
proof. With `lineage` it also holds every record and object that the result rests on, and is an
entry file. It cannot show that no later record retracts the result or revokes a key.
"""

import base64
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from ledger import records
from ledger.disk import documents, files, schemas
from ledger.errors import LedgerError
from ledger.records import Record
from ledger.signing.keys import PublicKey
from ledger.store import checkpoints, merkle
from ledger.store.authority import Authority
from ledger.store.lineage import Lineage
from ledger.store.log import Log, split
from ledger.store.objects import Objects, place
from ledger.versions import FORMAT

MARK = "ledger-proof"


@dataclass(frozen=True)
class Proof:
    """A proof whose signatures, inclusion proofs and digests hold."""

    subject: str
    target: Record
    lineage: bool
    size: int
    checkpoint_signers: Sequence[PublicKey]
    authority: Authority
    carried: Mapping[int, Record]
    contents: Mapping[str, bytes]

    def record(self, index: int) -> Record:
        if index not in self.carried:
            raise LedgerError(f"the proof does not carry record {index}")
        return self.carried[index]

    def records(self, start: int = 0) -> Iterator[Record]:
        return (record for index, record in self.carried.items() if index >= start)

    def unpack(self, folder: Path) -> Objects:
        for digest, data in self.contents.items():
            (folder / place(digest)).parent.mkdir(parents=True, exist_ok=True)
            with files.writing(folder):
                (folder / place(digest)).write_bytes(data)
        return Objects(folder, lambda d: None if d in self.contents else "is not in this file")


def resembles_proof(path: Path) -> bool:
    """Tell whether a file bears the mark of a proof, even if it is damaged."""
    return MARK.encode() in documents.read_bytes(path)


def is_proof(path: Path) -> bool:
    """Tell whether a file is a JSON document that calls itself a proof. Nothing is verified."""
    try:
        document = resembles_proof(path) and documents.parse(documents.read_bytes(path), path.name)
    except LedgerError:
        return False
    return isinstance(document, dict) and document.get("schema") == MARK


def needed_objects(lineage: Iterable[Record]) -> set[str]:
    """Give the digests that an entry file must carry. An added file counts only if it was used."""
    return {
        digest
        for record in lineage
        if record.step != records.ADD and record.step not in records.HOUSEKEEPING
        for digest in (*record.inputs.values(), *record.outputs.values())
    }


def build(
    log: Log,
    subject: str,
    target: Record,
    ancestors: Sequence[Record] | None,
    contents: Mapping[str, bytes],
) -> bytes:
    leaves = checkpoints.leaves(split(log.lines))
    indexes = {target.index, *log.authority.key_records, *(r.index for r in ancestors or ())}
    document = {
        "schema": MARK,
        "format": FORMAT,
        "subject": subject,
        "record": target.index,
        "lineage": ancestors is not None,
        "checkpoint": log.signed_checkpoint.decode(),
        "records": [
            {
                "index": index,
                "envelope": log.objects.read(log.record(index).digest).decode(),
                "inclusion": [node.hex() for node in merkle.prove_inclusion(leaves, index)],
            }
            for index in sorted(indexes)
        ],
        "objects": {digest: base64.b64encode(data).decode() for digest, data in contents.items()},
    }
    data = documents.dump(document)
    check(data, "the proof")
    return data


def check(data: bytes, what: str) -> Proof:
    """Verify that each record of a proof is signed, and is in the log that the checkpoint signs."""
    document = schemas.load_versioned(data, "proof", what)
    signed = document["checkpoint"].encode()
    claimed = checkpoints.unverified(signed)
    authority, carried = Authority(), dict[int, Record]()
    for item in document["records"]:
        index, envelope = int(item["index"]), item["envelope"].encode()
        if index <= next(reversed(carried), -1):
            raise LedgerError(f"{what} does not list its records in the order of the log")
        digest = documents.sha256(envelope)
        path = [bytes.fromhex(node) for node in item["inclusion"]]
        [leaf] = checkpoints.leaves([digest])
        try:
            merkle.check_inclusion(leaf, index, claimed.size, path, claimed.root)
        except LedgerError as error:
            raise LedgerError(f"record {index}: {error}") from error
        carried[index] = authority.admit(envelope, index, digest)
    signers = checkpoints.signers(signed, authority.origin, authority.active)
    if document["record"] not in carried:
        raise LedgerError(f"{what} does not carry record {document['record']}")
    contents = _contents(document["objects"], carried.values())
    if document["lineage"] and (lacking := needed_objects(carried.values()) - contents.keys()):
        raise LedgerError(f"object {min(lacking)} is missing")
    target, subject = carried[document["record"]], document["subject"]
    if retraction := Lineage(list(carried.values())).retractions.get(target.digest):
        raise LedgerError(f"{target.label} is retracted: {retraction.parameters['reason']}")
    return Proof(
        subject, target, document["lineage"], claimed.size, signers, authority, carried, contents
    )


def _contents(encoded: Mapping[str, str], carried: Iterable[Record]) -> dict[str, bytes]:
    outputs = {digest for record in carried for digest in record.outputs.values()}
    contents = {}
    for digest, text in encoded.items():
        try:
            contents[digest] = base64.b64decode(text, validate=True)
        except ValueError as error:
            raise LedgerError(f"object {digest} is not base64") from error
        if documents.sha256(contents[digest]) != digest:
            raise LedgerError(f"object {digest} is damaged")
        if digest not in outputs:
            raise LedgerError(f"object {digest} is the output of no record in the file")
    return contents
