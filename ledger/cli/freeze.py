from typing import Any

import click

import ledger
from ledger.cli import options


@click.command()
@click.argument("suite", required=False)
@click.option("--out", metavar="DIR", required=True, help="A new or empty folder.")
@click.option("--select", metavar="ID", multiple=True, help="Publish this and what it rests on.")
@click.option("--exclude", metavar="GLOB|ID", multiple=True, help="Withhold these files' bytes.")
@click.option("--release", metavar="VERSION", help="The release's version. [default: the suite's]")
@click.option("--dry-run", is_flag=True, help="Show what would be published, and write nothing.")
@options.ledger_option
@options.key_option
@options.prints_result
def command(**given: Any) -> Any:
    """Freeze numbers, and write a signed snapshot of their evidence.

    SUITE is a TOML file that names the numbers. The snapshot holds what --select and the suite's
    runs name, with its lineage; if they name nothing, all that is not retracted.
    """
    return ledger.freeze(**given)
