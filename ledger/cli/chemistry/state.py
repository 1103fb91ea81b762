"""The options that `submit` and `run` take for states and their upper bounds."""

import click

from ledger.cli.options import together

_published = together(
    click.option(
        "--published", metavar="E", help="Record this published energy beside a bound, unchecked."
    ),
    click.option("--published-source", metavar="TEXT", help="Say where --published comes from."),
)
submit_options = together(
    click.option(
        "--claim",
        metavar="E",
        help="Hold this energy against a state, to its printed digits. A lower claim fails.",
    ),
    click.option(
        "--rotation",
        metavar="FILE",
        help="The columns of this orthogonal matrix (.npy or text) are the state's orbitals.",
    ),
    _published,
    click.option(
        "--jobs",
        "-j",
        type=click.IntRange(1),
        help="Price a state on this many cores. [default: all]",
    ),
)
run_options = together(
    click.option(
        "--method",
        metavar="sqd|sci",
        help="Find an upper bound by sample-based diagonalisation or selected CI, and not by VQE.",
    ),
    click.option("--samples", metavar="FILE", help="Run SQD on the counts in this JSON file."),
    click.option(
        "--bit-order",
        type=click.Choice(["qiskit", "blocked", "interleaved"]),
        help="A sample reads beta then alpha with orbital 0 last (qiskit), alpha then beta with "
        "orbital 0 first (blocked), or both spins of each orbital in turn. [default: qiskit]",
    ),
    click.option(
        "--determinants", metavar="N", type=int, help="Keep N determinants, or for SQD at most N."
    ),
    click.option("--samples-per-batch", type=int, help="Draw this many for SQD. [default: 300]"),
    click.option("--batches", type=int, help="Try this many in each round of SQD. [default: 3]"),
    click.option(
        "--controls",
        is_flag=True,
        default=None,
        help="Beside SQD, run uniform random samples and selected CI at the same size.",
    ),
    click.option("--problem", metavar="FILE", help="Run SQD or sci on this exported problem.json."),
    _published,
)
