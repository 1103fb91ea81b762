"""The commands that rank energies: score and leaderboard."""

from typing import Any

import click

import ledger
from ledger.cli import options
from ledger.cli.chemistry.problem import active_space_option


def _energy(context: click.Context, argument: click.Parameter, text: str) -> float:
    from producers.chemistry.geometry import read_number

    if text.startswith("--"):
        raise click.NoSuchOption(text)
    energy = read_number(text.strip().replace("−", "-"))  # A paper prints a true minus sign.
    if energy is None:
        raise click.BadParameter(f"expected hartree, such as -7.9835, not {text!r}")
    return energy


# Click would otherwise take a negative number for an option.
@options.command(context_settings={"ignore_unknown_options": True})
@click.argument("energy_ha", metavar="ENERGY", callback=_energy)
@click.option("--molecule", help="Name a molecule of the catalogue, such as LiH, or of the ledger.")
@click.option("--entry", metavar="ID", help="Score on the problem of this recorded result instead.")
@click.option("--error", metavar="HARTREE", type=float, help="Give the energy's standard error.")
@active_space_option
@click.option("--basis", help="State your basis set. It must be the problem's.")
@click.option("--orbital-opt", metavar="hf|casscf", help="State your orbitals, which must match.")
@click.option("--optimizer", help="State your optimiser, to learn if it amplifies rounding errors.")
@click.option("--ansatz", "--ansatz-type", help="State your form of circuit, with --optimizer.")
@options.reading
def score(**given: Any) -> Any:
    """Say where an energy would rank on a known problem.

    ENERGY is the total energy in hartree. An energy below the exact one is a fault, and the command
    then exits with 1. With --error, the far end of the 95% interval is scored.

    \b
    Example: ledger score -7.9835 --molecule LiH --active-space 4,4
    """
    return ledger.score(**given)


def _filter(name: str, values: str) -> options.Decorator:
    meaning = f"Rank only the entries that have the given {name}."
    return click.option(f"--{name}", metavar=values, multiple=True, help=meaning)


@options.command()
@click.argument("board", nargs=-1)
@_filter("molecule", "NAME")
@_filter("basis", "NAME")
@_filter("orbitals", "hf|casscf|given")
@_filter("mapping", "jw|parity|bk")
@_filter("ansatz", "uccsd|hea|adapt|compact|submitted")
@_filter("origin", "ledger|qencode")
@click.option("--top", metavar="N", type=int, help="Show only the first N ranks of each problem.")
@click.option("--all", "every_entry", is_flag=True, help="Show every entry, not only the best.")
@options.reading
def leaderboard(**given: Any) -> Any:
    """Rank the recorded entries within each problem.

    BOARD is accuracy, cost, balanced, research, unranked, bounds, determinants or measured. By
    default all boards are shown, with the best entry of each mapping and ansatz. Filters can be
    repeated, and apply before ranking.
    """
    return ledger.leaderboard(**given)
