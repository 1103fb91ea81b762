"""An entry's id, which is derived from its digest and never stored in it."""

from ledger.formats.chemistry.documents import Entry, MappingName

MAPPING_CODES: dict[MappingName, str] = {
    "jordan_wigner": "JW",
    "parity": "PAR",
    "bravyi_kitaev": "BK",
}
_BASIS_SPELLING = str.maketrans("*+", "sp", "-,()")


def basis_label(basis: str) -> str:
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
