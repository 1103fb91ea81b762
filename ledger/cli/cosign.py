from typing import Any

import click

import ledger
from ledger.cli import options


@click.command()
@click.argument("path")
@options.depth_options
@click.option("--auditor", metavar="NAME", default="", help="Your name, for the statement.")
@click.option("--out", metavar="FILE", help="[default: PATH.KEY.cosignature.json]")
@options.trust_option
@options.key_option
@options.prints_result
def command(**given: Any) -> Any:
    """Verify a release, and sign a statement of what was checked.

    The statement is a new file beside the release. A failure is never signed.
    """
    return ledger.cosign(**given)
