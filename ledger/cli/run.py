"""The former home of the `run` command."""

from ledger.cli.chemistry.run import run as command

__all__ = ["command"]
