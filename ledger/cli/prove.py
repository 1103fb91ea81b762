from typing import Any

import click

import ledger
from ledger.cli import options


@click.command(epilog=options.ABOUT_IDS)
@click.argument("target", metavar="ID")
@click.option("--out", metavar="FILE", help="[default: ID.proof.json]")
@click.option("--lineage", is_flag=True, help="Carry all that it rests on, for verify --full.")
@options.release_option
@options.ledger_option
@options.prints_result
def command(**given: Any) -> Any:
    """Write a small proof that a result or number is in the log."""
    return ledger.prove(**given)
