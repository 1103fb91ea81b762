"""The kinds of evidence that this installation knows."""

from collections.abc import Mapping
from functools import cache
from importlib import import_module

from ledger.errors import LedgerError, failing_closed
from ledger.kinds import Kind

_BUILT_IN = (
    "core_kind",
    "chemistry.kind",
    "chemistry.qencode.kind",
    "programs.kind",
    "command.kind",
)


@cache
def kinds() -> Mapping[str, Kind]:
    from importlib.metadata import entry_points

    found = [import_module(f"ledger.api.{module}").KIND for module in _BUILT_IN]
    known = {kind.name: kind for kind in found}
    for entry in entry_points(group="ledger.kinds"):
        with failing_closed():
            kind = entry.load()
        if not isinstance(kind, Kind) or kind.name in known:
            raise LedgerError(f"the entry point {entry.value} is not a Kind with a new name")
        known[kind.name] = kind
    return known
