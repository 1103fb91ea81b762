"""The `doctor` command, which examines this machine."""

from typing import Any

import ledger
from ledger.cli import options


@options.command()
@options.flag("--record", "Store the findings in the ledger, as a signed record.")
@options.writing
def doctor(**given: Any) -> Any:
    """Measure whether this machine computes repeatably."""
    return ledger.doctor(**given)
