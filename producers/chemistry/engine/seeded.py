"""Seeded random numbers that no library's release can change."""

import hashlib

import numpy as np

from producers.chemistry.engine.arithmetic import Reals


def uniform(count: int, *, seed: int, stream: int) -> Reals:
    """Numbers in [-1, 1), each from 53 bits of SHAKE-128 over the seed and the stream's number."""
    data = hashlib.shake_128(f"{seed}/{stream}".encode()).digest(8 * count)
    bits = np.frombuffer(data, dtype="<u8") >> np.uint64(11)
    return np.asarray(bits, dtype=np.float64) / float(1 << 52) - 1.0
