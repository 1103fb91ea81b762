"""The type of the verifier's arrays, and the random vectors with which it probes operators."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]


def random_unit_vector(size: int, digest: str) -> Array:
    """Return a vector seeded by an object's digest, so that its author could not choose it."""
    vector = np.random.default_rng(int(digest, 16)).standard_normal(size)
    return vector / np.linalg.norm(vector)
