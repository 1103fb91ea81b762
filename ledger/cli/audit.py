"""The commands that check evidence: verify, reproduce, prove and cosign."""

from typing import Any

import click

import ledger
from ledger.cli import options

_level = options.together(
    options.flag("--full", "Also check each result, table and frozen number."),
    click.option(
        "--mode",
        type=click.Choice(["strict", "certification"]),
        help="Do as --full, and also run the recorded steps again. With strict they must give the "
        "same bytes. With certification a result need only earn the same grade.",
    ),
    options.number(
        "--tolerance", 1e-6, "Allow this difference where --mode strict cannot give the same bytes."
    ),
    options.flag("--cross-check", "Also recompute results with third-party libraries."),
    click.option(
        "--require",
        type=click.Choice(["proven", "replayed", "recorded", "unchecked", "unsound"]),
        help="Fail if a result or number has a lower standing than this.",
    ),
    options.acknowledge,
    options.workers,
)


@options.command()
@click.argument("paths", metavar="[PATH]...", nargs=-1)
@_level
@click.option(
    "--entry", "entries", metavar="ID", multiple=True, help="Check only this result in full."
)
@options.trust
@click.option("--threshold", metavar="N", type=int, help="Require N trusted keys to have signed.")
@options.cosignature
@click.option(
    "--cosignature-level",
    type=click.Choice(["integrity", "full", "certification", "strict"]),
    help="Require that each co-signature checked at least this much.",
)
@click.option("--since", metavar="CHECKPOINT", help="Require that the log extends this older one.")
@options.manifest
@options.ledger
def verify(paths: tuple[str, ...], **given: Any) -> Any:
    """Check digests and signatures, and with --full every result.

    PATH is a ledger, a snapshot, an archive, a proof, a file that holds one result, or any folder
    with an ARTIFACT_MANIFEST.tsv. By default it is the working folder if that has such a manifest,
    or else the ledger.
    """
    return ledger.verify(*paths, **given)


@options.command(formats=["latex", "quarto", "typst"])
@click.option(
    "--manuscript",
    metavar="FILE",
    multiple=True,
    help="Check the numbers and figures that this .tex, .md, .qmd, .typ, .docx or .pdf prints.",
)
@_level
@options.reading
@options.manifest
@options.trust
def reproduce(**given: Any) -> Any:
    """Recompute every frozen number from the signed records.

    The results behind the numbers are checked only with --full. With --format latex, quarto or
    typst, the numbers are written as definitions for a manuscript.
    """
    return ledger.reproduce(**given)


@options.command(epilog=options.ABOUT_IDS)
@click.argument("target", metavar="ID")
@click.option("--out", metavar="FILE", help="Write the proof here. [default: ID.proof.json]")
@options.flag("--lineage", "Include all that it was made from, so that verify --full can check it.")
@options.reading
def prove(**given: Any) -> Any:
    """Write a small proof that a result or number is in the log."""
    return ledger.prove(**given)


@options.command()
@click.argument("path")
@_level
@click.option("--auditor", metavar="NAME", default="", help="Put this name in the statement.")
@click.option("--out", metavar="FILE", help="Write it here. [default: PATH.KEY.cosignature.json]")
@options.trust
@options.key
def cosign(**given: Any) -> Any:
    """Verify a release, and sign a statement of what was checked.

    The statement, or co-signature, is a new file beside the release. A failure is never signed.
    """
    return ledger.cosign(**given)
