"""Linear algebra over GF(2), with vectors as bit masks."""

from collections.abc import Iterable, Sequence

import numpy as np
from numpy.typing import NDArray

from producers.chemistry.engine.arithmetic import Masks


def mask(bits: Iterable[int]) -> int:
    """Return the integer in which the given bits are set."""
    return sum(1 << bit for bit in bits)


def bits(vector: int) -> list[int]:
    """Return the positions of the bits that are set, in ascending order."""
    return [bit for bit in range(vector.bit_length()) if vector >> bit & 1]


def parity(bits: int) -> int:
    """Return 1 if an odd number of bits is set, and otherwise 0."""
    return bits.bit_count() & 1


def has_parities(determinants: Masks, symmetries: Sequence[int], *, like: int) -> NDArray[np.bool_]:
    """Say which determinants have the same parity as `like` on every symmetry's modes."""
    agree = np.ones(len(determinants), dtype=np.bool_)
    for symmetry in symmetries:
        agree &= np.bitwise_count(determinants & symmetry) & 1 == parity(like & symmetry)
    return agree


def multiply(rows: Sequence[int], vector: int) -> int:
    """Return the product of a matrix, given by its rows, and a vector."""
    return sum(parity(row & vector) << index for index, row in enumerate(rows))


def combine(columns: Sequence[int], vector: int) -> int:
    """Return the sum of the columns that the vector selects."""
    total = 0
    for index, column in enumerate(columns):
        if vector >> index & 1:
            total ^= column
    return total


def lowest_bit(vector: int) -> int:
    """Return the position of the lowest bit that is set."""
    return (vector & -vector).bit_length() - 1


def echelon(vectors: Iterable[int]) -> list[int]:
    """Return the basis of the vectors' span in which each one's lowest bit is set in no other."""
    basis: list[int] = []
    for vector in vectors:
        for known in basis:
            if vector & known & -known:
                vector ^= known
        if vector:
            basis = [known ^ vector if known & vector & -vector else known for known in basis]
            basis.append(vector)
    return sorted(basis, key=lowest_bit)


def null_space(rows: Iterable[int], width: int) -> list[int]:
    """Return a basis of the vectors that have an even overlap with every row."""
    independent = echelon(rows)
    rank = len(independent)
    tagged = echelon(multiply(independent, 1 << bit) | 1 << (rank + bit) for bit in range(width))
    return [vector >> rank for vector in tagged if lowest_bit(vector) >= rank]
