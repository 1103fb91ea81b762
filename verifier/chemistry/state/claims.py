"""The rules for a state's form, and for each claim that a bound makes of it."""

from decimal import Decimal

import numpy as np

from ledger.formats.chemistry.documents import Integrals
from ledger.formats.chemistry.state.documents import Bound, Subspace
from ledger.formats.chemistry.state.vectors import Reals, State
from ledger.output.text import count
from verifier.chemistry import tiers
from verifier.chemistry.findings import Caution
from verifier.chemistry.policy import (
    CHEMICAL_ACCURACY_MHA,
    REFERENCE_HA,
    require,
    require_close,
    require_fields,
    require_small,
)
from verifier.chemistry.state import policy
from verifier.chemistry.state.energy import Expectations


def check_determinants(bound: Bound, state: State, integrals: Integrals) -> str:
    """Prove that the state is not zero, and lists distinct determinants of the right electrons."""
    orbitals = integrals.active_orbitals
    wanted = (integrals.alpha_electrons, integrals.beta_electrons)
    for strings, electrons in zip((state.alpha, state.beta), wanted, strict=True):
        require(int(strings.max()) < 2**orbitals, f"a string has bits beyond {orbitals} orbitals")
        fault = f"a determinant does not have {wanted[0]} alpha and {wanted[1]} beta electrons"
        require((np.bitwise_count(strings) == electrons).all(), fault)
    same_alpha = state.alpha[1:] == state.alpha[:-1]
    rises = (state.alpha[1:] > state.alpha[:-1]) | (same_alpha & (state.beta[1:] > state.beta[:-1]))
    require(rises.all(), "the determinants are repeated, or out of order")
    require(0.5 <= np.abs(state.parts).max() < 1, "the largest coefficient is not in [0.5, 1)")
    require_fields(bound, {"determinants": len(state)})
    return f"{count(len(state), 'distinct determinant')} of {wanted[0]} + {wanted[1]} electrons"


def check_rotation(rotation: Reals) -> str:
    """Prove that UᵀU = 1, so that the state's orbitals are orthonormal and span the problem's."""
    with np.errstate(all="ignore"):
        error = np.abs(rotation.T @ rotation - np.eye(len(rotation))).max()
    require_small(error, policy.ORTHOGONAL, "the rotation is not orthogonal")
    return "it is orthogonal"


def check_energy(bound: Bound, found: Expectations) -> str:
    """Prove that the stated energy is ⟨ψ|H|ψ⟩ / ⟨ψ|ψ⟩, and that ⟨S²⟩ is as stated."""
    require_close("the energy", bound.energy_ha, found.energy_ha, policy.ENERGY_HA)
    require_close("⟨S²⟩", bound.spin_squared, found.spin_squared, policy.SPIN_SQUARED)
    return f"the lowest energy with these electrons is at most {found.energy_ha:.9f} Ha"


def check_tier(bound: Bound, exact_ha: float | None) -> str:
    """Prove the gap to the exact energy and its tier, or that neither is stated without one."""
    graded = ("reference_ha", "gap_mha", "tier", "chemical_accuracy")
    if exact_ha is None:
        require_fields(bound, dict.fromkeys(graded))
        return "no gap or tier is stated, since the exact energy is unknown"
    require(bound.reference_ha is not None, "the bound does not state the exact energy")
    stated_ha = bound.reference_ha or 0.0
    require_close("the exact energy", stated_ha, exact_ha, REFERENCE_HA)
    below = tiers.is_below_reference(bound.energy_ha, exact_ha)
    require(not below, "the energy lies below the exact one, where no state can lie")
    gap = 1000 * max(0.0, bound.energy_ha - stated_ha)
    # As for a VQE entry, a space with no empty orbital is too small to earn the words.
    is_accurate = gap < CHEMICAL_ACCURACY_MHA and bound.alpha_electrons < bound.active_orbitals
    earned = (stated_ha, gap, tiers.tier(gap), is_accurate)
    require_fields(bound, dict(zip(graded, earned, strict=True)), policy.ENERGY_HA)
    return f"{bound.tier}: {gap:.4f} mHa above the lowest energy with these electrons"


def check_claim(claim: str, energy_ha: float) -> str:
    """Prove that the state's energy, rounded to the claim's last digit, is not above the claim."""
    digits = len(claim.partition(".")[2])
    excess, allowed = energy_ha - float(Decimal(claim)), 0.5 * 10**-digits + policy.ENERGY_HA
    shown = f"{energy_ha:.{min(max(digits + 2, 9), 12)}f} Ha"
    require(
        excess <= allowed,
        f"the claim of {claim} Ha is below the state's energy of {shown}, "
        f"by {1000 * excess:.6g} mHa",
    )
    if excess < -allowed:
        return Caution(
            f"the claim of {claim} Ha holds as a bound, but is not this state's energy: "
            f"that is {shown}, which is {-1000 * excess:.6g} mHa lower"
        )
    return f"{claim} Ha is the state's energy, to its {count(digits, 'decimal')}"


def check_subspace(state: State, subspace: Subspace) -> None:
    """Require that the state's determinants are every pair of the subspace's strings."""
    fault = "the state's determinants are not those of the subspace that it was made from"
    require(len(state) == len(subspace.alpha) * len(subspace.beta), fault)
    for strings, listed in ((state.alpha, subspace.alpha), (state.beta, subspace.beta)):
        require(np.unique(strings).tolist() == [int(text, 16) for text in listed], fault)
