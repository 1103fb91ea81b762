from typing import Any

import click

import ledger
from ledger.cli import options


@click.command()
@click.argument("target", metavar="ID")
@options.release_option
@options.ledger_option
@options.prints_result
def command(**given: Any) -> Any:
    """Show the lineage of a result, file or frozen number.

    ID is a result's id or a digest, whole or as a unique prefix; a file's name; or @ and the number
    of a record.
    """
    return ledger.why(**given)
