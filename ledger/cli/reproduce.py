from typing import Any

import click

import ledger
from ledger.cli import options


@click.command()
@options.release_option
@options.manifest_option
@options.trust_option
@options.ledger_option
@options.prints_result_in("latex")
def command(**given: Any) -> Any:
    """Recompute every frozen number from the signed records.

    --format latex writes them as macros for a manuscript.
    """
    return ledger.reproduce(**given)
