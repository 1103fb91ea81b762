"""Real states on a list of determinants, and operators on them as tables of coupled pairs.

One table lists, for each excitation, the pairs of determinants that it joins. It serves as half
of every sparse operator, as the rotations of an ansatz, and as ADAPT's pool.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from producers.chemistry.engine.arithmetic import Masks, Reals, dot
from producers.chemistry.engine.binary import mask
from producers.chemistry.engine.fermions import Excitation, Operator, generalised_excitations
from producers.chemistry.engine.kernels import kernel


class Pairs(NamedTuple):
    """Excitation e takes determinant source[k] to sign[k] * target[k], for k in its span.

    Its span is from starts[e] to starts[e + 1]. Unsigned indices spare Numba a test for wrapping.
    """

    starts: NDArray[np.uint32]
    source: NDArray[np.uint32]
    target: NDArray[np.uint32]
    sign: NDArray[np.int8]


@dataclass(frozen=True)
class Space:
    """Determinants in ascending order, with the excitations that lead from one to another."""

    determinants: Masks
    excitations: tuple[Excitation, ...]
    pairs: Pairs

    def basis_state(self, determinant: int) -> Reals:
        return np.asarray(self.determinants == determinant, dtype=np.float64)


@dataclass(frozen=True)
class Matrix:
    """An operator on a space. A single excitation has an element for each pair, a double one."""

    space: Space
    diagonal: Reals
    single_elements: Reals
    double_elements: Reals

    def apply(self, state: Reals) -> Reals:
        """Return Aψ, where A is this operator and ψ is the state."""
        result = self.diagonal * state
        _add_couplings(self.space.pairs, self.single_elements, self.double_elements, state, result)
        return result

    def expectation(self, state: Reals) -> float:
        """Return ⟨ψ|A|ψ⟩, without normalising ψ."""
        return dot(state, self.apply(state))


def build_space(determinants: Masks, *, modes: int, symmetries: tuple[int, ...]) -> Space:
    """Tabulate excitations. With each determinant, pass all of its spin counts and parities."""
    excitations = generalised_excitations(modes, symmetries)
    created = np.array([mask(each.created) for each in excitations], dtype=np.int64)
    annihilated = np.array([mask(each.annihilated) for each in excitations], dtype=np.int64)
    starts = _pair_starts(determinants, created, annihilated)
    count = int(starts[-1])
    pairs = Pairs(
        starts, np.empty(count, np.uint32), np.empty(count, np.uint32), np.empty(count, np.int8)
    )
    _fill_pairs(determinants, created, annihilated, pairs)
    return Space(determinants, excitations, pairs)


def build_matrix(operator: Operator, space: Space) -> Matrix:
    """Return an operator's matrix elements on a space, by the Slater-Condon rules."""
    occupied = [((space.determinants >> mode) & 1).astype(float) for mode in range(operator.modes)]
    diagonal = np.zeros(len(space.determinants))
    for q in range(operator.modes):
        diagonal += operator.one[q, q] * occupied[q]
        for p in range(q):
            diagonal += operator.two[p, q, p, q] * (occupied[p] * occupied[q])
    singles, doubles = [np.empty(0)], []
    for index, excitation in enumerate(space.excitations):
        modes = excitation.created + excitation.annihilated
        if len(modes) == 4:
            doubles.append(operator.two[modes])
            continue
        p, r = modes
        span = slice(*space.pairs.starts[index : index + 2])
        sources = space.pairs.source[span]
        elements = np.full(len(sources), operator.one[p, r])
        for spectator in range(operator.modes):
            elements += operator.two[p, spectator, r, spectator] * occupied[spectator][sources]
        singles.append(elements * space.pairs.sign[span])
    return Matrix(
        space, diagonal + operator.constant, np.concatenate(singles), np.array(doubles, dtype=float)
    )


@kernel
def _pair_starts(determinants: Masks, created: Masks, annihilated: Masks) -> NDArray[np.uint32]:
    starts = np.zeros(len(created) + 1, np.uint32)
    for index in range(len(created)):
        touched, wanted = created[index] | annihilated[index], annihilated[index]
        count = 0
        for position in range(len(determinants)):
            count += determinants[position] & touched == wanted
        starts[index + 1] = starts[index] + count
    return starts


@kernel
def _fill_pairs(determinants: Masks, created: Masks, annihilated: Masks, pairs: Pairs) -> None:
    for index in range(len(created)):
        touched = created[index] | annihilated[index]
        # The sign counts the spectators that lie below an odd number of the touched modes.
        crossed = 0
        for mode in range(62):
            if touched >> mode & 1:
                crossed ^= (1 << mode) - 1
        crossed &= ~touched
        # An excitation adds a constant to a mask, so the k-th source meets the k-th target.
        next_source = next_target = int(pairs.starts[index])
        for position in range(len(determinants)):
            present = determinants[position] & touched
            if present == annihilated[index]:
                folded = determinants[position] & crossed
                for shift in (32, 16, 8, 4, 2, 1):
                    folded ^= folded >> shift
                pairs.source[next_source] = position
                pairs.sign[next_source] = 1 - 2 * (folded & 1)
                next_source += 1
            elif present == created[index]:
                pairs.target[next_target] = position
                next_target += 1


@kernel
def _add_couplings(
    pairs: Pairs, single_elements: Reals, double_elements: Reals, state: Reals, result: Reals
) -> None:
    starts, source, target, sign = pairs
    first_double = len(starts) - 1 - len(double_elements)
    for k in range(starts[first_double]):
        i, j, element = source[k], target[k], single_elements[k]
        result[i] += element * state[j]
        result[j] += element * state[i]
    for index in range(len(double_elements)):
        magnitude = double_elements[index]
        if magnitude == 0.0:
            continue
        for k in range(starts[first_double + index], starts[first_double + index + 1]):
            i, j, element = source[k], target[k], magnitude * sign[k]
            result[i] += element * state[j]
            result[j] += element * state[i]
