"""`score` says what an energy would earn, from a known reference. It proves nothing."""

import math
from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from typing import Any

from ledger.api.chemistry.references import Stated, find_reference, letters
from ledger.errors import UsageError
from ledger.formats.chemistry.documents import Tier
from ledger.formats.chemistry.tables import geometry_text
from ledger.release.location import PathLike
from ledger.results import Result, Row, Section
from ledger.versions import Versions
from verifier.chemistry import policy, tiers
from verifier.chemistry.measured.policy import is_far_below, largest_gap_ha

_LARGEST_HA = 1e6
_GAP_DECIMALS = 6  # As published-gaps.toml has them.
_GRADIENT_FREE = ("cobyla", "cobyqa", "bobyqa", "neldermead", "powell", "spsa", "cmaes", "nft")
_GRADIENT_BASED = ("bfgs", "lbfgs", "lbfgsb", "adam", "cg", "slsqp", "tnc", "gradientdescent")


@dataclass(frozen=True, kw_only=True)
class Score(Result):
    """An energy below the reference is a fault, and earns no tier, margin, share or rank."""

    molecule: str
    basis: str
    orbitals: str
    active_space: tuple[int, int]
    geometry: str
    energy_ha: float
    reference_ha: float
    hf_ha: float
    gap_mha: float
    below_reference: bool
    tier: Tier | None = None
    """What a circuit with this energy would earn, if it kept to the target sector."""
    chemical_accuracy: bool = False
    margin_mha: float | None = None
    margin_share: float | None = None
    thin_margin: bool = False
    correlation_share: float | None = None
    beats_hartree_fock: bool = False
    rank: int | None = None
    ranked: int
    """How many are ranked: the published entries or else the ledger's, and this energy."""
    best_published_gap_mha: float | None
    optimizer: str | None
    ansatz: str | None
    amplifying: bool | None
    """Whether rounding can send the search elsewhere. None if what was given does not tell."""
    error_ha: float | None = None
    largest_gap_mha: float | None = None
    """With an error, this far end of the 95% interval earns the tier, margin, share and rank."""
    entry: str | None = None
    """The recorded result whose problem was used, unless that was the catalogue's."""

    def report(self) -> str:
        """Return the score as text for a person to read."""
        return str(self)

    def data(self) -> dict[str, Any]:
        return asdict(self) | {"active_space": list(self.active_space)}

    def rows(self) -> Sequence[Row]:
        return [self.data()]

    def versions(self) -> Versions:
        return Versions("vqe", evaluator_version=policy.VERSION)

    @property
    def exit_code(self) -> int:
        return int(self.below_reference)

    def sections(self) -> Sequence[Section]:
        electrons, orbitals = self.active_space
        space = f"{electrons} electrons in {orbitals} {self.orbitals} orbitals"
        error = "" if self.error_ha is None else f" ± {self.error_ha:.10f}"
        lines = [
            *([f"Problem:     that of {self.entry}"] if self.entry else []),
            *([f"Geometry:    {self.geometry} (Å)"] if self.geometry else []),
            f"Energy:      {self.energy_ha:.10f}{error} Ha",
            f"Reference:   {self.reference_ha:.10f} Ha (exact in the active space)",
            *(self._fault() if self.below_reference else self._standing()),
        ]
        caveat = "This scores a number as given. To certify a circuit, use ledger submit."
        return [Section(f"{self.molecule}, {self.basis}, {space}", lines), Section(lines=[caveat])]

    def _fault(self) -> list[str]:
        advice = "Check the geometry, basis, active space and electron number, and noise."
        if self.gap_mha < 1000 * policy.CATALOGUE_HA:
            advice = "So little may come from rounding, or from orbitals that converged otherwise."
        return [
            f"Fault:       {self.gap_mha:.6f} mHa BELOW the reference, where no state of it lies.",
            f"             {advice}",
        ]

    def _standing(self) -> list[str]:
        accuracy = "with" if self.chemical_accuracy else "without"
        hf_gap = 1000 * (self.hf_ha - self.reference_ha)
        share = f"{self.correlation_share or 0:.1%} recovered"
        recovered = share if self.beats_hartree_fock else "no better than Hartree–Fock"
        gap = f"{self.gap_mha:.3f} mHa"
        if self.error_ha is not None:
            gap = f"{self.gap_mha:.3f} ± {1000 * self.error_ha:.3f} mHa, scored as "
            gap += f"{self.largest_gap_mha:.3f}, the far end of its 95% interval"
        rivals = "the recorded results" if self.entry else "QEncode's published entries"
        lines = [
            f"Gap:         {gap}",
            f"Would earn:  {self.tier}, {accuracy} chemical accuracy",
            f"Margin:      {self.margin_mha:.3f} mHa, {self.margin_share:.1%} of the threshold"
            + (" (thin)" if self.thin_margin else ""),
            f"Correlation: {recovered} (Hartree–Fock has a gap of {hf_gap:.3f} mHa)",
            f"Rank:        {self.rank} of {self.ranked} with {rivals}, "
            f"whose best gap is {self.best_published_gap_mha:.4f} mHa"
            if self.rank
            else "Rank:        none, since no entry is published for this problem",
        ]
        search = {
            True: "amplifying: without gradients, rounding can lead another machine elsewhere",
            False: "not amplifying",
            None: "not assessed: it takes a known optimiser, and the ansatz",
        }[self.amplifying]
        return [*lines, f"Search:      {search}"]


def score(
    energy_ha: float,
    molecule: str | None = None,
    *,
    active_space: Sequence[int] | None = None,
    basis: str | None = None,
    orbital_opt: str | None = None,
    optimizer: str | None = None,
    ansatz: str | None = None,
    error: float | None = None,
    entry: str | None = None,
    release_dir: PathLike | None = None,
    ledger: PathLike | None = None,
) -> Score:
    """Score a total energy, in hartree, on a molecule of the catalogue or of the ledger.

        print(score(-7.9835, molecule="LiH", active_space=(4, 4)).report())

    `active_space`, `basis` and `orbital_opt` say what the energy is of. If no problem of that
    name fits them, the energies cannot be compared, and UsageError is raised. In place of
    `molecule`, `entry` names a recorded result. `error` is the energy's standard error, in hartree.
    """
    energy = _energy(energy_ha)
    if error is not None and (error := _energy(error, "error")) < 0:
        raise UsageError(f"the error is a standard error in hartree, and cannot be {error}")
    stated = Stated(active_space, basis, orbital_opt)
    problem = find_reference(molecule, entry, stated, release_dir, ledger)
    listed, reference, published = problem.molecule, problem.reference_ha, problem.gaps_mha

    scored = reference + largest_gap_ha(energy, error, reference) if error else energy
    able = tiers.has_empty_orbital(listed)
    grade = tiers.grade(scored, reference, problem.hf_ha, can_be_accurate=able)
    unearned = Score(
        molecule=listed.name,
        basis=listed.basis,
        orbitals=listed.orbitals,
        active_space=(listed.active_electrons, listed.active_orbitals),
        geometry=geometry_text(listed.atoms),
        energy_ha=energy,
        reference_ha=reference,
        hf_ha=problem.hf_ha,
        gap_mha=1000 * abs(energy - reference),
        below_reference=is_far_below(energy, error or 0, reference),
        ranked=len(published) + 1,
        best_published_gap_mha=min(published, default=None),
        optimizer=optimizer,
        ansatz=ansatz,
        amplifying=_amplifying(optimizer, ansatz),
        error_ha=error,
        largest_gap_mha=None if error is None else grade.gap_mha,
        entry=problem.entry,
    )
    if unearned.below_reference:
        return unearned
    better = sum(other < round(grade.gap_mha, _GAP_DECIMALS) for other in published)
    return replace(
        unearned,
        **vars(replace(grade, gap_mha=unearned.gap_mha)),
        margin_share=grade.margin_mha / policy.CERTIFIED_MHA,
        thin_margin=tiers.is_thin(grade.margin_mha),
        rank=1 + better if published else None,
    )


def _energy(given: Any, what: str = "energy") -> float:
    try:
        energy = float(given)
    except (TypeError, ValueError, OverflowError):
        energy = math.nan
    if not abs(energy) < _LARGEST_HA:
        raise UsageError(f"the {what} must be a real number of hartree, not {given!r}")
    return energy


def _amplifying(optimizer: str | None, ansatz: str | None) -> bool | None:
    """Apply QEncode's rule: a gradient-free optimiser amplifies on any ansatz but ADAPT."""
    name = letters(optimizer or "").removesuffix("optimizer")
    if name in _GRADIENT_BASED or (name and letters(ansatz or "") in ("adapt", "adaptvqe")):
        return False
    return True if name in _GRADIENT_FREE and ansatz else None
