from typing import Any

import click

import ledger
from ledger.cli import options


@click.command()
@click.argument("paths", nargs=-1, required=True)
@click.option("--ignore", metavar="GLOB", multiple=True, help="Pass over matching names or paths.")
@click.option("--message", "-m", default="", help="A note to keep in the record.")
@options.ledger_option
@options.key_option
@options.prints_result
def command(paths: tuple[str, ...], **given: Any) -> Any:
    """Store files and folders under one signed record.

    The originals are copied, and never changed. .git, .ledger, .venv, __pycache__ and .DS_Store
    are passed over. Adding the right bytes again mends a damaged object.
    """
    return ledger.add(*paths, **given)
