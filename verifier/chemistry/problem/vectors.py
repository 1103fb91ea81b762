"""The verifier's arrays: unpacked integrals, and random vectors with which to probe operators."""

from collections.abc import Sequence
from math import isqrt
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ledger.formats.chemistry.documents import Integrals
from ledger.formats.chemistry.fcidump import Fcidump

Array = NDArray[Any]


class Irrep(NamedTuple):
    """A state's irrep and each active orbital's, as numbers from 0 to 7 that multiply by XOR."""

    state: int
    orbitals: Sequence[int]


def random_unit_vector(size: int, digest: str) -> Array:
    """Return a vector seeded by an object's digest, so that its author could not choose it."""
    vector = np.random.default_rng(int(digest, 16)).standard_normal(size)
    return vector / np.linalg.norm(vector)


def one_body(integrals: Integrals | Fcidump) -> Array:
    """Return the one-electron integrals h[p, q], unpacked."""
    return _symmetric(np.array(integrals.one_body))


def two_body(integrals: Integrals | Fcidump) -> Array:
    """Return the two-electron integrals (pq|rs), unpacked."""
    by_pairs = _symmetric(np.array(integrals.two_body))
    pair = _symmetric(np.arange(len(integrals.one_body)))
    return np.reshape(by_pairs[np.ix_(pair.ravel(), pair.ravel())], 2 * pair.shape)


def _symmetric(packed: Array) -> Array:
    """Return the symmetric matrix whose lower triangle is `packed`, row by row."""
    size = isqrt(2 * packed.size)
    matrix, lower = np.empty((size, size), packed.dtype), np.tril_indices(size)
    matrix[lower] = matrix.T[lower] = packed
    return matrix
