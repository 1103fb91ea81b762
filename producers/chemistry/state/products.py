"""The Slater–Condon rules for a state that fills most of a product of alpha and beta strings.

SQD's states have this form, and their couplings grow faster than their determinants. Held as a
matrix C, each element between two strings is found once, and multiplies a product of two rows.
H is symmetric, so only one of each two opposite moves is visited, and counted twice.
"""

from collections.abc import Callable, Iterator
from functools import partial

import numba
import numpy as np
from numba.cpython.unsafe.numbers import trailing_zeros
from numpy.typing import NDArray

from ledger.formats.chemistry.state.vectors import Reals
from producers.chemistry.state.slater_condon import (
    Integers,
    Singles,
    compiled,
    double_element,
    list_near,
    single_element,
)

Task = Callable[[], tuple[float, float]]
"""A task returns its share of ⟨ψ|H|ψ⟩, and of the sum over trades of two electrons in S²."""

_ROWS = 64
"""A task takes this many rows of C, so that they stay in the processor's cache."""


def tasks(
    matrix: Reals,
    strings: tuple[Integers, Integers],
    singles: tuple[Singles, Singles],
    one: Reals,
    two: Reals,
) -> Iterator[Task]:
    """Split the couplings between different determinants into independent tasks."""
    for spin, rows in enumerate((matrix, np.ascontiguousarray(matrix.T))):
        own, other = strings[spin], strings[1 - spin]
        for low in range(0, len(own), _ROWS):
            yield partial(_two_moves, rows, own, low, min(low + _ROWS, len(own)), two)
        starts, reached, moves = singles[spin]
        left = np.repeat(np.arange(len(own)), np.diff(starts))
        pairs = np.abs(moves.astype(np.int64)) - 1
        order = np.argsort(pairs, kind="stable")
        for links in np.split(order, np.flatnonzero(np.diff(pairs[order])) + 1):
            p, q = divmod(int(pairs[links].max(initial=0)), len(one))
            for low in range(0, len(links) if p < q else 0, _ROWS):
                chosen = links[low : low + _ROWS]
                moved = (left[chosen], reached[chosen], np.sign(moves[chosen]), p, q)
                yield partial(_one_move, rows, own, other, *moved, one, two)
                if spin == 0:
                    yield partial(_one_move_of_each_spin, rows, *moved, singles[1], two)


@numba.njit(cache=True, nogil=True, fastmath={"reassoc"})  # type: ignore[untyped-decorator]
def _overlap(left: Reals, row: int, right: Reals, other_row: int) -> float:
    """Multiply two rows. The terms may be added in any order, so that the loop is vectorised."""
    found = 0.0
    for column in range(left.shape[1]):
        found += left[row, column] * right[other_row, column]
    return found


@compiled
def _two_moves(
    matrix: Reals, strings: Integers, low: int, high: int, two: Reals
) -> tuple[float, float]:
    """Sum over the pairs of rows whose strings differ by two moved electrons."""
    stack, near = np.empty((66, 2), np.int64), np.empty(len(strings) + 1, np.int64)
    energy = 0.0
    for row in range(low, high):
        string = strings[row]
        for position in range(list_near(strings, 0, row, string, 2, stack, near)):
            changed = string ^ strings[near[position]]
            emptied, filled = changed & string, changed & ~string
            if emptied & (emptied - 1):
                p, r = trailing_zeros(emptied), trailing_zeros(emptied & (emptied - 1))
                q, s = trailing_zeros(filled), trailing_zeros(filled & (filled - 1))
                element = double_element(string, p, r, q, s, two)
                energy += element * _overlap(matrix, row, matrix, near[position])
    return 2 * energy, 0.0


@compiled
def _one_move(
    matrix: Reals,
    strings: Integers,
    others: Integers,
    left: Integers,
    reached: NDArray[np.int32],
    signs: NDArray[np.int16],
    p: int,
    q: int,
    one: Reals,
    two: Reals,
) -> tuple[float, float]:
    """Sum over rows that the move from p to q joins. The other spin only adds Σ_j (pq|jj)."""
    field = np.zeros(len(others))
    for column in range(len(others)):
        rest = others[column]
        while rest:
            j = trailing_zeros(rest)
            field[column] += two[p, q, j, j]
            rest &= rest - 1
    energy = 0.0
    for link in range(len(left)):
        own = single_element(strings[left[link]], 0, p, q, one, two)
        before, after, sign, found = matrix[left[link]], matrix[reached[link]], signs[link], 0.0
        for column in range(len(others)):
            found += (own + sign * field[column]) * before[column] * after[column]
        energy += found
    return 2 * energy, 0.0


@compiled
def _one_move_of_each_spin(
    matrix: Reals,
    left: Integers,
    reached: NDArray[np.int32],
    signs: NDArray[np.int16],
    p: int,
    q: int,
    beta_singles: Singles,
    two: Reals,
) -> tuple[float, float]:
    """Sum ±(pq|rs) over rows that the move from p to q joins, and over every move of a column."""
    size, columns = len(two), matrix.shape[1]
    before, after = np.empty((columns, len(left))), np.empty((columns, len(left)))
    for column in range(columns):
        for link in range(len(left)):
            before[column, link] = signs[link] * matrix[left[link], column]
            after[column, link] = matrix[reached[link], column]
    elements, backwards = two.reshape(size * size, size * size)[p * size + q], q * size + p
    beta_starts, beta_reached, beta_moves = beta_singles
    energy = traded = 0.0
    for column in range(columns):
        found = 0.0
        for link in range(beta_starts[column], beta_starts[column + 1]):
            move = beta_moves[link]
            value = np.sign(move) * _overlap(before, column, after, beta_reached[link])
            found += elements[abs(move) - 1] * value
            if abs(move) - 1 == backwards:
                traded += value
        energy += found
    return 2 * energy, 2 * traded
