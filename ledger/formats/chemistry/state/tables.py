"""The table of bounds, and the numbers that are frozen from it by default."""

from collections.abc import Iterator, Sequence

from ledger.formats.chemistry import codec
from ledger.formats.chemistry.documents import Molecule
from ledger.formats.chemistry.state.documents import Bound, bound_id, bound_sha256, load
from ledger.formats.chemistry.tables import geometry_text
from ledger.kinds import Columns, Number, Read
from ledger.records import Record
from ledger.results import Row

_NAMES = (
    ("VARCHAR", "id molecule basis orbitals method"),
    ("DOUBLE", "energy_ha spin_squared"),
    ("BIGINT", "determinants alpha_electrons beta_electrons active_electrons active_orbitals"),
    ("DOUBLE", "reference_ha gap_mha published_ha"),
    ("BOOLEAN", "chemical_accuracy"),
    ("VARCHAR", "tier claim published_source geometry control_of entry_sha256 problem_sha256"),
    ("VARCHAR", "molecule_sha256 integrals_sha256 state_sha256 rotation_sha256"),
)
BOUNDS: Columns = {name: kind for kind, names in _NAMES for name in names.split()}

_NUMBERS = (
    Number("bound_entries", "SELECT count(DISTINCT id) FROM bounds", "Upper bounds"),
    Number(
        "bound_energies",
        "SELECT DISTINCT id, determinants, energy_ha, spin_squared FROM bounds ORDER BY id",
        "Each upper bound, with its state's size and ⟨S²⟩",
        table=True,
    ),
    Number(
        "bound_lowest",
        "SELECT min(molecule) AS molecule, problem_sha256, min(energy_ha) AS energy_ha "
        "FROM bounds GROUP BY problem_sha256 ORDER BY 1, 2",
        "The lowest upper bound for each problem",
        table=True,
    ),
)


def bound_row(digest: str, read: Read) -> Row:
    """Return a bound as a row of the table `bounds`."""
    bound = load(Bound, read(digest))
    molecule = codec.load(Molecule, read(bound.molecule_sha256))
    values = vars(bound) | {
        "id": bound_id(bound, digest),
        "entry_sha256": digest,
        "active_electrons": bound.alpha_electrons + bound.beta_electrons,
        "geometry": geometry_text(molecule.atoms) or None,
    }
    return {column: values[column] for column in BOUNDS}


def rows(record: Record, read: Read) -> Iterator[tuple[str, Row]]:
    """Yield the row that a record adds, if it adds one, with the name of its table."""
    if digest := bound_sha256(record):
        yield "bounds", bound_row(digest, read)


def numbers(records: Sequence[Record], read: Read) -> Sequence[Number]:
    """Return the numbers that `freeze` freezes when no suite file names any."""
    return _NUMBERS if any(map(bound_sha256, records)) else ()
