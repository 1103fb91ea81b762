from typing import Any

import click

import ledger
from ledger.cli import options


@click.command()
@click.argument("old")
@click.argument("new")
@options.prints_result
def command(**given: Any) -> Any:
    """Show which entries and numbers moved between two releases."""
    return ledger.diff(**given)
