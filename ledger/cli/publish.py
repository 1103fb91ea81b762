"""The commands that take a release or a ledger to its readers."""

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


@options.command()
@click.argument("url")
@options.ledger
def push(**given: Any) -> Any:
    """Bring a copy of the ledger, in a folder or on S3, up to date.

    URL is a folder, or s3://BUCKET/PREFIX with credentials in the AWS_* variables. Everything in
    the ledger is copied, including what a freeze would withhold.
    """
    return ledger.push(**given)


@options.command()
@click.argument("source", metavar="URL|DOI")
@options.flag("--rebase", "If both copies have new records, append ours after the remote's.")
@options.trust
@options.writing
@click.option("--out", metavar="PATH", help="With a DOI, save the archive at this path.")
@click.option("--file", metavar="NAME", help="With a DOI, fetch this one of the record's files.")
@options.flag("--full", "With a DOI, also check every result.")
@click.option("--url", metavar="URL", help="With a DOI, use another server that has Zenodo's API.")
def pull(source: str, trust: tuple[str, ...] | None, **given: Any) -> Any:
    """Verify another copy of the ledger, and take what it adds.

    URL is a folder, s3://BUCKET/PREFIX, or an http:// or https:// address. With no ledger here,
    this makes one. Given the DOI of a Zenodo record, it fetches and verifies the record's archive,
    and by default saves it in the working folder.
    """
    from ledger.release.archives.citation import is_doi

    for_doi = {name: given.pop(name) for name in ("out", "file", "full", "url")}
    if is_doi(source):
        _refuse_any(given, "does not go with a DOI")
        return ledger.pull_doi(source, trust=trust, **for_doi)
    _refuse_any(for_doi, "goes only with a DOI")
    return ledger.pull(source, trust=trust, **given)


def _refuse_any(unwanted: dict[str, object], reason: str) -> None:
    if named := [name for name, value in unwanted.items() if value]:
        raise click.UsageError(f"--{named[0]} {reason}")
