from typing import Any

import click

import ledger
from ledger.cli import options


@click.command()
@click.argument("target", metavar="ID")
@click.option("--out", metavar="FILE", help="[default: ID.proof.json]")
@click.option("--lineage", is_flag=True, help="Carry all that it rests on, for verify --full.")
@options.release_option
@options.ledger_option
@options.prints_result
def command(**given: Any) -> Any:
    """Write a small proof that a result or number is in the log.

    ID is a result's id or a digest, whole or as a unique prefix; a file's name; or @ and the number
    of a record.
    """
    return ledger.prove(**given)
