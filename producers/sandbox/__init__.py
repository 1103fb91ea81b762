"""Confines code that we did not write. On a machine with no sandbox, such code never runs."""

import os

from ledger.errors import UnavailableError, UsageError
from producers.sandbox import bubblewrap, container

NAMES = (bubblewrap.NAME, *container.ENGINES)


def choose(wanted: str | None = None) -> str:
    """Return the sandbox named here or in LEDGER_SANDBOX, or else the first one that works."""
    wanted = wanted or os.environ.get("LEDGER_SANDBOX")
    if wanted and wanted not in NAMES:
        raise UsageError(f"the sandbox is one of {', '.join(NAMES)}, not {wanted!r}")
    faults = []
    for name in [wanted] if wanted else NAMES:
        fault = bubblewrap.fault() if name == bubblewrap.NAME else container.fault(name)
        if not fault:
            return name
        faults.append(f"{name} {fault}")
    reasons = "; ".join(faults)
    raise UnavailableError(f"no sandbox is usable, and nothing runs without one: {reasons}")
