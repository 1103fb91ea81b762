"""Sums, products, sines, cosines and random numbers that are the same on every machine."""

import hashlib

import numpy as np
from numpy.typing import NDArray

from producers.chemistry.engine.kernels import kernel

Reals = NDArray[np.float64]
Masks = NDArray[np.int64]

PI = 3.141592653589793
# These add up to π/2. The first two have 33 bits, so small multiples of them are exact.
_HALF_PI = (1.5707963267341256, 6.077100506303966e-11, 2.0222662487959506e-21)


@kernel
def dot(left: Reals, right: Reals) -> float:
    """Return the inner product, summed from the first element to the last."""
    total = 0.0
    for index in range(len(left)):
        total += left[index] * right[index]
    return float(total)


@kernel
def symmetric_product(matrix: Reals, vector: Reals) -> Reals:
    """Return `matrix @ vector` for a symmetric matrix, computed as a sum of its rows."""
    result = np.zeros(len(vector))
    for row in range(len(vector)):
        for column in range(len(vector)):
            result[column] += vector[row] * matrix[row, column]
    return result


@kernel
def cosines_and_sines(angles: Reals) -> tuple[Reals, Reals]:
    """Sum Taylor series about the nearest multiple of π/2. They err by 3e-16 for |angle| < 1e6."""
    cosines, sines = np.empty(len(angles)), np.empty(len(angles))
    for index in range(len(angles)):
        quarter_turns = np.floor(angles[index] * (2.0 / PI) + 0.5)
        rest = angles[index]
        for part in _HALF_PI:
            rest -= quarter_turns * part
        square = rest * rest
        cosine = sine = 1.0
        for order in range(18, 0, -2):
            cosine = 1.0 - cosine * square / (order * (order - 1))
            sine = 1.0 - sine * square / (order * (order + 1))
        sine *= rest
        for _ in range(int(quarter_turns) & 3):
            cosine, sine = -sine, cosine
        cosines[index], sines[index] = cosine, sine
    return cosines, sines


def largest(values: Reals) -> float:
    """Return the largest absolute value, or zero for an empty array."""
    return float(np.abs(values).max(initial=0.0))


def uniform(count: int, *, seed: int, stream: int) -> Reals:
    """Return random numbers in [-1, 1). They come from SHAKE-128, so no library can change them."""
    data = hashlib.shake_128(f"{seed}/{stream}".encode()).digest(8 * count)
    bits = np.frombuffer(data, dtype="<u8") >> np.uint64(11)
    return np.asarray(bits, dtype=np.float64) / float(1 << 52) - 1.0
