from typing import Any

import click

import ledger
from ledger.cli import options


@click.command()
@click.argument("url")
@click.option("--rebase", is_flag=True, help="Append this copy's own records after the remote's.")
@options.trust_option
@options.ledger_option
@options.key_option
@options.prints_result
def command(**given: Any) -> Any:
    """Verify another copy of the ledger, and take what it adds.

    URL is a folder, s3://BUCKET/PREFIX, or an http:// or https:// address. With no ledger here,
    this makes one.
    """
    return ledger.pull(**given)
