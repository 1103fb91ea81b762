"""A state's energy and spin, and its part in the target sector."""

from dataclasses import dataclass
from functools import cached_property, lru_cache

import numpy as np

from ledger.formats.chemistry.documents import Integrals
from producers.chemistry.engine.arithmetic import Masks, Reals, dot
from producers.chemistry.engine.determinants import Matrix, build_matrix, build_space, has_parities
from producers.chemistry.engine.fermions import Operator, spin_excess, spin_masks
from producers.chemistry.engine.sector import (
    Sector,
    hamiltonian_operator,
    sector_space,
    target_sector,
)

_ROUNDING_WEIGHT = 1e-24  # What rotations that cancel leave behind in other sectors.


@dataclass(frozen=True)
class Problem:
    """A Hamiltonian, and the sector whose lowest state is sought."""

    sector: Sector
    operator: Operator

    @cached_property
    def hamiltonian(self) -> Matrix:
        return build_matrix(self.operator, sector_space(self.sector))

    @cached_property
    def excess(self) -> Matrix:
        return build_matrix(spin_excess(self.sector.orbitals), sector_space(self.sector))

    def project(self, state: Reals) -> Reals:
        """Löwdin's projector: each factor removes one total spin above the least."""
        least = self.sector.up - self.sector.down
        electrons = self.sector.up + self.sector.down
        most = min(electrons, self.sector.modes - electrons)
        for doubled in range(least + 2, most + 1, 2):
            eigenvalue = (doubled * (doubled + 2) - least * (least + 2)) / 4
            state = state - self.excess.apply(state) / eigenvalue
        return state


@dataclass(frozen=True)
class Projection:
    """The part of a state that lies in the target sector: <P> and <P H P>."""

    weight: float
    weighted_energy: float


@dataclass(frozen=True)
class Measurement:
    energy: float
    spin_squared: float
    particle_leak: float


@lru_cache(maxsize=1)
def pose(integrals: Integrals) -> Problem:
    """The problem of stored integrals, with energies counted from the reference."""
    operator = hamiltonian_operator(integrals, zero=integrals.reference_ha)
    return Problem(target_sector(integrals), operator)


def projection(problem: Problem, determinants: Masks, parts: Reals) -> Projection:
    """`parts` has a row of real parts, and perhaps imaginary ones, over ascending determinants."""
    inside = np.searchsorted(determinants, problem.hamiltonian.space.determinants)
    weight = weighted_energy = 0.0
    for part in parts:
        projected = problem.project(part[inside])
        weight += dot(projected, projected)
        weighted_energy += problem.hamiltonian.expectation(projected)
    return Projection(weight, weighted_energy)


def measure(problem: Problem, determinants: Masks, parts: Reals) -> Measurement:
    """Block by block of spin counts, which neither H nor S^2 joins."""
    sector = problem.sector
    ups, downs = (np.bitwise_count(determinants & spin) for spin in spin_masks(sector.orbitals))
    symmetric = has_parities(determinants, sector.symmetries, like=sector.start)
    energy = spin_squared = particle_leak = 0.0
    for up, down in np.argwhere(np.ones((sector.orbitals + 1,) * 2)).tolist():
        block = (ups == up) & (downs == down)
        weight = _weight(parts[:, block])
        if weight <= _ROUNDING_WEIGHT:
            continue
        symmetries: tuple[int, ...] = ()
        if _weight(parts[:, block & ~symmetric]) <= _ROUNDING_WEIGHT:
            block, symmetries = block & symmetric, sector.symmetries
        if Sector(sector.orbitals, up, down, symmetries) == sector:
            hamiltonian, excess = problem.hamiltonian, problem.excess
        else:
            space = build_space(determinants[block], modes=sector.modes, symmetries=symmetries)
            hamiltonian = build_matrix(problem.operator, space)
            excess = build_matrix(spin_excess(sector.orbitals), space)
        for part in parts:
            energy += hamiltonian.expectation(part[block])
            spin_squared += excess.expectation(part[block])
        spin_squared += weight * (up - down) * (up - down + 2) / 4
        if up + down != sector.up + sector.down:
            particle_leak += weight
    return Measurement(energy, spin_squared, particle_leak)


def _weight(parts: Reals) -> float:
    amplitudes = parts.flatten()
    return dot(amplitudes, amplitudes)
