"""`score` says what an energy would earn, from packaged references. It proves nothing."""

import math
import re
import tomllib
from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from typing import Any

from ledger.disk.packaged import MANIFESTS
from ledger.errors import UsageError
from ledger.formats.chemistry import catalogue
from ledger.formats.chemistry.documents import Molecule, Tier
from ledger.formats.chemistry.ids import basis_label
from ledger.formats.chemistry.tables import geometry_text
from ledger.results import Result, Row, Section
from ledger.versions import Versions
from verifier.chemistry import policy, tiers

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
    """How many are ranked: the published entries, and this energy."""
    best_published_gap_mha: float | None
    optimizer: str | None
    ansatz: str | None
    amplifying: bool | None
    """Whether rounding can send the search elsewhere. None if what was given does not tell."""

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
        lines = [
            f"Geometry:    {self.geometry} (Å)",
            f"Energy:      {self.energy_ha:.10f} Ha",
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
        share = f"{self.correlation_share:.1%} recovered"
        recovered = share if self.beats_hartree_fock else "no better than Hartree–Fock"
        lines = [
            f"Gap:         {self.gap_mha:.3f} mHa",
            f"Would earn:  {self.tier}, {accuracy} chemical accuracy",
            f"Margin:      {self.margin_mha:.3f} mHa, {self.margin_share:.1%} of the threshold"
            + (" (thin)" if self.thin_margin else ""),
            f"Correlation: {recovered} (Hartree–Fock has a gap of {hf_gap:.3f} mHa)",
            f"Rank:        {self.rank} of {self.ranked} with QEncode's published entries, "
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
    molecule: str,
    *,
    active_space: Sequence[int] | None = None,
    basis: str | None = None,
    orbital_opt: str | None = None,
    optimizer: str | None = None,
    ansatz: str | None = None,
) -> Score:
    """Score a total energy, in hartree, on a catalogue molecule.

        print(score(-7.9835, molecule="LiH", active_space=(4, 4)).report())

    `active_space`, `basis` and `orbital_opt` say what the energy is of. If one is not the
    catalogue's, the energies cannot be compared, and UsageError is raised.
    """
    energy, listing = _energy(energy_ha), catalogue.find(molecule)
    listed, reference = listing.molecule, listing.casci_ha
    _require_same_problem(listed, active_space, basis, orbital_opt)
    table = tomllib.loads((MANIFESTS / "published-gaps.toml").read_text(encoding="utf-8"))
    published = table.get(listed.name, [])

    grade = tiers.grade(energy, reference, listing.hf_ha)
    unearned = Score(
        molecule=listed.name,
        basis=listed.basis,
        orbitals=listed.orbitals,
        active_space=(listed.active_electrons, listed.active_orbitals),
        geometry=geometry_text(listed.atoms),
        energy_ha=energy,
        reference_ha=reference,
        hf_ha=listing.hf_ha,
        gap_mha=grade.gap_mha,
        below_reference=tiers.is_below_reference(energy, reference),
        ranked=len(published) + 1,
        best_published_gap_mha=min(published, default=None),
        optimizer=optimizer,
        ansatz=ansatz,
        amplifying=_amplifying(optimizer, ansatz),
    )
    if unearned.below_reference:
        return unearned
    better = sum(other < round(grade.gap_mha, _GAP_DECIMALS) for other in published)
    return replace(
        unearned,
        **vars(grade),
        margin_share=grade.margin_mha / policy.CERTIFIED_MHA,
        thin_margin=tiers.is_thin(grade.margin_mha),
        rank=1 + better if published else None,
    )


def _energy(given: Any) -> float:
    try:
        energy = float(given)
    except (TypeError, ValueError, OverflowError):
        energy = math.nan
    if not abs(energy) < _LARGEST_HA:
        raise UsageError(f"the energy must be a real number of hartree, not {given!r}")
    return energy


def _require_same_problem(
    listed: Molecule, space: Sequence[int] | None, basis: str | None, orbitals: str | None
) -> None:
    own_space = (listed.active_electrons, listed.active_orbitals)
    if space is not None and tuple(space) != own_space:
        difference = f"the active space {own_space}, not {tuple(space)}"
    elif basis is not None and basis_label(basis.strip().lower()) != basis_label(listed.basis):
        difference = f"the basis {listed.basis}, not {basis}"
    elif orbitals is not None and _letters(orbitals) != listed.orbitals:
        difference = f"{listed.orbitals} orbitals, not {orbitals}"
    else:
        return
    raise UsageError(
        f"the reference for {listed.name} has {difference}, so the energies cannot be compared: "
        "ledger run computes a reference for any problem"
    )


def _amplifying(optimizer: str | None, ansatz: str | None) -> bool | None:
    """Apply QEncode's rule: a gradient-free optimiser amplifies on any ansatz but ADAPT."""
    name = _letters(optimizer or "").removesuffix("optimizer")
    if name in _GRADIENT_BASED or (name and _letters(ansatz or "") in ("adapt", "adaptvqe")):
        return False
    return True if name in _GRADIENT_FREE and ansatz else None


def _letters(name: str) -> str:
    return re.sub("[^a-z]", "", name.lower())
