"""The commands that make a ledger and write to it: init, add, import and retract."""

from typing import Any

import click

import ledger
from ledger.cli import options


@options.command()
@click.option("--origin", help="Give the log this public name. [default: a random one]")
@options.writing
def init(**given: Any) -> Any:
    """Make a ledger in the working folder."""
    return ledger.init(**given)


@options.command()
@click.argument("paths", nargs=-1, required=True)
@click.option("--ignore", metavar="GLOB", multiple=True, help="Leave out matching names or paths.")
@click.option("--message", "-m", default="", help="Keep this note in the record.")
@click.option(
    "--reinstate", metavar="REASON", help="Accept retracted files again. The reason is public."
)
@options.writing
def add(paths: tuple[str, ...], **given: Any) -> Any:
    """Store files and folders under one signed record.

    The originals are copied, and never changed. .git, .ledger, .venv, __pycache__ and .DS_Store
    are left out. If a stored file is damaged, adding the original again mends it.
    """
    return ledger.add(*paths, **given)


@options.command("import")
@click.argument("paths", metavar="PATH...", nargs=-1, required=True)
@options.manifest
@options.workers
@options.writing
def import_(paths: tuple[str, ...], **given: Any) -> Any:
    """Check and store results that another tool published.

    The format of each PATH is recognised from its content, and it is checked in full first. A whole
    release that fails is refused. A single result is stored together with the verdict on it.
    """
    return ledger.import_evidence(*paths, **given)


@options.command(epilog=options.ABOUT_IDS)
@click.argument("target", metavar="ID")
@click.option("--reason", required=True, help="Say why it is wrong. The reason is public.")
@options.flag("--cascade", "Also retract everything that was made from it.")
@options.writing
def retract(**given: Any) -> Any:
    """Withdraw a result or file, with a signed reason."""
    return ledger.retract(**given)
