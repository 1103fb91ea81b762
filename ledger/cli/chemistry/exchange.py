"""The commands that exchange problems and circuits with other tools: export and submit."""

from pathlib import Path
from typing import Any

import click

import ledger
from ledger.cli import options
from ledger.cli.chemistry import measured
from ledger.cli.chemistry.problem import problem_options
from ledger.cli.chemistry.state import submit_options

_orbitals = click.option(
    "--orbitals",
    metavar="FILE",
    help="Use your own orbitals, from a Molden file or from a .npy file with one in each column.",
)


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
@_orbitals
@click.option(
    "--conventions",
    type=click.Choice(["blocked"]),
    help="Order the qubits as Qiskit Nature does, with its two-qubit reduction under parity.",
)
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


@click.group(cls=_CircuitByDefault, commands=[circuit, hamiltonian, measured.measurements])
def export() -> None:
    """Write a circuit, its measurements or a problem for other tools.

    ledger export ID is short for ledger export circuit ID.
    """


@options.command()
@click.argument("circuit")
@click.option("--problem", metavar="FILE", help="Name the exported problem.json.")
@problem_options
@_orbitals
@click.option("--name", help="Label the ansatz. The label is shown as your word, and not checked.")
@click.option(
    "--conventions",
    type=click.Choice(["auto", "given", "blocked"]),
    help="With auto, accept the order of qubits and spins, the orbital signs and the mapping that "
    "suit the circuit best. With given try none, and with blocked take Qiskit Nature's. By "
    "default, a circuit that is good only under other conventions is refused.",
)
@click.option(
    "--qubit-order",
    type=click.Choice(["given", "reversed"]),
    help="Read the qubits in this order, and try no other.",
)
@submit_options
@measured.submit_options
@options.writing
def submit(**given: Any) -> Any:
    """Certify a circuit, a state or counts of your own.

    CIRCUIT is an OpenQASM 2 or 3 file in which every angle is a number. Its qubits start at zero.
    Its problem is one from ledger export hamiltonian, or your own: an FCIDUMP, or a molecule with
    your orbitals.

    In its place, a state (a .npz, CSV or Parquet file with alpha, beta and coefficients) is
    recorded as an upper bound. It needs --fcidump or --problem.

    With --entry, it takes the counts of that entry's exported measurements, as a JSON file or a
    folder of them, and records their energy with its standard error.
    """
    return ledger.submit(**given)
