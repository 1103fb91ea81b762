"""Reads measured bit strings in the forms that Qiskit, PennyLane and Braket give them.

The strings are returned as they were written. Qiskit writes qubit 0 last, and the others first.
"""

import re
from collections import Counter
from collections.abc import Iterator, Mapping
from numbers import Integral, Real

from ledger.errors import LedgerError

MAX_SHOTS = 10**12
_WRAPPERS = ("counts", "measurementCounts", "measurement_counts", "measurements", "samples")
_NESTINGS = ("results", "data")
"""Qiskit's `Result.to_dict()` has its counts under these keys."""


def read_counts(value: object, width: int, what: str) -> dict[str, int]:
    """Return how often each string of `width` bits was drawn, sorted by string.

    `value` is parsed JSON or its like: counts by string, a list of shots, or a result that holds
    either. A string may have spaces between registers, or be hexadecimal after 0x.
    """
    counts: Counter[str] = Counter()
    for outcome, number in _pairs(_unwrapped(value), what):
        bits = _bits(outcome, width, what)
        if not isinstance(number, Real) or isinstance(number, bool) or not _is_possible(number):
            raise LedgerError(f"{what}: {str(number)[:40]!r} is not a number of shots for {bits}")
        if not float(number).is_integer():
            raise LedgerError(
                f"{what}: {bits} has the count {number}: give counts, and not probabilities"
            )
        counts[bits] += int(float(number))
    if not 0 < counts.total() <= MAX_SHOTS:
        raise LedgerError(f"{what} holds {counts.total():,} shots, and must hold 1 to 10^12")
    return {bits: counts[bits] for bits in sorted(counts) if counts[bits]}


def _is_possible(shots: Real) -> bool:
    return shots <= MAX_SHOTS and not shots < 0  # NaN fails the first test.


def _unwrapped(value: object) -> object:
    if isinstance(value, list) and len(value) == 1 and isinstance(value[0], Mapping):
        return _unwrapped(value[0])
    if isinstance(value, Mapping):
        for key in (*_WRAPPERS, *_NESTINGS):
            if value.get(key) is not None:
                return _unwrapped(value[key])
    return value


def _pairs(value: object, what: str) -> Iterator[tuple[object, object]]:
    if isinstance(value, Mapping):
        yield from value.items()
    elif isinstance(value, list) and any(isinstance(each, Mapping) for each in value):
        raise LedgerError(f"{what} holds the results of {len(value)} circuits: give those of one")
    elif isinstance(value, list):
        yield from ((shot, 1) for shot in value)
    else:
        raise LedgerError(f'{what} must hold counts, such as {{"0101": 12}}, or a list of shots')


def _bits(outcome: object, width: int, what: str) -> str:
    if isinstance(outcome, list | tuple) and all(isinstance(bit, Integral) for bit in outcome):
        outcome = "".join(str(int(bit)) if bit in (0, 1) else "?" for bit in outcome)
    bits = "".join(outcome.split()).removeprefix("0b") if isinstance(outcome, str) else ""
    if re.fullmatch("0x[0-9a-fA-F]+", bits):
        bits = f"{int(bits, 16):0{width}b}"
    if not re.fullmatch("[01]+", bits):
        raise LedgerError(f"{what}: {str(outcome)[:140]!r} is not a string of bits")
    if len(bits) != width:
        raise LedgerError(f"{what}: {bits[:140]} has {len(bits)} bits, and {width} are needed")
    return bits
