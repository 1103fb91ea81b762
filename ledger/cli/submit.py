from typing import Any

import click

import ledger
from ledger.cli import options


@click.command()
@click.argument("circuit")
@click.option("--problem", metavar="FILE", required=True, help="From ledger export hamiltonian.")
@click.option(
    "--qubit-order",
    type=click.Choice(["given", "reversed"]),
    help="[default: given, but refused if only the reverse is good]",
)
@options.ledger_option
@options.key_option
@options.prints_result
def command(**given: Any) -> Any:
    """Certify a circuit that you optimised yourself.

    CIRCUIT is an OpenQASM 2 or 3 file with every angle bound. It starts from all zeros.
    """
    return ledger.submit(**given)
