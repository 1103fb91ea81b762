"""ledger doctor"""

from typing import Any

import click

from ledger.cli.options import key_option, ledger_option, prints_result
from ledger.results import Result


@click.command()
@click.option("--record", is_flag=True, help="Store the scorecard as a signed receipt.")
@ledger_option
@key_option
@prints_result
def command(**options: Any) -> Result:
    """Measure whether this machine computes repeatably."""
    from ledger.api.chemistry.doctor import doctor

    return doctor(**options)
