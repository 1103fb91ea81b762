"""The JSON documents on the way to a bound, as frozen values and as stored bytes."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass
from typing import ClassVar, Literal, TypeVar

from ledger.disk import documents, schemas
from ledger.formats.chemistry.documents import Orbitals, Tier
from ledger.formats.chemistry.ids import basis_label
from ledger.formats.chemistry.state.steps import BOUND_FILE, BOUND_STEP
from ledger.records import Record

MAX_DETERMINANTS = 20_000_000
MAX_SOLVED_ORBITALS = 12
"""The verifier finds the exact energy of a problem with at most this many orbitals."""

Method = Literal["submitted", "sqd", "uniform", "sci"]


@dataclass(frozen=True, kw_only=True)
class PackedIntegrals:
    """The fields of `Integrals` that need no exact solution. The two-body ones are a file apart."""

    SCHEMA: ClassVar[str] = "bound-integrals"

    molecule_sha256: str
    two_body_sha256: str
    active_orbitals: int
    alpha_electrons: int
    beta_electrons: int
    coefficients: tuple[tuple[float, ...], ...]
    core_ha: float
    one_body: tuple[float, ...]
    start: str
    """The determinant whose energy is `hf_ha`, in hexadecimal, with the spins interleaved."""
    hf_ha: float


@dataclass(frozen=True)
class Counts:
    """How often each bit string was drawn. It reads beta then alpha, each with orbital 0 last."""

    SCHEMA: ClassVar[str] = "bound-counts"

    counts: Mapping[str, int]


@dataclass(frozen=True)
class Subspace:
    """The span of every pair of one alpha and one beta string, each in hexadecimal."""

    SCHEMA: ClassVar[str] = "bound-subspace"

    alpha: tuple[str, ...]
    beta: tuple[str, ...]


@dataclass(frozen=True, kw_only=True)
class Bound:
    """Every number that is claimed of one state for one problem."""

    SCHEMA: ClassVar[str] = "bound-entry"

    molecule_sha256: str
    integrals_sha256: str
    problem_sha256: str
    state_sha256: str
    rotation_sha256: str | None
    molecule: str
    basis: str
    orbitals: Orbitals
    active_orbitals: int
    alpha_electrons: int
    beta_electrons: int
    method: Method
    determinants: int
    energy_ha: float
    spin_squared: float
    reference_ha: float | None
    gap_mha: float | None
    tier: Tier | None
    chemical_accuracy: bool | None
    claim: str | None
    """A paper's energy in hartree, as text, because its number of digits matters."""
    published_ha: float | None
    published_source: str | None
    control_of: str | None
    """The digest of the SQD bound for which this one was made as a control."""


_Document = TypeVar("_Document", PackedIntegrals, Counts, Subspace, Bound)


def dump(document: PackedIntegrals | Counts | Subspace | Bound) -> bytes:
    """Return the bytes to store."""
    return documents.dump({"schema": f"{document.SCHEMA}/1", **asdict(document)})


def load(kind: type[_Document], data: bytes) -> _Document:
    """Read a stranger's bytes, or raise a LedgerError that says what is wrong with them."""
    what = f"the {kind.SCHEMA} document"
    return documents.typed(schemas.load(data, kind.SCHEMA, what), kind, what)


def bound_id(bound: Bound, digest: str) -> str:
    """Return an id such as N2_ccpvdz_BOUND_SQD_v1__sha256_0123456789abcdef."""
    name = f"{bound.molecule}_{basis_label(bound.basis)}_BOUND_{bound.method.upper()}_v1"
    return f"{name}__sha256_{digest[:16]}"


def bound_sha256(record: Record) -> str | None:
    """Return the digest of the bound that a record made, or None if it made none."""
    return record.outputs.get(BOUND_FILE) if record.step == BOUND_STEP else None
