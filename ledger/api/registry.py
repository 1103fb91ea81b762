"""The kinds of evidence that this installation knows."""

from functools import cache
from importlib import import_module

from ledger.errors import LedgerError, failing_closed
from ledger.kinds import Kind, Kinds

_BUILT_IN = (
    "chemistry",
    "programs",
    "command",
)
"""Each has a folder in `ledger/api`, whose `kind.py` lists the kind's parts as `PARTS`."""


@cache
def kinds() -> Kinds:
    """Load the ledger's own steps, the built-in kinds and the installed ones."""
    from importlib.metadata import entry_points

    from ledger.api import core_kind

    parts = [p for name in _BUILT_IN for p in import_module(f"ledger.api.{name}.kind").PARTS]
    known = {step.partition("/")[0]: p for p in (core_kind.KIND, *parts) for step in p.steps}
    for entry in entry_points(group="ledger.kinds"):
        with failing_closed():
            kind = entry.load()
        if not isinstance(kind, Kind) or kind.name in known:
            raise LedgerError(f"the entry point {entry.value} is not a Kind with a new name")
        known[kind.name] = kind
    return known
