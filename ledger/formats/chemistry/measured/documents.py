"""The stored documents of a measured energy. In every string, character i is qubit i."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass
from typing import ClassVar, Literal, TypeVar

from ledger.disk import documents, schemas
from ledger.formats.chemistry.documents import Term
from ledger.formats.chemistry.ids import basis_label
from ledger.formats.chemistry.measured.steps import ESTIMATE_FILE, ESTIMATE_STEP
from ledger.records import Record

MAX_SCALE = 15
MAX_SCALES = 5

Extrapolation = Literal["richardson", "linear"]
Tally = Mapping[str, int]
"""How often one circuit gave each bit string."""


@dataclass(frozen=True)
class Group:
    """Terms that one circuit measures together, with each qubit along its letter of `basis`."""

    basis: str
    terms: tuple[Term, ...]


@dataclass(frozen=True, kw_only=True)
class Plan:
    """An entry's Hamiltonian on its circuit's own qubits, as a constant and groups of terms."""

    SCHEMA: ClassVar[str] = "measured-plan"

    entry_sha256: str
    constant_ha: float
    groups: tuple[Group, ...]

    @property
    def qubits(self) -> int:
        return len(self.groups[0].basis)


@dataclass(frozen=True)
class Series:
    """A tally for each group, from a circuit that was folded to `scale` times its length."""

    scale: int
    tallies: tuple[Tally, ...]


@dataclass(frozen=True)
class Calibration:
    """What was read after preparing every qubit in 0, and after preparing every qubit in 1."""

    zeros: Tally
    ones: Tally


@dataclass(frozen=True, kw_only=True)
class Simulation:
    """The probabilities of a two-qubit gate's depolarising and of a misread bit, and the seed."""

    noise: float
    readout_error: float
    seed: int


@dataclass(frozen=True, kw_only=True)
class Counts:
    """The raw runs, by ascending scale. Where they came from is the signer's word."""

    SCHEMA: ClassVar[str] = "measured-counts"

    plan_sha256: str
    series: tuple[Series, ...]
    calibration: Calibration | None = None
    device: str | None = None
    simulation: Simulation | None = None


@dataclass(frozen=True, kw_only=True)
class Energies:
    """An estimate and its standard error after every correction, and the same before any."""

    energy_ha: float
    error_ha: float
    raw_energy_ha: float
    raw_error_ha: float


@dataclass(frozen=True, kw_only=True)
class Assessment:
    """What the verifier finds when it holds an estimate against the circuit without noise."""

    ideal_error_ha: float
    """The standard error that these shots would have, uncorrected, on a perfect device."""
    agrees_with_ideal: bool
    below_reference: bool
    too_regular: bool


@dataclass(frozen=True, kw_only=True)
class Estimate:
    """Every number that is claimed of one set of counts."""

    SCHEMA: ClassVar[str] = "measured-estimate"

    entry_sha256: str
    plan_sha256: str
    counts_sha256: str
    molecule: str
    basis: str
    extrapolation: Extrapolation | None
    energies: Energies
    assessment: Assessment


_Document = TypeVar("_Document", Plan, Counts, Estimate)


def dump(document: Plan | Counts | Estimate) -> bytes:
    """Return the bytes to store."""
    return documents.dump({"schema": f"{document.SCHEMA}/1", **asdict(document)})


def load(kind: type[_Document], data: bytes) -> _Document:
    """Read a stranger's bytes, or raise a LedgerError that says what is wrong with them."""
    what = f"the {kind.SCHEMA} document"
    return documents.typed(schemas.load(data, kind.SCHEMA, what), kind, what)


def estimate_id(estimate: Estimate, digest: str) -> str:
    """Return an id such as measured_LiH_ccpvdz_v1__sha256_0123456789abcdef.

    It does not begin with the molecule, so a prefix that named the circuit's entry still does.
    """
    return f"measured_{estimate.molecule}_{basis_label(estimate.basis)}_v1__sha256_{digest[:16]}"


def estimate_sha256(record: Record) -> str | None:
    """Return the digest of the estimate that a record made, or None if it made none."""
    return record.outputs.get(ESTIMATE_FILE) if record.step == ESTIMATE_STEP else None
