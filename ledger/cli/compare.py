from typing import Any

import click

import ledger
from ledger.cli import options


@click.command()
@click.option("--evaluations", metavar="FILE", required=True, help="One judged cell a line.")
@click.option(
    "--candidate-run-manifest", metavar="FILE", required=True, help="As run-model wrote it."
)
@options.release_option
@click.option("--allow-partial", is_flag=True, help="Compare on the candidate's prompts alone.")
@click.option("--seed", default=0, show_default=True, help="Of the bootstrap.")
@click.option("--resamples", default=10_000, show_default=True, help="Of the bootstrap.")
@options.manifest_option
@options.ledger_option
@options.prints_result
def command(**given: Any) -> Any:
    """Compare a model with a benchmark's frozen ones.

    Each difference comes with a paired bootstrap interval over the prompts.
    """
    return ledger.compare(**given)
