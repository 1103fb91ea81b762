from typing import Any

import click

import ledger
from ledger.cli import options, run


def _energy(context: click.Context, argument: click.Parameter, text: str) -> float:
    from producers.chemistry.geometry import read_number

    if text.startswith("--"):
        raise click.NoSuchOption(text)
    energy = read_number(text.strip().replace("−", "-"))  # As copied from a paper.
    if energy is None:
        raise click.BadParameter(f"expected hartree, such as -7.9835, not {text!r}")
    return energy


# Click would otherwise take a negative number for an option.
@click.command(
    context_settings={"ignore_unknown_options": True},
    params=[option for option in run.command.params if option.name == "active_space"],
)
@click.argument("energy_ha", metavar="ENERGY", callback=_energy)
@click.option("--molecule", required=True, help="A catalogue name, such as LiH.")
@click.option("--basis", help="Refused unless it is the catalogue's.")
@click.option("--orbital-opt", metavar="hf|casscf", help="Refused unless they are the catalogue's.")
@click.option("--optimizer", help="With --ansatz, tells whether the search amplifies rounding.")
@click.option("--ansatz", "--ansatz-type")
@options.prints_result
def command(**given: Any) -> Any:
    """Say where an energy would stand on a catalogue molecule.

    ENERGY is the total energy in hartree. One below the reference is a fault, and exits with 1.

    \b
    Example: ledger score -7.9835 --molecule LiH --active-space 4,4
    """
    return ledger.score(**given)
