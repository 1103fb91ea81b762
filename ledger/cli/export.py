from pathlib import Path
from typing import Any

import click

import ledger
from ledger.cli import options, run

_PROBLEM = (
    *("molecule", "xyz", "geometry", "fcidump", "basis", "charge", "spin", "active_space"),
    *("active_orbitals", "orbital_opt", "mapping", "taper"),
)


class _CircuitByDefault(click.Group):
    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        named = not args or args[0] in (*self.commands, *ctx.help_option_names)
        return super().parse_args(ctx, args if named else ["circuit", *args])


@click.group(cls=_CircuitByDefault)
def command() -> None:
    """Hand out an entry's circuit, or a problem to optimise.

    ledger export ID is short for ledger export circuit ID.
    """


@command.command()
@click.argument("entry", metavar="ID")
@options.release_option
@options.ledger_option
@options.prints_result_in("qasm3", "qasm2")
def circuit(**given: Any) -> Any:
    """Print an entry's circuit as OpenQASM.

    It is version 3, unless --format qasm2 is given.
    """
    return ledger.export_circuit(**given)


@command.command(params=[option for option in run.command.params if option.name in _PROBLEM])
@click.option("--entry", metavar="ID", help="Take this entry's problem instead.")
@click.option("--out-dir", metavar="DIR", help="A new folder. [default: named for the problem]")
@options.release_option
@options.ledger_option
@options.prints_result
def hamiltonian(out_dir: str | None, **given: Any) -> Any:
    """Write a Hamiltonian for other tools, and its problem file.

    The folder gets it for PennyLane, OpenFermion and Qiskit, and as an FCIDUMP. Keep problem.json:
    it fixes the orbitals, and ledger submit needs it.
    """
    from ledger.disk.files import require_vacant

    if out_dir:
        require_vacant(Path(out_dir))
    return ledger.export_hamiltonian(**given).save(out_dir)
