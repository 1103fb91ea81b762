"""Measures the energy, the spin and the number of electrons of any state."""

from dataclasses import dataclass, replace
from itertools import product

import numpy as np

from producers.chemistry.engine.arithmetic import Masks, Reals, dot
from producers.chemistry.engine.binary import has_parities
from producers.chemistry.engine.determinants import build_matrix, build_space
from producers.chemistry.engine.fermions import spin_excess, spin_masks
from producers.chemistry.engine.sector import SectorProblem

_ROUNDING_WEIGHT = 1e-24  # Rotations that cancel leave this much behind in other sectors.


@dataclass(frozen=True)
class Measurement:
    """A state's ⟨H⟩ and ⟨S²⟩, and the probability that it has the wrong number of electrons."""

    energy: float
    spin_squared: float
    particle_leak: float


def measure(problem: SectorProblem, determinants: Masks, parts: Reals) -> Measurement:
    """Measure a state in blocks of equal spin counts, since neither H nor S² joins two blocks."""
    sector = problem.sector
    ups, downs = (np.bitwise_count(determinants & spin) for spin in spin_masks(sector.orbitals))
    symmetric = has_parities(determinants, sector.symmetries, like=sector.start)
    energy = spin_squared = particle_leak = 0.0
    for up, down in product(range(sector.orbitals + 1), repeat=2):
        block = (ups == up) & (downs == down)
        weight = _weight(parts[:, block])
        if weight <= _ROUNDING_WEIGHT:
            continue
        symmetries: tuple[int, ...] = ()
        if _weight(parts[:, block & ~symmetric]) <= _ROUNDING_WEIGHT:
            block, symmetries = block & symmetric, sector.symmetries
        if replace(sector, up=up, down=down, symmetries=symmetries) == sector:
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
