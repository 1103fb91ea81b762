"""Every threshold and tolerance for measured energies. None is ever read from the evidence."""

VERSION = "measured-policy/1"

# In standard errors.
INTERVAL_SIGMAS = 1.96
AGREEMENT_SIGMAS = 3.0
BELOW_REFERENCE_SIGMAS = 4.0

# Counts are too regular if honest samples would be as regular with a smaller chance than these.
REGULAR_CHANCE = 1e-5
ROUNDED_CHANCE = 1e-3
LEAST_EXPECTED_SHOTS = 5.0

# How closely a claim must match the verifier's own value.
TERMS_HA = 1e-8
ESTIMATE_HA = 1e-9

LEAST_CONTRAST = 0.1
"""A qubit's readout is corrected only if 1 - P(1|0) - P(0|1) is at least this."""


def is_far_below(energy_ha: float, error_ha: float, reference_ha: float) -> bool:
    """Tell whether an estimate is further below the exact energy than chance explains."""
    return energy_ha + BELOW_REFERENCE_SIGMAS * error_ha < reference_ha - TERMS_HA


def largest_gap_ha(energy_ha: float, error_ha: float, reference_ha: float) -> float:
    """Return the distance from the exact energy to the far end of an estimate's 95% interval."""
    return abs(energy_ha - reference_ha) + INTERVAL_SIGMAS * error_ha
