"""Turns stored integrals into a Hamiltonian, and the sector in which its lowest state is sought."""

from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import combinations

import numpy as np

from ledger.formats.chemistry.documents import Integrals
from producers.chemistry.engine.arithmetic import Masks, Reals, dot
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
    chosen_start: int | None = None

    @property
    def modes(self) -> int:
        return 2 * self.orbitals

    @property
    def start(self) -> int:
        """Return the chosen determinant, or else the one that fills the first orbitals."""
        first = mask([*range(0, 2 * self.up, 2), *range(1, 2 * self.down, 2)])
        return first if self.chosen_start is None else self.chosen_start

    def block(self) -> Masks:
        """List the determinants with these electron counts, of any symmetry, in ascending order."""
        ups = np.array([mask(modes) for modes in combinations(range(0, self.modes, 2), self.up)])
        downs = [mask(modes) for modes in combinations(range(1, self.modes, 2), self.down)]
        return np.sort(np.bitwise_or.outer(ups, downs).ravel()).astype(np.int64)


@lru_cache(maxsize=1)
def sector_space(sector: Sector) -> Space:
    """List the sector's determinants. The reference, search and entry share the cached result."""
    block = sector.block()
    inside = block[has_parities(block, sector.symmetries, like=sector.start)]
    return build_space(inside, modes=sector.modes, symmetries=sector.symmetries)


@dataclass(frozen=True)
class _Deflated(Matrix):
    """A matrix plus shift × |state⟩⟨state| for each of the pairs in `raised`."""

    raised: tuple[tuple[float, Reals], ...]

    def apply(self, state: Reals) -> Reals:
        image = super().apply(state)
        for shift, lower in self.raised:
            image += shift * dot(lower, state) * lower
        return image


@dataclass(frozen=True)
class SectorProblem:
    """A Hamiltonian, and the sector whose lowest state is sought."""

    sector: Sector
    operator: Operator
    lower_states: tuple[Reals, ...] = ()
    """These eigenstates are taken out of the sector, so that an excited root is its lowest."""

    @cached_property
    def hamiltonian(self) -> Matrix:
        """Return the matrix of H on the sector's determinants."""
        return build_matrix(self.operator, sector_space(self.sector))

    @cached_property
    def excess(self) -> Matrix:
        """Return the matrix of S₋S₊, which is zero on the states of least total spin."""
        return build_matrix(spin_excess(self.sector.orbitals), sector_space(self.sector))

    def project(self, state: Reals) -> Reals:
        """Keep only the least total spin, by Löwdin's projector, and remove the lower states."""
        least = self.sector.up - self.sector.down
        electrons = self.sector.up + self.sector.down
        most = min(electrons, self.sector.modes - electrons)
        for doubled in range(least + 2, most + 1, 2):
            eigenvalue = (doubled * (doubled + 2) - least * (least + 2)) / 4
            state = state - self.excess.apply(state) / eigenvalue
        for lower in self.lower_states:
            state = state - dot(lower, state) * lower
        return state

    def deflated(self, matrix: Matrix, *, weight: float) -> Matrix:
        """Return the matrix with each of the lower states raised to the energy `weight`."""
        if not self.lower_states:
            return matrix
        inside = np.searchsorted(matrix.space.determinants, self.hamiltonian.space.determinants)
        raised = []
        for lower in self.lower_states:
            embedded = np.zeros(len(matrix.diagonal))
            embedded[inside] = lower
            raised.append((weight - self.hamiltonian.expectation(lower), embedded))
        return _Deflated(**vars(matrix), raised=tuple(raised))


@lru_cache(maxsize=1)
def pose(integrals: Integrals) -> SectorProblem:
    """Return the problem that stored integrals pose, with energies counted from the reference."""
    operator = hamiltonian_operator(integrals, zero=integrals.reference_ha)
    lower_states = tuple(map(np.array, integrals.lower_states))
    return SectorProblem(target_sector(integrals), operator, lower_states)


def target_sector(integrals: Integrals) -> Sector:
    """Return the sector of the integrals' start determinant."""
    size = integrals.active_orbitals
    symmetries = tuple(
        mask(mode for mode in range(2 * size) if orbitals >> (mode // 2) & 1)
        for orbitals in integrals.symmetries
    )
    return Sector(
        size, integrals.alpha_electrons, integrals.beta_electrons, symmetries, integrals.start
    )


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
