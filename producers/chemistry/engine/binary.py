"""Linear algebra over GF(2), with vectors as bit masks."""

from collections.abc import Iterable, Sequence


def mask(bits: Iterable[int]) -> int:
    return sum(1 << bit for bit in bits)


def parity(bits: int) -> int:
    return bits.bit_count() & 1


def multiply(rows: Sequence[int], vector: int) -> int:
    return sum(parity(row & vector) << index for index, row in enumerate(rows))


def combine(columns: Sequence[int], vector: int) -> int:
    """The sum of the columns that the vector selects."""
    total = 0
    for index, column in enumerate(columns):
        if vector >> index & 1:
            total ^= column
    return total


def lowest_bit(vector: int) -> int:
    return (vector & -vector).bit_length() - 1


def echelon(vectors: Iterable[int]) -> list[int]:
    """The one basis of their span in which each vector's lowest bit is set in no other."""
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
    """A basis of the vectors that have even overlap with every row."""
    independent = echelon(rows)
    rank = len(independent)
    tagged = echelon(multiply(independent, 1 << bit) | 1 << (rank + bit) for bit in range(width))
    return [vector >> rank for vector in tagged if lowest_bit(vector) >= rank]
