"""Finds the state that a molecule asks for, in any symmetry, and a determinant to start from."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import reduce
from operator import xor

import numpy as np

from ledger.errors import UsageError
from ledger.formats.chemistry.documents import Integrals
from ledger.output.text import count
from producers.chemistry.electrons import reference
from producers.chemistry.electrons.reference import Reference
from producers.chemistry.engine import sector
from producers.chemistry.engine.arithmetic import Masks, Reals
from producers.chemistry.engine.binary import mask

_DEGENERATE_HA = 1e-9
_DENSE_SIZE = 400
_DEFLATION_HA = 64.0
_LEADING_SHARE = 0.25
_MOST_STORED_AMPLITUDES = 63_504


@dataclass(frozen=True)
class Target:
    """The wanted state: the `root`-th of its spin, counted from 0, within `irrep` if given.

    Irreps are numbers from 0 to 7 that multiply by XOR.
    """

    root: int = 0
    irrep: int | None = None
    orbital_irreps: Sequence[int] = ()

    def irrep_of(self, determinant: int) -> int:
        """Return the product of the irreps of a determinant's electrons."""
        modes = range(2 * len(self.orbital_irreps))
        return reduce(xor, (self.orbital_irreps[m // 2] for m in modes if determinant >> m & 1), 0)

    def masks(self) -> list[int]:
        """Return the masks of orbitals whose parities tell the irreps apart."""
        numbered = list(enumerate(self.orbital_irreps))
        return [mask(p for p, irrep in numbered if irrep >> bit & 1) for bit in range(3)]


@dataclass(frozen=True, eq=False)
class _Level:
    """An eigenstate of the requested spin, in the sector of the determinant `member`."""

    energy_ha: float
    member: int
    determinants: Masks
    amplitudes: Reals


def solve(integrals: Integrals, target: Target) -> Reference:
    """Solve every symmetry sector, and pose the problem in the one that holds the target.

    The integrals' own start determinant is kept if it suits that state.
    """
    symmetries = reference.symmetries(integrals, reference.ZERO_HA, including=target.masks())
    integrals = replace(integrals, symmetries=symmetries)
    levels = [
        level
        for member in _members(integrals)
        for level in _levels(replace(integrals, start=member), target.root + 1)
    ]
    levels.sort(key=lambda level: level.energy_ha)
    chosen = _chosen(levels, target, integrals.start_determinant)
    ceiling = chosen.energy_ha - _DEGENERATE_HA
    lower = [each for each in levels if each.member == chosen.member and each.energy_ha < ceiling]
    if lower and len(chosen.determinants) > _MOST_STORED_AMPLITUDES:
        raise UsageError(
            f"root {target.root} is not the lowest state of its symmetry; such a state is "
            f"certified only among at most {_MOST_STORED_AMPLITUDES:,} determinants"
        )
    start = _start(chosen, integrals.start_determinant)
    posed = replace(
        integrals,
        start=None if start == replace(integrals, start=None).start_determinant else start,
        reference_ha=chosen.energy_ha,
        excitation_ha=chosen.energy_ha - levels[0].energy_ha
        if levels[0].energy_ha < ceiling
        else 0,
        lower_states=tuple(tuple(each.amplitudes.tolist()) for each in lower),
    )
    exact = Reference(posed, chosen.determinants, chosen.amplitudes)
    return exact if lower else reference.with_near_symmetries(exact, including=target.masks())


def _members(integrals: Integrals) -> list[int]:
    """Return one determinant of each symmetry sector, beginning with the start determinant."""
    whole = sector.target_sector(integrals)
    block = np.append(whole.start, whole.block())
    parities = np.zeros(len(block), dtype=np.int64)
    for symmetry in whole.symmetries:
        parities = 2 * parities + (np.bitwise_count(block & symmetry) & 1)
    return list(map(int, block[np.sort(np.unique(parities, return_index=True)[1])]))


def _levels(integrals: Integrals, wanted: int) -> list[_Level]:
    """Return the lowest states of the requested spin in the start determinant's sector."""
    zero = integrals.hf_ha + 1.0
    operator = sector.hamiltonian_operator(integrals, zero=zero)
    problem = sector.SectorProblem(sector.target_sector(integrals), operator)
    determinants = problem.hamiltonian.space.determinants
    if len(determinants) <= _DENSE_SIZE:
        energy, excess = (
            np.array([matrix.apply(row) for row in np.eye(len(determinants))])
            for matrix in (problem.hamiltonian, problem.excess)
        )
        spins, vectors = np.linalg.eigh(excess)
        pure = vectors[:, spins < 0.5]
        states = list((pure @ np.linalg.eigh(pure.T @ energy @ pure)[1]).T[:wanted].copy())
    else:
        states = []
        for _ in range(wanted):
            above = replace(problem, lower_states=tuple(states))
            states.append(reference.lowest_state(above, deflation_ha=_DEFLATION_HA))
    start = problem.sector.start
    return [
        _Level(zero + problem.hamiltonian.expectation(s), start, determinants, s) for s in states
    ]


def _chosen(levels: Sequence[_Level], target: Target, preferred: int) -> _Level:
    """Return the target. Among equal levels, it is the one most like the preferred determinant."""
    allowed = [each for each in levels if target.irrep in (None, target.irrep_of(each.member))]
    if len(allowed) <= target.root:
        which = "this spin" if target.irrep is None else "this spin and irrep"
        raise UsageError(
            f"the active space has {count(len(allowed), 'state')} of {which}, so there is no "
            f"root {target.root}: roots are numbered from 0"
        )
    energy = allowed[target.root].energy_ha
    equal = [each for each in allowed if abs(each.energy_ha - energy) <= _DEGENERATE_HA]
    return max(equal, key=lambda each: round(_weight(each, preferred), 6))


def _start(level: _Level, preferred: int) -> int:
    """Return the preferred determinant if it weighs enough in the state, or the leading one."""
    weights = np.round(level.amplitudes**2, 8)
    if _weight(level, preferred) >= _LEADING_SHARE * weights.max():
        return preferred
    return int(level.determinants[weights.argmax()])


def _weight(level: _Level, determinant: int) -> float:
    return float(np.sum(level.amplitudes[level.determinants == determinant] ** 2))
