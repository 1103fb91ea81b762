"""The `status` command, and the part of `run` that runs a suite's own commands."""

from collections.abc import Mapping
from typing import Any

import click
from click.core import ParameterSource

import ledger
from ledger.cli import options

_FOR_STEPS = ("suite", "jobs", "dry_run", "ledger", "key")


@options.command()
@click.argument("suite", required=False)
@options.flag("--rerun", "Run the stale steps again, outside any sandbox, and record them.")
@click.option(
    "--jobs", "-j", type=click.IntRange(1), help="Run this many at a time. [default: all cores]"
)
@options.writing
def status(**given: Any) -> Any:
    """Show which steps, numbers and figures are out of date, and why.

    Without SUITE, this covers every recorded command that is not superseded, with the numbers of
    the suite that was run last, or else of the last freeze. It exits with 1 if anything is stale.
    """
    return ledger.status(**given)


def dispatch(given: Mapping[str, Any]) -> Any:
    """Run a suite that has only [[step]]s without loading the rest of what `run` can do."""
    from ledger.release import suites

    suite = suites.load(given["suite"]) if given["suite"] else None
    if not (suite and suite.steps) or suite.runs:
        return ledger.run(**given)
    _refuse_other_options()
    return ledger.run_steps(**{name: given[name] for name in _FOR_STEPS})


def _refuse_other_options() -> None:
    context = click.get_current_context()
    for option in context.command.params:
        is_typed = context.get_parameter_source(option.name or "") is ParameterSource.COMMANDLINE
        if is_typed and option.name not in (*_FOR_STEPS, "form", "output"):
            raise click.UsageError(f"{option.opts[0]} does not go with a suite of [[step]]s")
