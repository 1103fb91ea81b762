"""The `freeze` command, which makes a release."""

from typing import Any

import click

import ledger
from ledger.cli import options


@options.command()
@click.argument("suite", required=False)
@click.option("--out", metavar="DIR", required=True, help="Write to this new or empty folder.")
@click.option("--select", metavar="ID", multiple=True, help="Publish this and what it rests on.")
@click.option(
    "--all", "everything", is_flag=True, help="Publish all that is not retracted or superseded."
)
@click.option("--exclude", metavar="GLOB|ID", multiple=True, help="Withhold these files' bytes.")
@click.option("--release", metavar="VERSION", help="Give it this version. [default: the suite's]")
@click.option("--allow-stale", metavar="REASON", help="Freeze what is stale, and sign this reason.")
@options.flag("--dry-run", "Show what would be published, and write nothing.")
@options.writing
def freeze(**given: Any) -> Any:
    """Freeze numbers, and write a signed snapshot of their evidence.

    SUITE is a TOML file that defines the numbers and figures. The snapshot holds what they rest on,
    and the results that --select and the suite name, with all that those were made from. If nothing
    is named, it holds everything that is not retracted or superseded.
    """
    return ledger.freeze(**given)
