"""The verifier's arrays: unpacked integrals, and random vectors with which to probe operators."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from ledger.formats.chemistry.documents import Integrals

Array = NDArray[Any]


def random_unit_vector(size: int, digest: str) -> Array:
    """Return a vector seeded by an object's digest, so that its author could not choose it."""
    vector = np.random.default_rng(int(digest, 16)).standard_normal(size)
    return vector / np.linalg.norm(vector)


def one_body(integrals: Integrals) -> Array:
    """Return the one-electron integrals h[p, q], unpacked."""
    return _symmetric(np.array(integrals.one_body), integrals.active_orbitals)


def two_body(integrals: Integrals) -> Array:
    """Return the two-electron integrals (pq|rs), unpacked."""
    size = integrals.active_orbitals
    by_pairs = _symmetric(np.array(integrals.two_body), len(integrals.one_body))
    pair = _symmetric(np.arange(len(integrals.one_body)), size).ravel()
    return by_pairs[np.ix_(pair, pair)].reshape((size,) * 4)


def _symmetric(packed: Array, size: int) -> Array:
    """Return the symmetric matrix whose lower triangle is `packed`, row by row."""
    matrix, lower = np.empty((size, size), packed.dtype), np.tril_indices(size)
    matrix[lower] = matrix.T[lower] = packed
    return matrix
