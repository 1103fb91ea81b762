from typing import Any

import click

import ledger
from ledger.cli import options


@click.command(context_settings={"allow_interspersed_args": False})
@click.argument("argv", metavar="-- PROGRAM [ARGUMENT]...", nargs=-1)
@click.option("--in", "inputs", metavar="PATH", multiple=True, help="A file or folder it reads.")
@click.option("--out", "outputs", metavar="PATH", multiple=True, help="A file or folder it writes.")
@click.option(
    "--not-compared",
    metavar="PATH",
    multiple=True,
    help="An output whose bytes differ from run to run, as with a timestamp.",
)
@click.option(
    "--env", "variables", metavar="NAME[=VALUE]", multiple=True, help="A variable that it needs."
)
@options.ledger_option
@options.key_option
@options.prints_result
def command(argv: tuple[str, ...], **given: Any) -> Any:
    """Run your own command, and record it as a step.

    Stores its inputs, outputs, log and the versions of its software. Declare scripts as inputs
    too: verify --mode strict runs it again in a sandbox that holds nothing else. A command that
    fails records nothing.
    """
    return ledger.record_command(argv, **given)
