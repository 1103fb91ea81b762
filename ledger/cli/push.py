from typing import Any

import click

import ledger
from ledger.cli import options


@click.command()
@click.argument("url")
@options.ledger_option
@options.prints_result
def command(**given: Any) -> Any:
    """Copy what is missing to a folder or to S3.

    URL is a folder or s3://BUCKET/PREFIX, set up by the AWS_* variables. Everything in the ledger
    is copied, also what a freeze would withhold.
    """
    return ledger.push(**given)
