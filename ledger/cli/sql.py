"""The `sql` command, which queries the ledger's tables."""

from typing import Any

import click

import ledger
from ledger.cli import options


@options.command()
@click.argument("statement", metavar="QUERY")
@click.option(
    "--suite", metavar="FILE", help="Also see the tables of this suite, before any freeze."
)
@options.reading
def sql(**given: Any) -> Any:
    """Run one SQL query over the ledger's tables and a suite's.

    Try "show tables" and "describe records". A query cannot change anything, or open any file.
    """
    return ledger.query(**given)
