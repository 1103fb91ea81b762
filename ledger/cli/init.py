from typing import Any

import click

import ledger
from ledger.cli import options


@click.command()
@click.option("--origin", help="The public name of the log. [default: a random one]")
@options.ledger_option
@options.key_option
@options.prints_result
def command(**given: Any) -> Any:
    """Make a ledger in the working folder."""
    return ledger.init(**given)
