"""What a state earns. The search aims by these rules, and the entry claims by them."""

from dataclasses import dataclass

from producers.chemistry.engine.measurement import Projection

CERTIFIED_MHA = 10.0
CHEMICAL_ACCURACY_MHA = 1.6
_MOST_LEAK = 0.05
_UNPROJECTABLE_LEAK = 0.999999


@dataclass(frozen=True)
class Standing:
    """Energies are counted from the reference."""

    energy: float
    projection: Projection

    @property
    def leak(self) -> float:
        return max(0.0, 1.0 - self.projection.weight)

    @property
    def leaks(self) -> bool:
        return self.leak > _MOST_LEAK

    @property
    def projected_energy(self) -> float | None:
        if self.leak > _UNPROJECTABLE_LEAK:
            return None
        return self.projection.weighted_energy / self.projection.weight

    @property
    def counted_energy(self) -> float:
        """The higher of the two, so that a leak into a lower sector gains nothing."""
        projected = self.projected_energy
        return self.energy if projected is None else max(self.energy, projected)

    @property
    def gap_mha(self) -> float:
        return 1000.0 * abs(self.counted_energy)

    def within(self, gap_mha: float) -> bool:
        return self.gap_mha < gap_mha and not self.leaks
