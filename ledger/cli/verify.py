from typing import Any

import click

import ledger
from ledger.cli import options


@click.command()
@click.argument("paths", metavar="[PATH]...", nargs=-1)
@options.depth_options
@click.option(
    "--entry", "entries", metavar="ID", multiple=True, help="Check only this result in full."
)
@options.trust_option
@click.option("--threshold", metavar="N", type=int, help="Demand N trusted keys on the manifest.")
@options.cosignature_option
@click.option("--since", metavar="CHECKPOINT", help="Demand that the log only appended since then.")
@options.manifest_option
@options.ledger_option
@options.prints_result
def command(paths: tuple[str, ...], **given: Any) -> Any:
    """Check digests and signatures, and with --full every result.

    PATH is a ledger, a snapshot, an archive, a proof, an entry file, or any folder with an
    ARTIFACT_MANIFEST.tsv. By default it is the working folder if that has a manifest, or else the
    ledger.
    """
    return ledger.verify(*paths, **given)
