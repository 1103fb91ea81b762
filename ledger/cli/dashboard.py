from typing import Any

import click

import ledger
from ledger.cli import options


@click.command()
@options.release_option
@click.option("--output", metavar="FILE", required=True, help="The HTML page to write.")
@click.option(
    "--level",
    type=click.Choice(["integrity", "full", "strict", "certification"]),
    default="full",
    show_default=True,
    help="How deeply to verify first.",
)
@options.acknowledge_option
@options.trust_option
@options.cosignature_option
@options.manifest_option
@options.worker_options
@options.ledger_option
@options.format_option()
def command(form: str, **given: Any) -> None:
    """Verify, and write the results as one web page that works offline.

    The page is written even if a check fails, and says so. The exit code is that of verify.
    """
    options.report(ledger.dashboard(**given), form)
