"""The stored VQE documents as frozen values. docs/vqe-format.md gives each field's meaning.

A field that its schema does not require is stored only if it differs from its default. That keeps
the bytes, and so the digests, of documents that do not use it.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import ClassVar, Literal, NamedTuple

from ledger.formats.chemistry.conventions import Conventions

MAX_ORBITALS = 64
MAX_ACTIVE_ORBITALS = 12
MAX_QUBITS = 24
MAX_GATES = 100_000
MAX_ATOMIC_ORBITALS = 300
MAX_TRACE_POINTS = 2_000
MIXED_BASIS = "mixed"

Orbitals = Literal["hf", "casscf", "given"]
MappingName = Literal["jordan_wigner", "parity", "bravyi_kitaev"]
Ansatz = Literal["uccsd", "adapt", "hea", "compact", "submitted"]
Tier = Literal["certified", "research"]


class Atom(NamedTuple):
    symbol: str
    x: float
    y: float
    z: float


class Term(NamedTuple):
    """Character i of `paulis` acts on qubit i."""

    paulis: str
    coefficient: float


class Gate(NamedTuple):
    """A named gate, or the rotation exp(-i angle P / 2) named "r" plus P's letters ("rxzy")."""

    name: str
    qubits: tuple[int, ...]
    angles: tuple[float, ...] = ()


@dataclass(frozen=True, kw_only=True)
class ScanPoint:
    """A molecule's place on a curve, along which the coordinate named `variable` changes."""

    curve: str
    variable: str
    coordinates: Mapping[str, float]

    @property
    def coordinate(self) -> float | None:
        return self.coordinates.get(self.variable)


@dataclass(frozen=True, kw_only=True)
class Molecule:
    SCHEMA: ClassVar[str] = "vqe-molecule"

    name: str
    atoms: tuple[Atom, ...]
    basis: str
    charge: int = 0
    spin: int = 0
    active_electrons: int
    active_orbitals: int
    orbitals: Orbitals
    active_indices: tuple[int, ...] = ()
    core_irreps: Mapping[str, int] = field(default_factory=dict)
    active_irreps: Mapping[str, int] = field(default_factory=dict)
    fcidump_sha256: str | None = None
    irrep: str | None = None
    root: int = 0
    element_basis: Mapping[str, str] = field(default_factory=dict)
    core_potentials: Mapping[str, str] = field(default_factory=dict)
    ghosts: tuple[Atom, ...] = ()
    avas: tuple[str, ...] = ()
    own_orbitals: tuple[tuple[float, ...], ...] = ()
    scan: ScanPoint | None = None


@dataclass(frozen=True, kw_only=True)
class Integrals:
    SCHEMA: ClassVar[str] = "vqe-integrals"

    molecule_sha256: str
    active_orbitals: int
    alpha_electrons: int
    beta_electrons: int
    coefficients: tuple[tuple[float, ...], ...]
    hf_coefficients: tuple[tuple[float, ...], ...]
    core_ha: float
    one_body: tuple[float, ...]
    two_body: tuple[float, ...]
    symmetries: tuple[int, ...]
    hf_ha: float
    reference_ha: float
    start: int | None = None
    excitation_ha: float | None = None
    lower_states: tuple[tuple[float, ...], ...] = ()

    @property
    def start_determinant(self) -> int:
        """Return the start's mask of spin orbitals. Without `start`, the first ones are filled."""
        if self.start is not None:
            return self.start
        alpha = sum(1 << 2 * orbital for orbital in range(self.alpha_electrons))
        return alpha | sum(2 << 2 * orbital for orbital in range(self.beta_electrons))


@dataclass(frozen=True)
class ClassicalEnergy:
    """An energy, or the reason that there is none."""

    energy_ha: float | None
    reason: str | None = None


@dataclass(frozen=True, kw_only=True)
class Classical:
    SCHEMA: ClassVar[str] = "vqe-classical"

    molecule_sha256: str
    mp2: ClassicalEnergy
    ccsd: ClassicalEnergy
    ccsd_t: ClassicalEnergy


@dataclass(frozen=True, kw_only=True)
class Hamiltonian:
    SCHEMA: ClassVar[str] = "vqe-hamiltonian"

    integrals_sha256: str
    mapping: MappingName
    tapered: bool
    kept_qubits: tuple[int, ...]
    decode_columns: tuple[int, ...]
    decode_offset: int
    terms: tuple[Term, ...]

    @property
    def qubits(self) -> int:
        return len(self.kept_qubits)


@dataclass(frozen=True, kw_only=True)
class Circuit:
    SCHEMA: ClassVar[str] = "vqe-circuit"

    hamiltonian_sha256: str
    ansatz: Ansatz
    start: str
    gates: tuple[Gate, ...]
    ansatz_name: str | None = None
    conventions: Conventions | None = None


@dataclass(frozen=True, kw_only=True)
class Trace:
    SCHEMA: ClassVar[str] = "vqe-trace"

    energies_ha: tuple[float, ...]
    evaluations: int
    iterations: int
    portable: bool


@dataclass(frozen=True, kw_only=True)
class Resources:
    qubits: int
    depth: int
    one_qubit_gates: int
    two_qubit_gates: int
    non_clifford_rotations: int
    t_estimate: int


@dataclass(frozen=True, kw_only=True)
class Entry:
    SCHEMA: ClassVar[str] = "vqe-entry"

    molecule_sha256: str
    integrals_sha256: str
    hamiltonian_sha256: str
    circuit_sha256: str
    classical_sha256: str | None
    molecule: str
    basis: str
    orbitals: Orbitals
    active_electrons: int
    active_orbitals: int
    mapping: MappingName
    tapered: bool
    ansatz: Ansatz
    hf_ha: float
    reference_ha: float
    energy_ha: float
    leak: float
    particle_leak: float
    spin_squared: float
    projected_energy_ha: float | None
    gap_mha: float
    margin_mha: float
    tier: Tier
    chemical_accuracy: bool
    correlation_share: float | None
    beats_hartree_fock: bool
    resources: Resources
    used_exact_state: bool = False
    ansatz_name: str | None = None
    conventions: Conventions | None = None


Document = Molecule | Integrals | Classical | Hamiltonian | Circuit | Trace | Entry
