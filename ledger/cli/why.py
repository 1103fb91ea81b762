from typing import Any

import click

import ledger
from ledger.cli import options


@click.command(epilog=options.ABOUT_IDS)
@click.argument("target", metavar="ID")
@options.release_option
@options.ledger_option
@options.prints_result
def command(**given: Any) -> Any:
    """Show the lineage of a result, file or frozen number."""
    return ledger.why(**given)
