"""Every threshold, tolerance and limit of the verifier. None is ever read from an entry."""

from ledger.errors import LedgerError

VERSION = "vqe-policy/1"

# What an entry earns.
CERTIFIED_MHA = 10.0
CHEMICAL_ACCURACY_MHA = 1.6
CERTIFIED_LEAK = 0.05
UNPROJECTABLE_LEAK = 0.999999
NO_CORRELATION_HA = 1e-8
CLIFFORD_RADIANS = 1e-12
T_GATES_PER_ROTATION = 12

# How closely a claim must match the verifier's own value.
ORTHONORMAL = 1e-8
INTEGRALS_HA = 1e-8
HF_GRADIENT = 1e-5
CASSCF_GRADIENT = 1e-4
CATALOGUE_HA = 1e-6
CATALOGUE_CLASSICAL_HA = 1e-5
SYMMETRY_BREAKING_HA = 1e-4
REFERENCE_HA = 1e-8
HAMILTONIAN_HA = 1e-9
STATE = 1e-9
DERIVED = 1e-9

# The eigensolver.
RESIDUAL_HA = 1e-8
MAX_ITERATIONS = 1000

# Limits beyond the schemas'.
CLOSEST_ATOMS_ANGSTROM = 0.1
MAX_AMPLITUDE_UPDATES = 2**35

RECORDED_ONLY = (
    "no part of the proof: MP2, CCSD and CCSD(T); the optimiser, its settings and its trace; "
    "the orbitals that started CASSCF; the file that a submitted circuit was read from"
)


def require(holds: object, fault: str) -> None:
    if not holds:
        raise LedgerError(fault)


def require_small(error: float, tolerance: float, fault: str) -> None:
    """Written so that NaN fails."""
    require(abs(error) <= tolerance, f"{fault}: off by {abs(error):.3g}, over {tolerance:g}")


def require_close(what: str, claimed: float, found: float, tolerance: float) -> None:
    require_small(
        claimed - found, tolerance, f"{what} is stated as {claimed!r} but is {found:.12g}"
    )
