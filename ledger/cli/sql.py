from typing import Any

import click

import ledger
from ledger.cli import options


@click.command()
@click.argument("statement", metavar="QUERY")
@options.release_option
@options.ledger_option
@options.prints_result
def command(**given: Any) -> Any:
    """Run one SELECT over the tables.

    Try "show tables" and "describe entries". A query can read and write no file.
    """
    return ledger.query(**given)
