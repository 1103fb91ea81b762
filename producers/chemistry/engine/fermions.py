"""Operators of at most two bodies on spin orbitals, and the excitations between determinants."""

from collections import defaultdict
from dataclasses import dataclass
from functools import lru_cache
from itertools import combinations

import numpy as np

from producers.chemistry.engine.arithmetic import Reals
from producers.chemistry.engine.binary import mask, multiply


@dataclass(frozen=True, eq=False)
class Operator:
    """constant + Σ one[p,r] p† r + Σ two[p,q,r,s] p† q† s r, where p < q and r < s.

    It is real and Hermitian, keeps the count of each spin, and `two` is antisymmetric.
    """

    constant: float
    one: Reals
    two: Reals

    @property
    def modes(self) -> int:
        return len(self.one)

    def plus(self, other: "Operator", *, weight: float = 1.0) -> "Operator":
        return Operator(
            self.constant + weight * other.constant,
            self.one + weight * other.one,
            self.two + weight * other.two,
        )


@dataclass(frozen=True)
class Excitation:
    """T = p† r or p† q† s r, for created = (p, q) and annihilated = (r, s), both ascending."""

    created: tuple[int, ...]
    annihilated: tuple[int, ...]


def spin_masks(orbitals: int) -> tuple[int, int]:
    """Return the mask of the modes with spin up, and the mask of those with spin down."""
    up = mask(range(0, 2 * orbitals, 2))
    return up, up << 1


def electronic_hamiltonian(constant: float, one_body: Reals, two_body: Reals) -> Operator:
    """Build H from integrals over spatial orbitals. `two_body` is in chemists' order, (pr|qs)."""
    modes = 2 * len(one_body)
    one, direct = np.zeros((modes,) * 2), np.zeros((modes,) * 4)
    for first in (0, 1):
        one[first::2, first::2] = one_body
        for second in (0, 1):
            direct[first::2, second::2, first::2, second::2] = two_body.transpose(0, 2, 1, 3)
    return Operator(constant, one, direct - direct.transpose(0, 1, 3, 2))


def spin_excess(orbitals: int) -> Operator:
    """Return S₋S₊ = S² - Sz (Sz + 1), which is zero exactly where S = Sz."""
    one, two = np.zeros((2 * orbitals,) * 2), np.zeros((2 * orbitals,) * 4)
    for p in range(orbitals):
        one[2 * p + 1, 2 * p + 1] = 1.0
        for q in range(orbitals):
            two[2 * p + 1, 2 * q, 2 * q + 1, 2 * p] = -1.0
    two = two - two.transpose(1, 0, 2, 3)
    return Operator(0.0, one, two - two.transpose(0, 1, 3, 2))


def sector_penalty(orbitals: int, up: int, down: int) -> Operator:
    """Return (N↑ - up)² + (N↓ - down)² + S₋S₊, which is 0 in the sector and at least 1 outside."""
    one, two = np.zeros((2 * orbitals,) * 2), np.zeros((2 * orbitals,) * 4)
    for spin, count in enumerate((up, down)):
        modes = range(spin, 2 * orbitals, 2)
        one[modes, modes] = 1 - 2 * count
        for p, q in combinations(modes, 2):
            two[p, q, p, q] = two[q, p, q, p] = 2.0
            two[p, q, q, p] = two[q, p, p, q] = -2.0
    return Operator(float(up * up + down * down), one, two).plus(spin_excess(orbitals))


@lru_cache(maxsize=4)
def generalised_excitations(modes: int, symmetries: tuple[int, ...]) -> tuple[Excitation, ...]:
    """List the single excitations, then the doubles, that keep the spin and the symmetries.

    Of T and its adjoint, only the one that creates in the highest mode is listed.
    """
    excitations = []
    for rank in (1, 2):
        alike: defaultdict[tuple[int, int], list[tuple[int, ...]]] = defaultdict(list)
        for group in sorted(combinations(range(modes), rank), key=mask):
            spins = sum(mode & 1 for mode in group)
            alike[spins, multiply(symmetries, mask(group))].append(group)
        for groups in alike.values():
            excitations += [
                Excitation(created=high, annihilated=low)
                for low, high in combinations(groups, 2)
                if set(low).isdisjoint(high)
            ]
    return tuple(excitations)
