from typing import Any

import click

import ledger
from ledger.cli import options


@click.command(epilog=options.ABOUT_IDS)
@click.argument("target", metavar="ID")
@click.option("--reason", required=True, help="Why it is wrong. This is public.")
@click.option("--cascade", is_flag=True, help="Also retract everything that rests on it.")
@options.ledger_option
@options.key_option
@options.prints_result
def command(**given: Any) -> Any:
    """Withdraw a result or file, with a signed reason."""
    return ledger.retract(**given)
