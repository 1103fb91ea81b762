"""Finds the pool from which ADAPT built an entry's circuit, which only the search's record says."""

from collections.abc import Iterable, Sequence

from ledger.formats.chemistry import steps
from ledger.records import Record
from ledger.results import Row

_OTHER_POOLS = ("qubit", "ceo")
"""A search with the default, fermionic pool records none."""


def with_pools(entries: Sequence[Row], history: Iterable[Record]) -> list[Row]:
    """Add the column `pool`. If two searches gave one circuit, the earlier one names it."""
    pools: dict[str | None, str] = {}
    if any(entry["ansatz"] == "adapt" for entry in entries):
        for record in history:
            if record.step == steps.OPTIMISE_STEP and steps.CIRCUIT_FILE in record.outputs:
                pool = record.parameters.get("pool")
                if pool in _OTHER_POOLS:
                    pools.setdefault(record.outputs[steps.CIRCUIT_FILE], pool)
    return [
        {
            **entry,
            "pool": pools.get(entry["circuit_sha256"]) if entry["ansatz"] == "adapt" else None,
        }
        for entry in entries
    ]
