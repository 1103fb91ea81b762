"""The verifier's rules for what an energy earns: its gap, its tier and its share of correlation.

The producer has its own copy of these rules, so that a mistake in either one fails a check.
"""

from dataclasses import dataclass

from ledger.formats.chemistry.documents import Integrals, Molecule, Tier
from verifier.chemistry import policy


@dataclass(frozen=True)
class Grade:
    """What an energy earns. The fields have the names that they have in an entry."""

    gap_mha: float
    margin_mha: float
    tier: Tier
    chemical_accuracy: bool
    beats_hartree_fock: bool
    correlation_share: float | None


def grade(
    energy_ha: float,
    reference_ha: float,
    hf_ha: float,
    leak: float = 0.0,
    *,
    can_be_accurate: bool = True,
) -> Grade:
    """Grade an energy E by its gap |E - E_ref| and its share (E_HF - E) / (E_HF - E_ref).

    `leak` is the state's probability outside the target sector. Too much of it earns nothing.
    """
    gap = 1000 * abs(energy_ha - reference_ha)
    correlation = hf_ha - reference_ha
    correlated = correlation >= policy.NO_CORRELATION_HA
    contained = leak <= policy.CERTIFIED_LEAK
    return Grade(
        gap_mha=gap,
        margin_mha=policy.CERTIFIED_MHA - gap,
        tier=tier(gap) if contained else "research",
        chemical_accuracy=can_be_accurate and contained and gap < policy.CHEMICAL_ACCURACY_MHA,
        beats_hartree_fock=contained and energy_ha < hf_ha - policy.NO_CORRELATION_HA,
        correlation_share=(hf_ha - energy_ha) / correlation if correlated else None,
    )


def has_empty_orbital(problem: Molecule | Integrals) -> bool:
    """Tell whether the active space has an orbital beyond those that its electrons must occupy."""
    if isinstance(problem, Molecule):
        return problem.active_electrons + problem.spin < 2 * problem.active_orbitals
    return problem.alpha_electrons < problem.active_orbitals


def can_be_accurate(integrals: Integrals) -> bool:
    """Tell whether an entry on these integrals may claim chemical accuracy.

    With no empty orbital there is next to nothing to correlate, and a small gap means nothing.
    Entries on integrals without `excitation_ha` were signed under a rule that let them claim it.
    They stay valid, with a warning.
    """
    return has_empty_orbital(integrals) or integrals.excitation_ha is None


def tier(gap_mha: float) -> Tier:
    """Return the tier that a gap earns for a state that stays in the target sector."""
    return "certified" if gap_mha < policy.CERTIFIED_MHA else "research"


def is_thin(margin_mha: float) -> bool:
    """Tell whether an energy is certified by less than a fifth of the threshold."""
    return 0 < margin_mha < 0.2 * policy.CERTIFIED_MHA


def is_below_reference(energy_ha: float, reference_ha: float) -> bool:
    """Tell whether an energy lies below the exact one, where no state of the problem can lie."""
    return energy_ha < reference_ha - policy.REFERENCE_HA
