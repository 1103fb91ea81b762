"""The problem that stored integrals pose: a Hamiltonian, and the sector whose lowest state wins."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from ledger.formats.chemistry.documents import Integrals
from producers.chemistry.engine.arithmetic import Masks, Reals
from producers.chemistry.engine.binary import mask
from producers.chemistry.engine.determinants import (
    Space,
    block_determinants,
    build_space,
    has_parities,
)
from producers.chemistry.engine.fermions import Operator, electronic_hamiltonian, spin_masks


@dataclass(frozen=True)
class Sector:
    """Counts of each spin, the least total spin that they allow, and the start's parities."""

    orbitals: int
    up: int
    down: int
    symmetries: tuple[int, ...]
    """Masks over modes."""

    @property
    def modes(self) -> int:
        return 2 * self.orbitals

    @property
    def start(self) -> int:
        """The determinant that fills the lowest orbitals."""
        return spin_masks(self.up)[0] | spin_masks(self.down)[1]

    def determinants(self) -> Masks:
        block = block_determinants(self.orbitals, self.up, self.down)
        return block[has_parities(block, self.symmetries, like=self.start)]


@lru_cache(maxsize=1)
def sector_space(sector: Sector) -> Space:
    """Kept, since the reference, the search and the entry all ask for it in turn."""
    return build_space(sector.determinants(), modes=sector.modes, symmetries=sector.symmetries)


def on_both_spins(orbital_mask: int) -> int:
    return mask(m for m in range(2 * orbital_mask.bit_length()) if orbital_mask >> (m // 2) & 1)


def target_sector(integrals: Integrals) -> Sector:
    return Sector(
        integrals.active_orbitals,
        integrals.alpha_electrons,
        integrals.beta_electrons,
        tuple(map(on_both_spins, integrals.symmetries)),
    )


def hamiltonian_operator(integrals: Integrals, *, zero: float = 0.0) -> Operator:
    """With energies counted from `zero`: from the reference, they keep five more digits."""
    return electronic_hamiltonian(integrals.core_ha - zero, *unpacked(integrals))


def unpacked(integrals: Integrals) -> tuple[Reals, Reals]:
    """The one-body and two-body integrals with an axis for each orbital index."""
    pair = _packed_indices(integrals.active_orbitals)
    quartet = _packed_indices(len(integrals.one_body))[pair[:, :, None, None], pair]
    one_body, two_body = (
        np.array(x, dtype=float) for x in (integrals.one_body, integrals.two_body)
    )
    return one_body[pair], two_body[quartet]


def _packed_indices(size: int) -> Masks:
    rows, columns = np.indices((size, size))
    high, low = np.maximum(rows, columns), np.minimum(rows, columns)
    return np.asarray(high * (high + 1) // 2 + low, dtype=np.int64)
