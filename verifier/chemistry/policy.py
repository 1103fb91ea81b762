"""Every threshold, tolerance and limit of the verifier. None is ever read from an entry."""

from collections.abc import Mapping

from ledger.errors import LedgerError

VERSION = "vqe-policy/1"

# What an entry earns.
CERTIFIED_MHA = 10.0
CHEMICAL_ACCURACY_MHA = 1.6
CERTIFIED_LEAK = 0.05
UNPROJECTABLE_LEAK = 0.999999
NO_CORRELATION_HA = 1e-8
EXCITED_HA = 1e-7
CLIFFORD_RADIANS = 1e-12
T_GATES_PER_ROTATION = 12

# How closely a claim must match the verifier's own value.
ORTHONORMAL = 1e-8
INTEGRALS_HA = 1e-8
HF_GRADIENT = 1e-5
CASSCF_GRADIENT = 1e-4
CATALOGUE_HA = 1e-6
CATALOGUE_CLASSICAL_HA = 1e-5
IRREP = 1e-6
EIGENSTATE_HA = 1e-6
SYMMETRY_BREAKING_HA = 1e-4
REFERENCE_HA = 1e-8
HAMILTONIAN_HA = 1e-9
STATE = 1e-9
DERIVED = 1e-9

# When a reader is warned.
DEGENERATE_ORBITALS_HA = 1e-4
SAME_ACTIVE_SPACE = 0.5

# The eigensolver.
RESIDUAL_HA = 1e-8
MAX_ITERATIONS = 1000

# Limits beyond the schemas'.
CLOSEST_ATOMS_ANGSTROM = 0.1
MAX_AMPLITUDE_UPDATES = 2**35

RECORDED_ONLY = (
    "no part of the proof: MP2, CCSD and CCSD(T); the optimiser, its settings and its trace; "
    "the orbitals that started CASSCF, or that AVAS chose; a scan's coordinates; "
    "the file that a submitted circuit was read from"
)


def require(holds: object, fault: str) -> None:
    """Fail the current check with the message `fault`, unless the condition holds."""
    if not holds:
        raise LedgerError(fault)


def require_small(error: float, tolerance: float, fault: str) -> None:
    """Require |error| ≤ tolerance. An error that is NaN fails."""
    require(abs(error) <= tolerance, f"{fault}: off by {abs(error):.3g}, over {tolerance:g}")


def require_close(what: str, claimed: float, found: float, tolerance: float) -> None:
    """Require |claimed - found| ≤ tolerance, and name both values if it fails."""
    require_small(
        claimed - found, tolerance, f"{what} is stated as {claimed!r} but is {found:.12g}"
    )


def require_fields(document: object, found: Mapping[str, object], tolerance: float = 0) -> None:
    """Require that a document states the values found. Floats may differ by a relative amount."""
    faults = []
    for field, value in found.items():
        stated = getattr(document, field)
        if isinstance(stated, float) and isinstance(value, float):
            agrees = abs(stated - value) <= tolerance * max(1, abs(value))
        else:
            agrees = stated == value
        if not agrees:
            faults.append(f"{field} is stated as {stated} but is {value}")
    require(not faults, "; ".join(faults))
