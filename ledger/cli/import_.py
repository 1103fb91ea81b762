from typing import Any

import click

import ledger
from ledger.cli import options


@click.command("import")
@click.argument("paths", metavar="PATH...", nargs=-1, required=True)
@options.manifest_option
@options.worker_options
@options.ledger_option
@options.key_option
@options.prints_result
def command(paths: tuple[str, ...], **given: Any) -> Any:
    """Store a PQID-Bench release, or QEncode's entries.

    Each is checked in full first. A release that fails is refused; an entry is stored with the
    verdict on it.
    """
    return ledger.import_evidence(*paths, **given)
