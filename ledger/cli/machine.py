"""The commands about this machine: the keys that it holds, and how well it computes."""

from typing import Any

import click

import ledger
from ledger.cli import options

_name = click.option("--name", default="default", show_default=True, help="Give the key this name.")


@options.command()
@_name
@options.flag("--passphrase", "Encrypt the key with a passphrase.")
def new(**given: Any) -> Any:
    """Make a key in your configuration folder."""
    return ledger.new_key(**given)


@options.command("list")
@options.ledger
def list_(**given: Any) -> Any:
    """List your keys and the ledger's."""
    return ledger.list_keys(**given)


@options.command()
@click.argument("key", metavar="[NAME]", required=False)
@options.flag("--private", "Export the private key instead. This needs --out.")
@options.flag("--pem", "Use the PEM format instead of OpenSSH's.")
@click.option("--out", metavar="FILE", help="Write the key to this new file.")
@options.ledger
def export(**given: Any) -> Any:
    """Print a public key, which others can give to --trust."""
    return ledger.export_key(**given)


@options.command("import")
@click.argument("path", metavar="FILE")
@_name
def import_(**given: Any) -> Any:
    """Add an Ed25519 private key, in OpenSSH or PEM format, to yours."""
    return ledger.import_key(**given)


@options.command()
@click.argument("public_key", metavar="NAME|FILE")
@options.writing
def authorize(**given: Any) -> Any:
    """Let the holder of another key write to the ledger."""
    return ledger.authorize_key(**given)


@options.command()
@click.argument("new", metavar="[NAME|FILE]", required=False)
@options.writing
def rotate(**given: Any) -> Any:
    """Replace the signing key by another, by default a new one."""
    return ledger.rotate_key(**given)


@options.command()
@click.argument("public_key", metavar="NAME|FINGERPRINT|FILE")
@click.option("--reason", required=True, help="Say why it is revoked. The reason is public.")
@options.writing
def revoke(**given: Any) -> Any:
    """Revoke a key, so that any later record that it signs fails."""
    return ledger.revoke_key(**given)


@click.group(commands=[new, list_, export, import_, authorize, rotate, revoke])
def keys() -> None:
    """Manage your signing keys, and those of the ledger.

    If a key has a passphrase, it is read from LEDGER_KEY_PASSPHRASE, or else you are asked for it.
    """


@options.command()
@options.flag("--record", "Store the findings in the ledger, as a signed record.")
@options.writing
def doctor(**given: Any) -> Any:
    """Measure whether this machine computes repeatably."""
    return ledger.doctor(**given)
