from typing import Any

import click

import ledger
from ledger.cli import options

_name_option = click.option("--name", default="default", show_default=True, help="Its name here.")


@click.group()
def command() -> None:
    """Manage your signing keys, and those of the ledger.

    A passphrase is read from LEDGER_KEY_PASSPHRASE, or asked for.
    """


@command.command("new")
@_name_option
@click.option("--passphrase", is_flag=True, help="Encrypt it.")
@options.prints_result
def new(**given: Any) -> Any:
    """Make a key in your configuration folder."""
    return ledger.new_key(**given)


@command.command("list")
@options.ledger_option
@options.prints_result
def list_(**given: Any) -> Any:
    """List your keys and the ledger's."""
    return ledger.list_keys(**given)


@command.command("export")
@click.argument("key", metavar="[NAME]", required=False)
@click.option("--private", is_flag=True, help="The private key, to the file that --out names.")
@click.option("--pem", is_flag=True, help="As PEM, not in OpenSSH's format.")
@click.option("--out", metavar="FILE", help="Write it to a new file.")
@options.ledger_option
@options.prints_result
def export(**given: Any) -> Any:
    """Print a public key, for others to --trust."""
    return ledger.export_key(**given)


@command.command("import")
@click.argument("path", metavar="FILE")
@_name_option
@options.prints_result
def import_(**given: Any) -> Any:
    """Copy in an OpenSSH or PEM Ed25519 private key."""
    return ledger.import_key(**given)


@command.command("authorize")
@click.argument("public_key", metavar="NAME|FILE")
@options.ledger_option
@options.key_option
@options.prints_result
def authorize(**given: Any) -> Any:
    """Let another public key write to the ledger."""
    return ledger.authorize_key(**given)


@command.command("rotate")
@click.argument("new", metavar="[NAME|FILE]", required=False)
@options.ledger_option
@options.key_option
@options.prints_result
def rotate(**given: Any) -> Any:
    """Replace the signing key by another, by default a new one."""
    return ledger.rotate_key(**given)


@command.command("revoke")
@click.argument("public_key", metavar="NAME|FINGERPRINT|FILE")
@click.option("--reason", required=True, help="Why. This is public.")
@options.ledger_option
@options.key_option
@options.prints_result
def revoke(**given: Any) -> Any:
    """End a key: whatever it signs later in the log fails."""
    return ledger.revoke_key(**given)
