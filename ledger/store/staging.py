"""New objects on their way into the store."""

from ledger.store.objects import Staging

__all__ = ["Staging"]
