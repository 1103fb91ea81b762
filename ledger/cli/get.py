"""The `get` command, which copies stored files out of a ledger."""

import sys
from typing import Any

import click

import ledger
from ledger.cli import options


@click.command(epilog=options.ABOUT_IDS)
@click.argument("target", metavar="[ID]", required=False)
@click.argument("destination", required=False)
@options.flag("--tree", "Restore it with all that it was made from, under the recorded names.")
@options.reading
@options.format_option()
def get(target: str | None, destination: str | None, tree: bool, form: str, **given: Any) -> None:
    """Write a stored file to standard output, or to DESTINATION.

    With --tree, DESTINATION is a folder, by default the working one, and ID may be a frozen number
    or figure. Without an ID, it restores the whole study. Either way it also writes the recorded
    packages and commands. A file that exists with other content is never replaced.
    """
    from ledger.api.inspect import retrieval, trees

    if tree and not destination and not (target and retrieval.is_id(target, **given)):
        target, destination = trees.WHOLE, target
    if target is None:
        raise click.UsageError("give an ID, or --tree for the whole study")
    if destination or tree:
        options.report(ledger.restore(target, destination or ".", tree=tree, **given), form)
    else:
        retrieval.stream(target, sys.stdout.buffer, **given)
        sys.stdout.buffer.flush()
