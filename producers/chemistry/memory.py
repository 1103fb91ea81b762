"""Refuses an active space that would not fit in memory, before any work is done."""

import os
import sys
from itertools import product
from math import comb
from pathlib import Path

from ledger.errors import UsageError
from ledger.formats.chemistry.documents import MAX_ACTIVE_ORBITALS

_CONTAINER_LIMIT = Path("/sys/fs/cgroup/memory.max")
_PAIR_BYTES = 9  # A pair of coupled determinants takes two indices and a sign.
_SINGLE_BYTES = 24  # A single excitation has an element in H, in the spin and in H + penalty.
_BASIS_STATE_BYTES = 64


def estimate(orbitals: int, up: int, down: int, *, every_state: bool = False) -> int:
    """Return the peak memory in bytes, assuming that the molecule has no spatial symmetry.

    Pass `every_state` for an ansatz that does not keep the number of electrons.
    """
    blocks = product(range(orbitals + 1), repeat=2) if every_state else [(up, down)]
    total = _BASIS_STATE_BYTES * 4**orbitals
    for counts in blocks:
        singles = [count * (orbitals - count) for count in counts]
        doubles = singles[0] * singles[1] + sum(comb(n, 2) * comb(orbitals - n, 2) for n in counts)
        each = sum(singles) * (_PAIR_BYTES + _SINGLE_BYTES) + doubles * _PAIR_BYTES
        total += comb(orbitals, counts[0]) * comb(orbitals, counts[1]) * each // 2
    return int(total)


def require_room(electrons: int, orbitals: int, spin: int, *, every_state: bool = False) -> None:
    """Raise a UsageError if the active space is over the limit, or would not fit in memory."""
    up, down = (electrons + spin) // 2, (electrons - spin) // 2
    too_many = orbitals > MAX_ACTIVE_ORBITALS
    needed = estimate(orbitals, up, down, every_state=every_state and not too_many)
    if too_many or needed > available():
        limit = f"the limit is {MAX_ACTIVE_ORBITALS} active orbitals, and " if too_many else ""
        raise UsageError(
            f"{electrons} electrons in {orbitals} orbitals ({2 * orbitals} qubits) need about "
            f"{needed / 1e9:.3g} GB of memory; {limit}this machine has {available() / 1e9:.3g} GB"
            "; for up to 64 orbitals, use --method sci, --samples, or ledger submit STATE"
        )


def available() -> int:
    """Return the bytes of memory in this machine, or its container's share if that is less."""
    if not hasattr(os, "sysconf"):  # Windows does not tell it this way, and gets no such limit.
        return sys.maxsize
    physical = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")
    share = _CONTAINER_LIMIT.read_text().strip() if _CONTAINER_LIMIT.exists() else ""
    return min(physical, int(share)) if share.isdigit() else physical
