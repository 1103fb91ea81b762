"""The commands that describe what is recorded: log, show, why and diff."""

from typing import Any

import click

import ledger
from ledger.cli import options


@options.command()
@click.option(
    "--limit", "-n", type=click.IntRange(0), default=50, help="List this many, or all if it is 0."
)
@click.option("--step", default="", help="List only steps whose name starts with this text.")
@options.reading
def log(limit: int, **given: Any) -> Any:
    """List the records, newest first, by default the latest 50."""
    return ledger.history(limit=limit or None, **given)


@options.command(epilog=options.ABOUT_IDS)
@click.argument("target", metavar="ID")
@click.option("--check/--no-check", default=True, help="Verify the result now, as is the default.")
@options.reading
def show(**given: Any) -> Any:
    """Show what a result claims, who signed it, and if it holds.

    ID may also be the name of a frozen number.
    """
    return ledger.show(**given)


@options.command(epilog=options.ABOUT_IDS)
@click.argument("target", metavar="ID")
@options.reading
def why(**given: Any) -> Any:
    """Show the steps and files that led to a result or number."""
    return ledger.why(**given)


@options.command()
@click.argument("old")
@click.argument("new")
def diff(**given: Any) -> Any:
    """Show which results and numbers differ between two releases."""
    return ledger.diff(**given)
