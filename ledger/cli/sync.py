"""The commands that copy a ledger between places: push and pull."""

from typing import Any

import click

import ledger
from ledger.cli import options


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
