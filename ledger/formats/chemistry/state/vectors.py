"""A state as a list of determinants, its stored bytes, and the stored bytes of a rotation.

A determinant is two 64-bit strings, alpha and beta, in which bit i says that orbital i is filled.
Signs follow PySCF's convention. Every number in the file is little-endian:

    the 8 bytes "ledgerCI", then the version, the determinants D and the parts P, each a uint64
    D alpha strings, then D beta strings, each a uint64, sorted by alpha and then by beta
    P rows of D float64: the real parts, and the imaginary parts if P is 2

The largest magnitude lies in [0.5, 1). Scaling by a power of two is exact, and stops overflow.
"""

import struct
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from ledger.errors import LedgerError
from ledger.formats.chemistry.state.documents import MAX_DETERMINANTS

Strings = NDArray[np.uint64]
Reals = NDArray[np.float64]

_HEADER = struct.Struct("<8sQQQ")
_MARK, _VERSION = b"ledgerCI", 1
MAX_BYTES = _HEADER.size + 32 * MAX_DETERMINANTS


@dataclass(frozen=True)
class State:
    """Distinct determinants in sorted order, with coefficients that need not be normalised."""

    alpha: Strings
    beta: Strings
    parts: Reals
    """One row of real parts, and a second row of imaginary parts if there are any."""

    def __len__(self) -> int:
        return len(self.alpha)

    @property
    def electrons(self) -> tuple[int, int]:
        """Return the numbers of alpha and beta electrons in the first determinant."""
        return int(self.alpha[0]).bit_count(), int(self.beta[0]).bit_count()


def dump_state(state: State) -> bytes:
    """Return the bytes to store."""
    _, exponent = np.frexp(np.abs(state.parts).max())
    scaled = np.ldexp(state.parts, -exponent) + 0.0  # Adding zero turns -0.0 into 0.0.
    header = _HEADER.pack(_MARK, _VERSION, len(state), len(scaled))
    strings = [np.ascontiguousarray(column, "<u8").data for column in (state.alpha, state.beta)]
    return b"".join([header, *strings, np.ascontiguousarray(scaled, "<f8").data])


def load_state(data: bytes) -> State:
    """Lay a state over a stranger's bytes. Only their length is checked, and not their values."""
    if len(data) < _HEADER.size or _HEADER.unpack_from(data)[:2] != (_MARK, _VERSION):
        raise LedgerError("the state's file does not start as a stored state does")
    count, parts = _HEADER.unpack_from(data)[2:]
    if not 0 < count <= MAX_DETERMINANTS or parts not in (1, 2):
        raise LedgerError(f"the state's file announces {count:,} determinants in {parts} parts")
    if len(data) != _HEADER.size + 8 * count * (2 + parts):
        raise LedgerError(f"the state's file does not have the length of {count:,} determinants")
    alpha, beta = np.frombuffer(data, "<u8", 2 * count, _HEADER.size).reshape(2, count)
    values = np.frombuffer(data, "<f8", offset=_HEADER.size + 16 * count)
    return State(alpha, beta, values.reshape(parts, count))


def dump_reals(values: Reals) -> bytes:
    """Return an array as little-endian float64, row by row."""
    return np.asarray(values + 0.0, "<f8").tobytes()


def load_rotation(data: bytes, orbitals: int) -> Reals:
    """Return a stored rotation, whose columns are the state's orbitals."""
    if len(data) != 8 * orbitals**2:
        raise LedgerError(f"the rotation is not a matrix of {orbitals} by {orbitals} numbers")
    return np.frombuffer(data, "<f8").reshape(orbitals, orbitals)


def require_within_limit(determinants: int, what: str) -> None:
    """Refuse a state that has too many determinants. Call it before reading them."""
    if determinants > MAX_DETERMINANTS:
        raise LedgerError(
            f"{what} has {determinants:,} determinants; the limit is {MAX_DETERMINANTS:,}. "
            "Keep those with the largest coefficients: any part of a state gives a bound too"
        )
