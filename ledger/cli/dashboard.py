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
@click.option(
    "--acknowledge-code-execution",
    is_flag=True,
    help="Let a replay run archived programs and commands, in the sandbox.",
)
@options.trust_option
@click.option(
    "--cosignature", "cosignatures", metavar="FILE", multiple=True, help="An auditor's statement."
)
@options.manifest_option
@options.worker_options
@options.ledger_option
@options.format_option()
def command(form: str, **given: Any) -> None:
    """Verify, and write the results as one web page that works offline.

    The page is written even if a check fails, and says so. The exit code is that of verify.
    """
    options.report(ledger.dashboard(**given), form)
