import sys
from typing import Any

import click

import ledger
from ledger.cli import options


@click.command(epilog=options.ABOUT_IDS)
@click.argument("target", metavar="ID")
@click.argument("destination", required=False)
@click.option("--tree", is_flag=True, help="Restore its step's inputs and outputs, by name.")
@options.release_option
@options.ledger_option
@options.format_option()
def command(target: str, destination: str | None, tree: bool, form: str, **given: Any) -> None:
    """Write an object's bytes to stdout, or to DESTINATION.

    With --tree, DESTINATION is a folder, by default the working one. A file that exists with other
    content is never replaced.
    """
    if destination or tree:
        options.report(ledger.restore(target, destination or ".", tree=tree, **given), form)
    else:
        from ledger.api.inspect.retrieval import stream

        stream(target, sys.stdout.buffer, **given)
        sys.stdout.buffer.flush()
