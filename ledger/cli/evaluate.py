from typing import Any

import click

import ledger
from ledger.cli import options


@click.command()
@click.option("--evaluations", metavar="FILE", required=True, help="One judged cell a line.")
@click.option(
    "--release-dir", metavar="PATH", help="Also count this benchmark's identifiable prompts."
)
@options.manifest_option
@options.prints_result
def command(**given: Any) -> Any:
    """Summarise judged programs, in all and by model."""
    return ledger.evaluate(**given)
