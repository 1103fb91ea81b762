"""The rows that VQE records add to the tables. An entry's row says which state it is of."""

from collections.abc import Iterator, Sequence

from ledger.formats.chemistry import codec, steps, tables
from ledger.formats.chemistry.documents import Entry, Molecule
from ledger.formats.chemistry.identity import formula, scan_point
from ledger.formats.chemistry.ids import entry_id, entry_sha256
from ledger.kinds import Number, Read
from ledger.records import Record
from ledger.results import Row
from verifier.chemistry import labels


def entry_row(digest: str, read: Read) -> Row:
    """Return an entry as a row of the table `entries`."""
    entry = codec.load(Entry, read(digest))
    molecule = codec.load(Molecule, read(entry.molecule_sha256))
    values = vars(entry) | vars(entry.resources)
    values |= {
        "id": entry_id(entry, digest),
        "origin": "ledger",
        "verdict": "verified",
        "entry_sha256": digest,
        "charge": molecule.charge,
        "spin": molecule.spin,
        "geometry": tables.geometry_text(molecule.atoms) or None,
        "formula": formula(molecule.atoms, molecule.charge) or None,
        "irrep": molecule.irrep,
        "root": molecule.root,
        "excited_state": labels.is_excited(molecule, entry.integrals_sha256, read),
        "conventions": str(entry.conventions) if entry.conventions else None,
        "tied_to_molecule": True,
    }
    if point := scan_point(molecule):
        values |= {
            "curve": point.curve,
            "coordinate_name": point.variable,
            "coordinate": point.coordinate,
            "coordinates": ", ".join(f"{name}={at}" for name, at in point.coordinates.items()),
        }
    values |= tables.classical_columns(entry, read)
    return {column: values.get(column) for column in tables.ENTRIES}


def rows(record: Record, read: Read) -> Iterator[tuple[str, Row]]:
    """Yield the rows that a record adds, each with the name of its table."""
    if digest := entry_sha256(record):
        yield "entries", entry_row(digest, read)
    if record.step == steps.OPTIMISE_STEP and steps.TRACE_FILE in record.outputs:
        yield "searches", tables.search_row(record, read)


def state_labels(record: Record, read: Read) -> Iterator[str]:
    """Yield the label of an entry on an excited state, which its numbers must carry too."""
    if (digest := entry_sha256(record)) and entry_row(digest, read)["excited_state"]:
        yield "excited state"


def numbers(records: Sequence[Record], read: Read) -> Sequence[Number]:
    """Return the numbers that `freeze` freezes when no suite file names any."""
    digests = list(filter(None, map(entry_sha256, records)))
    if any(entry_row(digest, read)["excited_state"] for digest in digests):
        return tables.NUMBERS_WITH_EXCITED_STATES
    return tables.NUMBERS if digests else ()
