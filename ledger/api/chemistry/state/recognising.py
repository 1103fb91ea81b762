"""The old place of `ledger.api.chemistry.recognising`."""

from ledger.api.chemistry.recognising import BoundSettings, asks_for_bound, is_state

__all__ = ["BoundSettings", "asks_for_bound", "is_state"]
