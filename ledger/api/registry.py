"""The kinds of evidence that this installation knows."""

from functools import cache
from importlib import import_module

from ledger.errors import LedgerError
from ledger.kinds import Kind, Kinds
from ledger.output.progress import note
from ledger.store import rows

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
        try:
            known |= _plugged_in(entry.load(), known)
        except (Exception, SystemExit) as error:  # A plugin's fault must not stop other commands.
            package = f", from {entry.dist.name}" if entry.dist else ""
            plugin = f"{entry.name} ({entry.value}{package})"
            note(f"The plugin {plugin} is broken, and is left out: {error}")
    return known


def _plugged_in(kind: object, known: Kinds) -> dict[str, Kind]:
    if not isinstance(kind, Kind) or kind.name in known:
        raise LedgerError("it is not a Kind with a new name")
    rows.layout({**known, kind.name: kind})  # This fails if its tables clash with another kind's.
    return {kind.name: kind}
