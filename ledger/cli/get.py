"""The `get` command, which copies stored files out of a ledger."""

import sys
from typing import Any

import click

import ledger
from ledger.cli import options


@click.command(epilog=options.ABOUT_IDS)
@click.argument("target", metavar="ID")
@click.argument("destination", required=False)
@options.flag("--tree", "Restore all inputs and outputs of the step that made it, by name.")
@options.reading
@options.format_option()
def get(target: str, destination: str | None, tree: bool, form: str, **given: Any) -> None:
    """Write a stored file to standard output, or to DESTINATION.

    With --tree, DESTINATION is a folder, by default the working one. A file that exists with other
    content is never replaced.
    """
    if destination or tree:
        options.report(ledger.restore(target, destination or ".", tree=tree, **given), form)
    else:
        from ledger.api.inspect.retrieval import stream

        stream(target, sys.stdout.buffer, **given)
        sys.stdout.buffer.flush()
