"""The layout of a snapshot, and `snapshot.json`, which says what of the ledger it publishes.

The last record of a snapshot's log is `ledger/freeze`. Its outputs, `snapshot.json` and
`numbers.json`, are copied to the top of the folder.
"""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any, Self

from ledger import records
from ledger.disk import documents, schemas
from ledger.errors import LedgerError
from ledger.records import Record
from ledger.signing import sshsig
from ledger.signing.keys import PublicKey
from ledger.store.authority import Authority
from ledger.store.log import CHECKPOINT, LOG
from ledger.store.objects import Objects
from ledger.versions import FORMAT

DESCRIPTION = "snapshot.json"
NUMBERS = "numbers.json"
SIGNERS = "allowed_signers"
SIGNER_PEM = "signer.pem"
GUIDE = "VERIFY.md"
ATTRIBUTES = ".gitattributes"
TOP_FILES = (DESCRIPTION, NUMBERS, SIGNERS, SIGNER_PEM, GUIDE, ATTRIBUTES, LOG, CHECKPOINT)
PRINCIPAL = "ledger"


@dataclass(frozen=True)
class Snapshot:
    name: str
    release: str
    description: str
    log_size: int
    """How many records the freeze saw, which is also the index of its own."""
    records: Sequence[int]
    """The selected records, whose outputs are published and whose results are in the tables."""
    objects: Sequence[str]
    """Added files that are published without the others that were added with them."""
    withheld: Sequence[str]
    tables: Mapping[str, Sequence[str]]
    """The columns of each Parquet table."""
    metadata: Mapping[str, Any] = field(default_factory=dict)

    @classmethod
    def parse(cls, data: bytes) -> Self:
        document = schemas.load_versioned(data, "snapshot", DESCRIPTION)
        del document["format"]
        document["log_size"] = int(document["log_size"])  # To JSON Schema, 1.0 is an integer.
        document["records"] = sorted({*map(int, document["records"])})
        return cls(**document)

    def dump(self) -> bytes:
        return documents.dump({"format": FORMAT} | asdict(self))

    def in_scope(self, history: Iterable[Record]) -> dict[str, int]:
        """The objects, withheld or not, that belong to the snapshot, with their sizes."""
        selected, single = {*self.records, self.log_size}, set(self.objects)
        return {
            digest: record.sizes[name]
            for record in history
            for name, digest in record.outputs.items()
            if record.index in selected or record.step in records.HOUSEKEEPING or digest in single
        }

    def view(self, folder: Path, history: Sequence[Record]) -> Objects:
        """A folder's objects, as a reader of this snapshot sees them."""
        withheld = set(self.withheld)
        present = {*self.in_scope(history), *(record.digest for record in history)}

        def absence(digest: str) -> str | None:
            if digest in withheld:
                return "is withheld from this snapshot"
            return None if digest in present else "is not part of this snapshot"

        return Objects(folder, absence)


def is_snapshot(folder: Path) -> bool:
    """True even with one file lost, so that damage cannot make it pass for a plain release."""
    own = sum((folder / name).exists() for name in (DESCRIPTION, SIGNER_PEM, SIGNERS))
    shared = sum((folder / name).exists() for name in (CHECKPOINT, LOG, "objects"))
    return own >= 1 and shared >= 1 and own + shared >= 3


def refuse_newer(folder: Path) -> None:
    """Before anything else is read, since a newer format may have changed all of it."""
    try:
        described = documents.parse(documents.read_bytes(folder / DESCRIPTION), DESCRIPTION)
    except LedgerError:
        return  # Damage is for the manifest to name.
    schemas.refuse_newer(described, DESCRIPTION)


def table_file(name: str) -> str:
    return f"tables/{name}.parquet"


def key_files(authority: Authority, signer: PublicKey) -> dict[str, bytes]:
    lines = [f'{PRINCIPAL} namespaces="{sshsig.NAMESPACE}" {k.openssh}\n' for k in authority.active]
    return {SIGNERS: "".join(lines).encode(), SIGNER_PEM: signer.pem.encode()}


def listed_in(folder: Path, listing: Iterable[str]) -> list[str]:
    """The snapshots that lie under another manifest, outermost only."""
    marks = (f"/{DESCRIPTION}", f"/{CHECKPOINT}")
    found: list[str] = []
    for inner in sorted({path.rpartition("/")[0] for path in listing if path.endswith(marks)}):
        if is_snapshot(folder / inner) and not inner.startswith(tuple(f"{f}/" for f in found)):
            found.append(inner)
    return found
