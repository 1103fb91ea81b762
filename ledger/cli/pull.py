from typing import Any

import click

import ledger
from ledger.cli import options


@click.command()
@click.argument("source", metavar="URL|DOI")
@click.option("--rebase", is_flag=True, help="Append this copy's own records after the remote's.")
@options.trust_option
@options.ledger_option
@options.key_option
@click.option("--out", metavar="PATH", help="With a DOI: where the archive goes. [default: here]")
@click.option("--file", metavar="NAME", help="With a DOI: which of the record's ZIP files.")
@click.option("--full", is_flag=True, help="With a DOI: also check every result.")
@click.option("--url", metavar="URL", help="With a DOI: another server with Zenodo's API.")
@options.prints_result
def command(source: str, trust: tuple[str, ...] | None, **given: Any) -> Any:
    """Verify another copy of the ledger, and take what it adds.

    URL is a folder, s3://BUCKET/PREFIX, or an http:// or https:// address. With no ledger here,
    this makes one. Given the DOI of a Zenodo record, it fetches and verifies the record's archive.
    """
    from ledger.api.release.deposit import is_doi

    for_doi = {name: given.pop(name) for name in ("out", "file", "full", "url")}
    by_doi = is_doi(source)
    for name in (name for name, value in (given if by_doi else for_doi).items() if value):
        raise click.UsageError(f"--{name} {'does not go' if by_doi else 'goes only'} with a DOI")
    if by_doi:
        return ledger.pull_doi(source, trust=trust, **for_doi)
    return ledger.pull(source, trust=trust, **given)
