"""The commands that take a release to its readers: archive, deposit and dashboard."""

from typing import Any

import click

import ledger
from ledger.cli import options
from ledger.output.text import for_terminal


@options.command()
@click.argument("snapshot")
@click.option("--out", metavar="FILE", required=True, help="Write the ZIP file here.")
@click.option("--metadata", metavar="FILE", help="Cite it as this CITATION.cff or suite file says.")
@click.option("--license-file", metavar="FILE", help="Pack this licence text instead of a notice.")
@click.option("--doi", metavar="DOI", help="Name this DOI, from deposit --reserve, in the archive.")
@options.workers
@options.key
def archive(**given: Any) -> Any:
    """Pack a snapshot, its citation and its report in a signed ZIP.

    Every result is verified first. The same snapshot and options always give the same bytes. By
    default the citation comes from the snapshot's suite, or else from ./CITATION.cff.
    """
    return ledger.archive(**given)


@options.command()
@click.argument("path", metavar="[ARCHIVE]", required=False)
@options.flag("--reserve", "Only open the draft, and print its DOI.")
@click.option("--new-version-of", metavar="ID|DOI", help="Make it the version after this record.")
@options.flag("--publish", "Make it public for ever, once you have confirmed.")
@options.flag("--yes", "Confirm --publish without being asked.")
@options.flag("--sandbox", "Use Zenodo's server for trials.")
@click.option("--url", metavar="URL", help="Use another server that has Zenodo's API.")
def deposit(yes: bool, **given: Any) -> Any:
    """Upload an archive to Zenodo, as a draft.

    The token is read from ZENODO_TOKEN. Run it again after an interruption, and it goes on with
    the same draft. With --reserve, ARCHIVE may be the snapshot, or be left out.
    """
    return ledger.deposit(confirm=lambda question: yes or _ask(question), **given)


def _ask(question: str) -> bool:
    try:
        return click.confirm(for_terminal(question), err=True)
    except click.Abort:  # Nobody is there to answer.
        click.echo(err=True)
        return False


@click.command()
@click.option("--output", metavar="FILE", required=True, help="Write the HTML page here.")
@click.option(
    "--level",
    type=click.Choice(["integrity", "full", "strict", "certification"]),
    default="full",
    show_default=True,
    help="Verify at this level first. The levels are those of verify, its --full and its --mode.",
)
@options.acknowledge
@options.trust
@options.cosignature
@options.manifest
@options.workers
@options.reading
@options.format_option()
def dashboard(form: str, **given: Any) -> None:
    """Verify, and write the results as one offline web page.

    The page is written even if a check fails, and says so. The exit code is that of verify.
    """
    options.report(ledger.dashboard(**given), form)
