"""The producer's one statement of the tier rules. The verifier has its own, and shares no code.

A search stops by these rules, and an entry makes its claims by them.
"""

from dataclasses import dataclass

import numpy as np

from producers.chemistry.engine.arithmetic import Masks, Reals, dot
from producers.chemistry.engine.sector import SectorProblem

CERTIFIED_MHA = 10.0
CHEMICAL_ACCURACY_MHA = 1.6
_MOST_LEAK = 0.05
_UNPROJECTABLE_LEAK = 0.999999


@dataclass(frozen=True)
class Grade:
    """A state's ⟨H⟩, ⟨P⟩ and ⟨PHP⟩, counted from the reference. P projects on the target sector."""

    energy: float
    weight: float
    weighted_energy: float

    @property
    def leak(self) -> float:
        """Return 1 - ⟨P⟩, the share of the state with the wrong electrons, spin or symmetry."""
        return max(0.0, 1.0 - self.weight)

    @property
    def leaks(self) -> bool:
        """Say whether the leak is too large for the state to be certified."""
        return self.leak > _MOST_LEAK

    @property
    def projected_energy(self) -> float | None:
        """Return ⟨PHP⟩ / ⟨P⟩, or None if almost nothing lies in the target sector."""
        return None if self.leak > _UNPROJECTABLE_LEAK else self.weighted_energy / self.weight

    @property
    def counted_energy(self) -> float:
        """Return the higher of ⟨H⟩ and the projected energy, so that a leak gains nothing."""
        projected = self.projected_energy
        return self.energy if projected is None else max(self.energy, projected)

    @property
    def gap_mha(self) -> float:
        """Return the distance from the counted energy to the reference, in millihartrees."""
        return 1000.0 * abs(self.counted_energy)

    def within(self, gap_mha: float) -> bool:
        """Say whether the state is closer to the reference than `gap_mha`, and does not leak."""
        return self.gap_mha < gap_mha and not self.leaks


def grade_state(problem: SectorProblem, determinants: Masks, parts: Reals, energy: float) -> Grade:
    """Grade the state whose real and imaginary amplitudes are the rows of `parts`."""
    inside = np.searchsorted(determinants, problem.hamiltonian.space.determinants)
    weight = weighted_energy = 0.0
    for part in parts:
        projected = problem.project(part[inside])
        weight += dot(projected, projected)
        weighted_energy += problem.hamiltonian.expectation(projected)
    return Grade(energy, weight, weighted_energy)
