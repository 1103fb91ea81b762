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

_OPTIONAL = ("figures", "earlier", "stale_reason")
"""These keys are left out when empty, so that readers which do not know them can still read."""


@dataclass(frozen=True)
class Figure:
    """A file that a manuscript shows as it is."""

    name: str
    file: str
    """This is its path as the suite gives it."""
    sha256: str
    description: str = ""
    printed: str = ""


@dataclass(frozen=True)
class Earlier:
    """What an earlier freeze gave, where that differs from this one, as the author states it."""

    record: int
    release: str
    values: Mapping[str, Any]
    figures: Mapping[str, str]
    """This maps the name of a figure to the digest that it had."""


@dataclass(frozen=True)
class Snapshot:
    name: str
    release: str
    description: str
    log_size: int
    """The freeze saw this many records, so this is also the index of the freeze's own record."""
    records: Sequence[int]
    """These records were selected, so their outputs and their rows are published."""
    objects: Sequence[str]
    """These added files are published without the others that were added with them."""
    withheld: Sequence[str]
    tables: Mapping[str, Sequence[str]]
    """This names the columns of each Parquet table."""
    metadata: Mapping[str, Any] = field(default_factory=dict)
    figures: Sequence[Figure] = ()
    earlier: Sequence[Earlier] = ()
    stale_reason: str = ""
    """The author's reason for freezing what rests on a superseded file."""

    @classmethod
    def parse(cls, data: bytes) -> Self:
        document = schemas.load_versioned(data, "snapshot", DESCRIPTION)
        del document["format"]
        document["log_size"] = int(document["log_size"])  # To JSON Schema, 1.0 is an integer.
        document["records"] = sorted({*map(int, document["records"])})
        document["figures"] = tuple(Figure(**figure) for figure in document.get("figures", ()))
        document["earlier"] = tuple(Earlier(**freeze) for freeze in document.get("earlier", ()))
        return cls(**document)

    def dump(self) -> bytes:
        stated = {key: v for key, v in asdict(self).items() if v or key not in _OPTIONAL}
        return documents.dump({"format": FORMAT} | stated)

    def in_scope(self, history: Iterable[Record]) -> dict[str, int]:
        """Give the size of each object that belongs to the snapshot, withheld or not, by digest."""
        selected, single = {*self.records, self.log_size}, set(self.objects)
        return {
            digest: record.sizes[name]
            for record in history
            for name, digest in record.outputs.items()
            if record.index in selected or record.step in records.HOUSEKEEPING or digest in single
        }

    def view(self, folder: Path, history: Sequence[Record]) -> Objects:
        """Give access to a folder's objects, but only to those that this snapshot publishes."""
        withheld = set(self.withheld)
        present = {*self.in_scope(history), *(record.digest for record in history)}

        def absence(digest: str) -> str | None:
            if digest in withheld:
                return "is withheld from this snapshot"
            return None if digest in present else "is not part of this snapshot"

        return Objects(folder, absence)


def is_snapshot(folder: Path) -> bool:
    """Tell whether a folder is a snapshot. Losing a file must not make it a plain release."""
    own = sum((folder / name).exists() for name in (DESCRIPTION, SIGNER_PEM, SIGNERS))
    shared = sum((folder / name).exists() for name in (CHECKPOINT, LOG, "objects"))
    return own >= 1 and shared >= 1 and own + shared >= 3


def refuse_newer(folder: Path) -> None:
    """Refuse a snapshot of a newer format. Call it first, as that may have changed any file."""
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
    """Find the snapshots among the paths that a manifest lists. Nested ones are left out."""
    marks = (f"/{DESCRIPTION}", f"/{CHECKPOINT}")
    found: list[str] = []
    for inner in sorted({path.rpartition("/")[0] for path in listing if path.endswith(marks)}):
        if is_snapshot(folder / inner) and not inner.startswith(tuple(f"{f}/" for f in found)):
            found.append(inner)
    return found
