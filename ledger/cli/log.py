from typing import Any

import click

import ledger
from ledger.cli import options


@click.command()
@click.option(
    "--limit",
    "-n",
    type=click.IntRange(0),
    default=50,
    show_default=True,
    help="At most this many; 0 for all.",
)
@click.option("--step", default="", help="Only steps that start so, such as vqe/entry.")
@options.release_option
@options.ledger_option
@options.prints_result
def command(limit: int, **given: Any) -> Any:
    """List the records, newest first."""
    return ledger.history(limit=limit or None, **given)
