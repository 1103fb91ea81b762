from typing import Any

import click

import ledger
from ledger.cli import options


@click.command()
@click.argument("snapshot")
@click.option("--out", metavar="FILE", required=True, help="The ZIP file to write.")
@click.option(
    "--metadata",
    metavar="FILE",
    help="A CITATION.cff or a suite. [default: the snapshot's suite, or ./CITATION.cff]",
)
@click.option("--license-file", metavar="FILE", help="The licence's text. [default: a notice]")
@click.option("--doi", metavar="DOI", help="The archive's own DOI, from deposit --reserve.")
@options.worker_options
@options.key_option
@options.prints_result
def command(**given: Any) -> Any:
    """Pack a snapshot, its citation and its report in a signed ZIP.

    Every result is verified first. The same snapshot and options always give the same bytes.
    """
    return ledger.archive(**given)
