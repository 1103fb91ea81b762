"""The `exec` command, which records a user's own command as evidence."""

from typing import Any

import click

import ledger
from ledger.cli import options


@options.command("exec", context_settings={"allow_interspersed_args": False})
@click.argument("argv", metavar="-- PROGRAM [ARGUMENT]...", nargs=-1)
@click.option("--in", "inputs", metavar="PATH", multiple=True, help="It reads this file or folder.")
@click.option("--out", "outputs", metavar="PATH", multiple=True, help="It writes to this path.")
@click.option(
    "--not-compared", metavar="PATH", multiple=True, help="This output differs from run to run."
)
@click.option(
    "--env", "variables", metavar="NAME[=VALUE]", multiple=True, help="It needs this variable."
)
@options.flag("--check", "Replay it at once in the sandbox, and say how to mend what differs.")
@options.writing
def exec_(**given: Any) -> Any:
    """Run your own command, and record it as a step.

    This stores its inputs, its outputs, what it printed and the versions of its software. Declare
    scripts as inputs too, because verify --mode strict runs the command again in a sandbox that
    holds nothing else. If the command fails, nothing is recorded. A step that is recorded again
    supersedes the earlier record.
    """
    return ledger.record_command(**given)
