from typing import Any

import click

import ledger
from ledger.cli import options


@click.command()
@click.argument("board", nargs=-1)
@click.option("--molecule", metavar="NAME", multiple=True)
@click.option("--basis", metavar="NAME", multiple=True)
@click.option("--orbitals", metavar="hf|casscf|given", multiple=True)
@click.option("--mapping", metavar="jw|parity|bk", multiple=True)
@click.option("--ansatz", metavar="uccsd|hea|adapt|submitted", multiple=True)
@click.option("--origin", metavar="ledger|qencode", multiple=True)
@click.option("--top", metavar="N", type=int, help="Only the first N ranks of each problem.")
@click.option(
    "--all", "every_entry", is_flag=True, help="Not only the best of each mapping and ansatz."
)
@options.release_option
@options.ledger_option
@options.prints_result
def command(**given: Any) -> Any:
    """Rank VQE entries within each problem.

    BOARD is accuracy, cost, balanced, research or unranked; by default, all of them. Each filter
    can be repeated, and applies before the ranking.
    """
    return ledger.leaderboard(**given)
