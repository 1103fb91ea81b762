"""Reads the bit strings for SQD, and puts their bits in the order that Qiskit uses."""

import os
from collections.abc import Callable, Mapping
from typing import Any

from ledger.disk import documents, files
from ledger.errors import UsageError
from ledger.formats.chemistry.state.counts import read_counts

BIT_ORDERS: Mapping[str, Callable[[str], str]] = {
    "qiskit": lambda bits: bits,
    "blocked": lambda bits: bits[::-1],
    "interleaved": lambda bits: (bits[0::2] + bits[1::2])[::-1],
}
"""Each turns a string into Qiskit's order, which is beta then alpha, with orbital 0 last.

From the left, a blocked string has every alpha orbital and then every beta orbital, and an
interleaved one has the alpha and beta of orbital 0, then those of orbital 1, and so on.
"""


def read_samples(source: Any, orbitals: int) -> dict[str, int]:
    """Read counts from a JSON file, a dictionary, an array of shots or Qiskit's BitArray."""
    what = "the samples"
    if isinstance(source, str | os.PathLike):
        what = str(path := files.existing(source))
        source = documents.parse(documents.read_bytes(path), what)
    elif hasattr(source, "get_counts"):
        source = source.get_counts()
    elif hasattr(source, "measurement_counts"):
        source = source.measurement_counts
    elif hasattr(source, "tolist"):
        source = source.tolist()
    return read_counts(source, 2 * orbitals, what)


def in_qiskit_order(counts: Mapping[str, int], order: str | None, start: int) -> dict[str, int]:
    """Reorder the bits. Without `order`, refuse samples that make far more sense in another one.

    `start` is the lowest determinant, near which the samples of a useful circuit lie.
    """
    if order is not None and order not in BIT_ORDERS:
        raise UsageError(f"the bit order is one of {', '.join(BIT_ORDERS)}, not {order!r}")
    if order is None:
        distances = {name: _mean_distance(counts, turn, start) for name, turn in BIT_ORDERS.items()}
        nearest = min(distances, key=distances.__getitem__)
        if distances[nearest] < 0.7 * distances["qiskit"]:
            raise UsageError(
                f"in Qiskit's bit order the samples lie {distances['qiskit']:.1f} bits from the "
                f"lowest determinant, but only {distances[nearest]:.1f} in the {nearest} order: "
                f"choose with --bit-order {nearest} or --bit-order qiskit"
            )
    return {BIT_ORDERS[order or "qiskit"](bits): number for bits, number in counts.items()}


def _mean_distance(counts: Mapping[str, int], turn: Callable[[str], str], start: int) -> float:
    total = sum(n * (int(turn(bits), 2) ^ start).bit_count() for bits, n in counts.items())
    return total / sum(counts.values())
