from typing import Any

import click

import ledger
from ledger.cli import options


@click.command(epilog=options.ABOUT_IDS)
@click.argument("target", metavar="ID")
@click.option("--check/--no-check", default=True, help="Have the verifier judge the result now.")
@options.release_option
@options.ledger_option
@options.prints_result
def command(**given: Any) -> Any:
    """Show a result: what is claimed, checked and signed."""
    return ledger.show(**given)
