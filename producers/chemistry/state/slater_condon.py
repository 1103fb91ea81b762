"""The Slater–Condon rules, as compiled loops over a sorted list of determinants.

Integrals are one[p, q] and two[p, q, r, s] = (pq|rs). Strings are 64-bit masks, which are handled
here as signed integers so that Numba never mixes signed and unsigned arithmetic. Every output
element is summed in a fixed order by one thread, so the number of threads changes no result.
"""

from collections.abc import Callable
from typing import Any, NamedTuple, TypeVar, cast

import numba
import numpy as np
from numba.cpython.unsafe.numbers import leading_zeros, trailing_zeros
from numba.extending import intrinsic
from numpy.typing import NDArray

from ledger.formats.chemistry.state.vectors import Reals

Integers = NDArray[np.int64]
_Function = TypeVar("_Function", bound=Callable[..., object])
_SCANNED = 96  # A range of strings this short is scanned faster than it is split.


def compiled(function: _Function) -> _Function:
    return cast(_Function, numba.njit(cache=True, nogil=True, error_model="numpy")(function))


def _population_count(context: Any, value: Any) -> Any:
    return value(value), lambda context, builder, signature, given: builder.ctpop(given[0])


_count_bits: Callable[[int], int] = intrinsic(_population_count)


class Rows(NamedTuple):
    """Determinants, in a row for each distinct string of one spin, sorted by their other string."""

    strings: Integers
    starts: Integers
    others: Integers
    places: Integers
    """Each determinant's position in the vector."""


class Singles(NamedTuple):
    """For each distinct string, the strings that one moved electron reaches."""

    starts: Integers
    reached: NDArray[np.int32]
    moves: NDArray[np.int16]
    """This is ±(p · orbitals + q + 1) for a move from p to q, with the move's sign."""


@compiled
def _moved(string: int, p: int, q: int) -> int:
    return string ^ (1 << p) ^ (1 << q)


@compiled
def _sign(string: int, p: int, q: int) -> int:
    """Return the sign of moving an electron between p and q: each one in between flips it."""
    between = (((1 << p) - 1) ^ ((1 << q) - 1)) & ~(1 << min(p, q))
    return 1 - 2 * (_count_bits(string & between) & 1)


@compiled
def single_element(string: int, other: int, p: int, q: int, one: Reals, two: Reals) -> float:
    """Return ±(h_pq + Σ_i [(pq|ii) - (pi|iq)] + Σ_j (pq|jj)), for i of this spin and j not."""
    total, rest = one[p, q], string
    while rest:
        i = trailing_zeros(rest)
        total += two[p, q, i, i] - two[p, i, i, q]
        rest &= rest - 1
    while other:
        j = trailing_zeros(other)
        total += two[p, q, j, j]
        other &= other - 1
    return _sign(string, p, q) * float(total)


@compiled
def double_element(string: int, p: int, r: int, q: int, s: int, two: Reals) -> float:
    """Return ±((pq|rs) - (ps|rq)), for electrons of one spin that move from p and r to q and s."""
    sign = _sign(string, p, q) * _sign(_moved(string, p, q), r, s)
    return sign * float(two[p, q, r, s] - two[p, s, r, q])


@compiled
def list_near(
    strings: Integers, low: int, high: int, target: int, moves: int, stack: Integers, out: Integers
) -> int:
    """List the strings of a sorted range that lie within some moves of `target`, and count them.

    The range is split at its highest varying bit, and dropped once its common bits differ too much.
    """
    found, depth = 0, 1
    stack[0, 0], stack[0, 1] = low, high
    while depth:
        depth -= 1
        low, high = stack[depth, 0], stack[depth, 1]
        if high - low <= _SCANNED:
            for index in range(low, high):
                out[found] = index
                found += _count_bits(strings[index] ^ target) <= 2 * moves
            continue
        bit = 63 - leading_zeros(strings[low] ^ strings[high - 1])
        differing = (strings[low] ^ target) & (-2 << bit)
        if max(_count_bits(differing & target), _count_bits(differing & ~target)) > moves:
            continue
        left, right = low, high - 1
        while right - left > 1:
            middle = (left + right) // 2
            if strings[middle] >> bit & 1:
                right = middle
            else:
                left = middle
        stack[depth, 0], stack[depth, 1] = right, high
        stack[depth + 1, 0], stack[depth + 1, 1] = low, right
        depth += 2
    return found


@compiled
def list_singles(strings: Integers, orbitals: int) -> Singles:
    """Find every pair of the sorted strings that differ by one moved electron."""
    stack, near = np.empty((66, 2), np.int64), np.empty(len(strings) + 1, np.int64)
    starts = np.zeros(len(strings) + 1, np.int64)
    reached, moves = [np.int32(0)][:0], [np.int16(0)][:0]  # This tells Numba the lists' types.
    for index in range(len(strings)):
        string = strings[index]
        for position in range(list_near(strings, 0, len(strings), string, 1, stack, near)):
            changed = string ^ strings[near[position]]
            if changed:
                p, q = trailing_zeros(changed & string), trailing_zeros(changed & ~string)
                reached.append(np.int32(near[position]))
                moves.append(np.int16(_sign(string, p, q) * (p * orbitals + q + 1)))
        starts[index + 1] = len(reached)
    return Singles(starts, np.array(reached), np.array(moves))


@compiled
def diagonal(alpha: Integers, beta: Integers, one: Reals, two: Reals) -> Reals:
    """Return each determinant's energy, Σ h_ii + Σ_(i<j) (ii|jj) - Σ_(i<j, one spin) (ij|ji)."""
    size = len(one)
    coulomb, exchange = np.empty((size, size)), np.empty((size, size))
    for i in range(size):
        for j in range(size):
            coulomb[i, j], exchange[i, j] = two[i, i, j, j], two[i, j, j, i]
    energies, filled = np.empty(len(alpha)), np.empty(2 * size, np.int64)
    for index in range(len(alpha)):
        total, count = 0.0, 0
        for string in (alpha[index], beta[index]):
            same_spin_from = count
            while string:
                i = trailing_zeros(string)
                total += one[i, i]
                for earlier in range(count):
                    total += coulomb[i, filled[earlier]]
                for earlier in range(same_spin_from, count):
                    total -= exchange[i, filled[earlier]]
                filled[count] = i
                count += 1
                string &= string - 1
        energies[index] = total
    return energies


@compiled
def add_one_spin(
    rows: Rows, low: int, high: int, one: Reals, two: Reals, vector: Reals, image: Reals
) -> None:
    """Add to Hψ what one or two moves within the rows' other spin give, for a span of the rows."""
    others, places = rows.others, rows.places
    row = np.searchsorted(rows.starts, low, side="right") - 1
    stack, near = np.empty((66, 2), np.int64), np.empty(len(others) + 1, np.int64)
    for index in range(low, high):
        row += index == rows.starts[row + 1]
        string, total = others[index], 0.0
        first, last = rows.starts[row], rows.starts[row + 1]
        for position in range(list_near(others, first, last, string, 2, stack, near)):
            changed = string ^ others[near[position]]
            if not changed:
                continue
            emptied, filled = changed & string, changed & ~string
            p, q = trailing_zeros(emptied), trailing_zeros(filled)
            if emptied & (emptied - 1):
                r, s = (
                    trailing_zeros(emptied & (emptied - 1)),
                    trailing_zeros(filled & (filled - 1)),
                )
                element = double_element(string, p, r, q, s, two)
            else:
                element = single_element(string, rows.strings[row], p, q, one, two)
            total += element * vector[places[near[position]]]
        image[places[index]] += total


@compiled
def add_both_spins(
    starts: Integers,
    beta_of: Integers,
    alpha_singles: Singles,
    beta_singles: Singles,
    low: int,
    high: int,
    two: Reals,
    vector: Reals,
    image: Reals,
    exchanged: Reals,
) -> None:
    """Add to Hψ what one move of each spin gives, ±(pq|rs), for a span of the alpha rows.

    `exchanged` gets the same sum with 1 for each element in which the two electrons trade places.
    """
    size = len(two)
    by_pairs = two.reshape(size * size, size * size)
    partner = np.zeros(len(beta_singles.starts))
    beta_starts, beta_reached, beta_moves = beta_singles
    for row in range(low, high):
        for link in range(alpha_singles.starts[row], alpha_singles.starts[row + 1]):
            reached, move = alpha_singles.reached[link], alpha_singles.moves[link]
            for index in range(starts[reached], starts[reached + 1]):
                partner[beta_of[index]] = vector[index] if move > 0 else -vector[index]
            pair = abs(move) - 1
            elements, backwards = by_pairs[pair], pair % size * size + pair // size
            for index in range(starts[row], starts[row + 1]):
                total, beta = 0.0, beta_of[index]
                for other in range(beta_starts[beta], beta_starts[beta + 1]):
                    value = partner[beta_reached[other]] * np.sign(beta_moves[other])
                    total += elements[abs(beta_moves[other]) - 1] * value
                    if abs(beta_moves[other]) - 1 == backwards:
                        exchanged[index] += value
                image[index] += total
            for index in range(starts[reached], starts[reached + 1]):
                partner[beta_of[index]] = 0.0


@compiled
def strong_couplings(
    alpha: Integers,
    beta: Integers,
    vector: Reals,
    one: Reals,
    two: Reals,
    largest: Reals,
    threshold: float,
) -> tuple[Integers, Integers, Reals]:
    """List the determinants a with |H_ai c_i| over the threshold, once for each i, with H_ai c_i.

    `largest[p, q]` is the largest |(pq|rs)|, which lets most moves of a small c_i be passed over.
    """
    size = len(one)
    found = [(0, 0, 0.0)][:0]
    for index in range(len(vector)):
        weight = vector[index]
        for spin in range(2):
            own, other = (beta[index], alpha[index]) if spin else (alpha[index], beta[index])
            first = len(found)
            for p in range(size):
                for q in range(size):
                    if not own >> p & 1 or own >> q & 1:
                        continue
                    moved = _moved(own, p, q)
                    value = weight * single_element(own, other, p, q, one, two)
                    if abs(value) > threshold:
                        found.append((moved, other, value))
                    if 2 * abs(weight) * largest[p, q] <= threshold:
                        continue
                    for r in range(size):
                        same, mixed = r > p and own >> r & 1, not spin and other >> r & 1
                        for s in range(size if same or mixed else 0):
                            direct = abs(two[p, q, r, s])
                            if 2 * abs(weight) * direct <= threshold:
                                continue
                            # Of the two ways to pair the orbitals, the larger integral lists it.
                            if same and s != q and not own >> s & 1:
                                crossed = abs(two[p, s, r, q])
                                if direct > crossed or (direct == crossed and q < s):
                                    value = weight * double_element(own, p, r, q, s, two)
                                    if abs(value) > threshold:
                                        found.append((_moved(moved, r, s), other, value))
                            if mixed and not other >> s & 1 and abs(weight) * direct > threshold:
                                sign = _sign(own, p, q) * _sign(other, r, s)
                                value = weight * sign * two[p, q, r, s]
                                found.append((moved, _moved(other, r, s), value))
            for position in range(first, len(found) if spin else first):
                found[position] = (found[position][1], found[position][0], found[position][2])
    alphas, betas = np.empty(len(found), np.int64), np.empty(len(found), np.int64)
    values = np.empty(len(found))
    for position in range(len(found)):
        alphas[position], betas[position], values[position] = found[position]
    return alphas, betas, values
