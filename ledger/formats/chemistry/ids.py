"""An entry's id, which is derived from its digest and never stored in it."""

from ledger.formats.chemistry.documents import Entry, MappingName
from ledger.formats.chemistry.steps import ENTRY_FILE, ENTRY_STEP
from ledger.records import Record

MAPPING_CODES: dict[MappingName, str] = {
    "jordan_wigner": "JW",
    "parity": "PAR",
    "bravyi_kitaev": "BK",
}
_BASIS_SPELLING = str.maketrans("*+", "sp", "-,()")


def basis_label(basis: str) -> str:
    """Spell a basis as an id does: 6-31g* becomes 631gs."""
    return basis.translate(_BASIS_SPELLING)


def entry_id(entry: Entry, digest: str) -> str:
    """Return an id such as LiH_ccpvdz_PAR_UCCSD_v1_tapered__sha256_0123456789abcdef."""
    parts = [
        entry.molecule,
        basis_label(entry.basis),
        MAPPING_CODES[entry.mapping],
        entry.ansatz.upper(),
        "v1_casscf" if entry.orbitals == "casscf" else "v1",
        "tapered" if entry.tapered else "untapered",
    ]
    return f"{'_'.join(parts)}__sha256_{digest[:16]}"


def entry_sha256(record: Record) -> str | None:
    """Return the digest of the entry that a record made, or None if it made none."""
    return record.outputs.get(ENTRY_FILE) if record.step == ENTRY_STEP else None
