"""Contracts a state's density matrices with weights, and uses no Slater–Condon rule to do it.

Take electrons out of every determinant in every way. Let A[K, x] be the signed coefficient that
lands on the smaller determinant K when the orbitals x are emptied. The density matrix is AᵀA.
Rows of A with different K never meet, so they are split by K's string of one spin, which is called
the first spin here. That bounds the memory, and gives independent tasks.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import combinations, pairwise
from math import comb
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from ledger.formats.chemistry.state.vectors import Reals, Strings

Indices = NDArray[np.integer[Any]]
Task = Callable[[], Reals]
"""A task returns Σ W ∘ AᵀA over its own rows of A, for each matrix W of weights."""

TASK_ENTRIES = 2**19
"""A task takes about this many entries of A, so that its arrays stay in the processor's cache."""
MOST_ENTRIES = 2**22
"""No array is allowed to grow far past this many entries. Larger work is done in several parts."""

_DENSE_SHARE = 1 / 14  # A row of A that is fuller than this is multiplied faster as a dense one.
_MIXER = np.uint64(0x9E3779B97F4A7C15)


@dataclass(frozen=True)
class Spin:
    """How many particles to take out of the strings of one spin: electrons, or else holes."""

    orbitals: int
    particles: int
    are_holes: bool
    taken: int

    @property
    def ways(self) -> int:
        return comb(self.particles, self.taken)

    @property
    def columns(self) -> int:
        """Count the values of x. A pair p < q has the number q (q - 1) / 2 + p."""
        return comb(self.orbitals, self.taken)


@dataclass(frozen=True)
class Rows:
    """A real vector, as a row of determinants for each distinct string of the first spin."""

    first: Strings
    starts: Indices
    second: Strings
    values: Reals

    @classmethod
    def of(cls, first: Strings, second: Strings, values: Reals) -> "Rows":
        """Group determinants that are sorted by `first`."""
        starts = np.flatnonzero(_changes(first))
        return cls(first[starts], np.append(starts, len(first)), second, values)


class _Removals(NamedTuple):
    """Ways to take particles out of strings, in the order of the strings."""

    source: Indices
    remainder: Strings
    code: NDArray[np.int16]
    """This is ±(x + 1), with the sign that the operators give."""


def tasks(rows: Rows, first: Spin, second: Spin, weights: Sequence[NDArray[Any]]) -> Iterator[Task]:
    """Split the contraction into tasks. A's column is x(first) · second.columns + x(second)."""
    if not first.ways or not second.ways:
        return
    passes = -(-len(rows.first) * first.ways // (2 * MOST_ENTRIES))
    for number in range(passes):
        taken = _remove(rows.first, first, number, passes)
        order = np.argsort(taken.remainder, kind="stable")
        source, code = taken.source[order], taken.code[order]
        opens_group = _changes(taken.remainder[order])
        edges = np.append(np.flatnonzero(opens_group), len(source))
        entries = np.cumsum(np.append(0, np.diff(rows.starts)[source]))[edges] * second.ways
        for low, high in pairwise(_cuts(entries)):
            span = slice(edges[low], edges[high])
            batch = partial(_contract, rows, source[span], code[span], opens_group[span])
            parts = -(-int(entries[high] - entries[low]) // MOST_ENTRIES)
            yield from (partial(batch, second, weights, part, parts) for part in range(parts))


def count_entries(determinants: int, first: Spin, second: Spin) -> int:
    """Count the entries of A, to which the work is proportional."""
    return determinants * first.ways * second.ways


def _cuts(entries: Indices) -> Indices:
    """Cut a running total into pieces of about TASK_ENTRIES. A larger group stands alone."""
    crossing = np.flatnonzero(np.diff(entries // TASK_ENTRIES))
    large = np.flatnonzero(np.diff(entries) > TASK_ENTRIES)
    return np.unique(np.concatenate([[0, len(entries) - 1], crossing + 1, large]))


def _remove(strings: Strings, spin: Spin, part: int, parts: int) -> _Removals:
    """Take particles out in every way, and keep the ways whose remainder falls in this part.

    The operator of orbital p gives the sign (-1)^(electrons below p), for a hole as well.
    """
    choices = np.array(list(combinations(range(spin.particles), spin.taken)), dtype=np.intp)
    step, found = max(1, TASK_ENTRIES // max(spin.ways, spin.orbitals)), []
    for start in range(0, len(strings), step):
        block = strings[start : start + step, None]
        bits = block >> np.arange(spin.orbitals, dtype=np.uint64) & np.uint64(1)
        places = np.nonzero(bits != spin.are_holes)[1].reshape(len(block), spin.particles)
        masks = np.uint64(1) << places.astype(np.uint64)
        signs = 1 - 2 * (np.bitwise_count(block & (masks - np.uint64(1))) & 1).astype(np.int16)
        remainder = np.repeat(block, spin.ways, axis=1)
        column, sign = np.ones((2, *remainder.shape), dtype=np.int16)
        places = places.astype(np.int16)
        for position, chosen in enumerate(choices.T):
            remainder ^= masks[:, chosen]
            sign *= signs[:, chosen]
            column += (places * (places - 1) // 2 if position else places)[:, chosen]
        if parts > 1:
            kept = np.flatnonzero((remainder * _MIXER >> np.uint64(32)) * parts >> 32 == part)
        else:
            kept = np.arange(remainder.size)
        source = (start + kept // spin.ways).astype(np.int32)
        found.append((source, remainder.ravel()[kept], (sign * column).ravel()[kept]))
    return _Removals(*map(np.concatenate, zip(*found, strict=True)))


def _contract(
    rows: Rows,
    source: Indices,
    code: NDArray[np.int16],
    opens_group: NDArray[np.bool_],
    second: Spin,
    weights: Sequence[NDArray[Any]],
    part: int,
    parts: int,
) -> Reals:
    """Build the rows of A that belong to some strings K of the first spin, and contract them."""
    lengths = rows.starts[source + 1] - rows.starts[source]
    offsets = np.repeat(rows.starts[source] - (np.cumsum(lengths) - lengths), lengths)
    determinants = offsets + np.arange(len(offsets))
    group = np.repeat(np.cumsum(opens_group, dtype=np.int32), lengths)
    value = np.repeat(np.sign(code), lengths) * rows.values[determinants]
    column = np.repeat((np.abs(code).astype(np.int32) - 1) * second.columns, lengths)

    strings, string_of = np.unique(rows.second[determinants], return_inverse=True)
    taken = _remove(strings, second, part, parts)
    if not len(taken.source):
        return np.zeros(len(weights))
    remainders, remainder_of = np.unique(taken.remainder, return_inverse=True)
    starts = np.searchsorted(taken.source, np.arange(len(strings) + 1, dtype=np.int32))
    removal = sparse.csr_array(
        (taken.code, remainder_of.astype(np.int32), starts.astype(np.int32)),
        shape=(len(strings), len(remainders)),
    )
    # The transpose is a counting sort by the second remainder, which leaves equal K side by side.
    landed = removal[string_of].tocsc()
    origin = landed.indices.astype(np.intp)
    opens_row = _changes(group[origin])
    opens_row[landed.indptr[:-1]] = True
    values = value[origin] * np.sign(landed.data)
    columns = column[origin] + (np.abs(landed.data) - 1)
    return _weighted_gram(values, columns, opens_row, weights)


def _weighted_gram(
    values: Reals, columns: Indices, opens_row: NDArray[np.bool_], weights: Sequence[NDArray[Any]]
) -> Reals:
    """Return Σ W ∘ AᵀA for each W. Rows of one entry, of few and of many each have a quick way."""
    width = len(weights[0])
    alone = opens_row & np.append(opens_row[1:], True)
    squares = np.bincount(columns, values * values * alone, width)
    sums = np.array([squares @ weight.diagonal() for weight in weights])

    shared = np.flatnonzero(~alone)
    starts = np.append(np.flatnonzero(opens_row[shared]), len(shared)).astype(np.int32)
    matrix = sparse.csr_array((values[shared], columns[shared], starts), (len(starts) - 1, width))
    is_full = np.diff(starts) > _DENSE_SHARE * width
    if is_full.any():
        full = matrix[np.flatnonzero(is_full)].toarray()
        density = full.T @ full
        sums += [np.einsum("ij,ij->", density, weight) for weight in weights]
        matrix = matrix[np.flatnonzero(~is_full)]
    product = (matrix.T.tocsr() @ matrix).tocoo()
    places = product.row.astype(np.intp) * width + product.col
    total: Reals = sums + [product.data @ weight.ravel()[places] for weight in weights]
    return total


def _changes(values: NDArray[Any]) -> NDArray[np.bool_]:
    """Mark each element that differs from the one before it, and the first."""
    marks = np.ones(len(values), dtype=bool)
    np.not_equal(values[1:], values[:-1], out=marks[1:])
    return marks
