from typing import Any

import click

import ledger
from ledger.cli import options
from ledger.output.text import for_terminal


def _ask(question: str) -> bool:
    try:
        return click.confirm(for_terminal(question), err=True)
    except click.Abort:  # Nobody is there to answer.
        click.echo(err=True)
        return False


@click.command()
@click.argument("path", metavar="[ARCHIVE]", required=False)
@click.option("--reserve", is_flag=True, help="Only open the draft, and print its DOI.")
@click.option("--new-version-of", metavar="ID|DOI", help="The latest version of a record.")
@click.option("--publish", is_flag=True, help="Make it public for ever, after a confirmation.")
@click.option("--yes", is_flag=True, help="Confirm --publish without being asked.")
@click.option("--sandbox", is_flag=True, help="Use Zenodo's server for trials.")
@click.option("--url", metavar="URL", help="Use another server with Zenodo's API.")
@options.prints_result
def command(yes: bool, **given: Any) -> Any:
    """Upload an archive to Zenodo, as a draft.

    The token is read from ZENODO_TOKEN. Run it again after an interruption, and it goes on with
    the same draft. With --reserve, ARCHIVE may be the snapshot, or be left out.
    """
    return ledger.deposit(confirm=(lambda question: True) if yes else _ask, **given)
