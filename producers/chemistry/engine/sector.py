"""Turns stored integrals into a Hamiltonian, and the sector in which its lowest state is sought."""

from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import combinations

import numpy as np

from ledger.formats.chemistry.documents import Integrals
from producers.chemistry.engine.arithmetic import Masks, Reals
from producers.chemistry.engine.binary import has_parities, mask
from producers.chemistry.engine.determinants import Matrix, Space, build_matrix, build_space
from producers.chemistry.engine.fermions import Operator, electronic_hamiltonian, spin_excess


@dataclass(frozen=True)
class Sector:
    """The states with these electron counts, the least total spin, and the parities of `start`."""

    orbitals: int
    up: int
    down: int
    symmetries: tuple[int, ...]
    """Each is a mask of modes, whose number of electrons stays even or stays odd."""

    @property
    def modes(self) -> int:
        return 2 * self.orbitals

    @property
    def start(self) -> int:
        """Return the determinant that fills the lowest orbitals."""
        return mask([*range(0, 2 * self.up, 2), *range(1, 2 * self.down, 2)])


@lru_cache(maxsize=1)
def sector_space(sector: Sector) -> Space:
    """List the sector's determinants. The reference, search and entry share the cached result."""
    ups = np.array([mask(modes) for modes in combinations(range(0, sector.modes, 2), sector.up)])
    downs = [mask(modes) for modes in combinations(range(1, sector.modes, 2), sector.down)]
    block = np.sort(np.bitwise_or.outer(ups, downs).ravel()).astype(np.int64)
    inside = block[has_parities(block, sector.symmetries, like=sector.start)]
    return build_space(inside, modes=sector.modes, symmetries=sector.symmetries)


@dataclass(frozen=True)
class SectorProblem:
    """A Hamiltonian, and the sector whose lowest state is sought."""

    sector: Sector
    operator: Operator

    @cached_property
    def hamiltonian(self) -> Matrix:
        """Return the matrix of H on the sector's determinants."""
        return build_matrix(self.operator, sector_space(self.sector))

    @cached_property
    def excess(self) -> Matrix:
        """Return the matrix of S₋S₊, which is zero on the states of least total spin."""
        return build_matrix(spin_excess(self.sector.orbitals), sector_space(self.sector))

    def project(self, state: Reals) -> Reals:
        """Keep only the least total spin. Each factor of Löwdin's projector removes one other."""
        least = self.sector.up - self.sector.down
        electrons = self.sector.up + self.sector.down
        most = min(electrons, self.sector.modes - electrons)
        for doubled in range(least + 2, most + 1, 2):
            eigenvalue = (doubled * (doubled + 2) - least * (least + 2)) / 4
            state = state - self.excess.apply(state) / eigenvalue
        return state


@lru_cache(maxsize=1)
def pose(integrals: Integrals) -> SectorProblem:
    """Return the problem that stored integrals pose, with energies counted from the reference."""
    operator = hamiltonian_operator(integrals, zero=integrals.reference_ha)
    return SectorProblem(target_sector(integrals), operator)


def target_sector(integrals: Integrals) -> Sector:
    """Return the sector of the integrals' start determinant."""
    size = integrals.active_orbitals
    symmetries = tuple(
        mask(mode for mode in range(2 * size) if orbitals >> (mode // 2) & 1)
        for orbitals in integrals.symmetries
    )
    return Sector(size, integrals.alpha_electrons, integrals.beta_electrons, symmetries)


def hamiltonian_operator(integrals: Integrals, *, zero: float = 0.0) -> Operator:
    """Return H - zero. Energies that are counted from the reference keep five more digits."""
    return electronic_hamiltonian(integrals.core_ha - zero, *unpacked(integrals))


def unpacked(integrals: Integrals) -> tuple[Reals, Reals]:
    """Return the one-body and two-body integrals, with an axis for each orbital index."""
    pair = _packed_indices(integrals.active_orbitals)
    quartet = _packed_indices(len(integrals.one_body))[pair[:, :, None, None], pair]
    return np.array(integrals.one_body, float)[pair], np.array(integrals.two_body, float)[quartet]


def _packed_indices(size: int) -> Masks:
    rows, columns = np.indices((size, size))
    high, low = np.maximum(rows, columns), np.minimum(rows, columns)
    return np.asarray(high * (high + 1) // 2 + low, dtype=np.int64)
