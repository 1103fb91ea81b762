"""The commands that exchange problems and circuits with other tools: export and submit."""

from pathlib import Path
from typing import Any

import click

import ledger
from ledger.cli import options
from ledger.cli.chemistry.problem import problem_options


@options.command(formats=["qasm3", "qasm2"])
@click.argument("entry", metavar="ID")
@options.reading
def circuit(**given: Any) -> Any:
    """Print an entry's circuit as OpenQASM.

    It is version 3, unless --format qasm2 is given.
    """
    return ledger.export_circuit(**given)


@options.command()
@problem_options
@click.option("--entry", metavar="ID", help="Take the problem from this recorded entry instead.")
@click.option("--out-dir", metavar="DIR", help="Make this folder. [default: named for the problem]")
@options.reading
def hamiltonian(out_dir: str | None, **given: Any) -> Any:
    """Write a Hamiltonian for other tools, and its problem file.

    It is written for PennyLane, OpenFermion and Qiskit, and as an FCIDUMP. Keep problem.json,
    which fixes the orbitals: ledger submit needs it.
    """
    from ledger.disk.files import require_vacant

    if out_dir:
        require_vacant(Path(out_dir))
    return ledger.export_hamiltonian(**given).save(out_dir)


class _CircuitByDefault(click.Group):
    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        named = not args or args[0] in (*self.commands, *ctx.help_option_names)
        return super().parse_args(ctx, args if named else ["circuit", *args])


@click.group(cls=_CircuitByDefault, commands=[circuit, hamiltonian])
def export() -> None:
    """Write an entry's circuit, or a problem, for other tools.

    ledger export ID is short for ledger export circuit ID.
    """


@options.command()
@click.argument("circuit")
@click.option("--problem", metavar="FILE", required=True, help="Name the exported problem.json.")
@click.option(
    "--qubit-order",
    type=click.Choice(["given", "reversed"]),
    help="Read the qubits in this order. By default they are read as given, and the circuit is "
    "refused if only the reverse order gives a good energy.",
)
@options.writing
def submit(**given: Any) -> Any:
    """Certify a circuit that you optimised yourself.

    CIRCUIT is an OpenQASM 2 or 3 file in which every angle is a number. Its qubits start at zero.
    The problem comes from ledger export hamiltonian.
    """
    return ledger.submit(**given)
