"""The `run` command, which searches for circuits and records them."""

from pathlib import Path
from typing import Any

import click

from ledger.cli import options, steps
from ledger.cli.chemistry import measured
from ledger.cli.chemistry.problem import problem_options, switch_off
from ledger.cli.chemistry.state import run_options


def _scan(
    context: click.Context, option: click.Parameter, given: tuple[str, ...]
) -> dict[str, list[float]] | None:
    scan = {}
    for text in given:
        name, _, values = text.rpartition("=")
        try:
            scan[name.strip() or "r"] = list(map(float, values.replace(",", " ").split()))
        except ValueError as error:
            raise click.BadParameter(f"expected values such as r=0.9,1.1, not {text!r}") from error
    return scan or None


@options.command()
@click.argument("suite", required=False)
@problem_options
@click.option(
    "--scan",
    metavar="r=A,B,...",
    multiple=True,
    callback=_scan,
    help="Give {r} in --geometry each of these values. Repeat it for more variables.",
)
@switch_off("--no-classical", "classical", "Skip the MP2, CCSD and CCSD(T) energies.")
@click.option(
    "--ansatz",
    "--ansatz-type",
    metavar="uccsd|hea|adapt|compact",
    help="Build a coupled-cluster, a hardware-efficient or an adaptive circuit, or seek the fewest "
    "two-qubit gates. [default: uccsd]",
)
@click.option(
    "--pool",
    metavar="fermionic|qubit|ceo",
    help="Let adapt choose from these excitations. [default: fermionic]",
)
@click.option("--reps", "--ansatz-reps", type=int, help="Give hea this many layers. [default: 2]")
@click.option("--optimizer", metavar="bfgs|l-bfgs-b|cobyla|adam", help="Use this instead of bfgs.")
@click.option("--learning-rate", type=float, help="Give adam this step size. [default: 0.05]")
@click.option(
    "--max-iter",
    type=int,
    help="Limit each minimisation's iterations, or SQD's rounds. [default: 1000, or 5]",
)
@click.option(
    "--multistart",
    type=int,
    help="Try this many starts. [default: hea 16; uccsd 1, and more if it misses its target]",
)
@click.option("--seed", type=int, help="Draw the random starts with this seed. [default: 0]")
@click.option(
    "--target-mha",
    type=float,
    help="End adapt and compact, and try no more starts, within this many millihartree of the "
    "exact energy. [default: 1.6, or if less 1% of the gap at the start (half for compact)]",
)
@switch_off("--no-early-stop", "early_stop", "Go on searching after --target-mha is reached.")
@click.option("--adapt-threshold", type=float, help="End adapt below this slope. [default: 1e-6]")
@click.option("--adapt-max-ops", type=int, help="Limit adapt's excitations. [default: 1000]")
@click.option("--adapt-inner", metavar="OPTIMIZER", help="Use this optimiser within adapt.")
@click.option(
    "--adapt-engine",
    type=click.Choice(["auto", "qnode", "statevector"]),
    help="QEncode's scripts pass this. Only qnode has an effect, that of --backend default.qubit.",
)
@click.option(
    "--penalty",
    type=float,
    help="If a search ends with the wrong electron number or spin, repeat it with a penalty of "
    "this many hartree. [default: 2]",
)
@click.option(
    "--backend",
    metavar="DEVICE",
    help="Simulate on PennyLane's default.qubit, lightning.qubit or lightning.gpu. "
    "[default: portable, which is built in]",
)
@measured.run_options
@run_options
@click.option("--out-dir", type=click.Path(path_type=Path), help="Also write each entry here.")
@options.flag("--dry-run", "Show what would be run.")
@options.flag("--allow-dirty", "Run despite the suite's clean_tree rule, and record that.")
@options.flag("--allow-env-drift", "Run with other versions than the suite's, and record that.")
@options.workers
@options.writing
def run(adapt_engine: str | None, **given: Any) -> Any:
    """Run a suite's stale steps, or find a molecule's energy by VQE.

    VQE, the variational quantum eigensolver, tunes a circuit to lower its energy. Each result is
    called an entry. SUITE is a TOML file of runs, or vqe-small or vqe-suite. Options that are given
    beside a suite override its settings. With --samples or --method, it finds an upper bound by SQD
    or selected CI instead, for up to 64 orbitals.

    If SUITE lists commands as [[step]]s, those that are out of date are run and recorded.

    \b
    Example: ledger run --molecule LiH --mapping parity --ansatz uccsd
    """
    if adapt_engine == "qnode":
        given["backend"] = given["backend"] or "default.qubit"
    return steps.dispatch(given)
