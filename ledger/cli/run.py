"""ledger run"""

import re
from pathlib import Path
from typing import Any

import click

from ledger.cli.options import Decorator, key_option, ledger_option, prints_result, worker_options
from ledger.results import Result


def _whole_numbers(context: click.Context, option: click.Parameter, text: str | None) -> Any:
    if text is None:
        return None
    words = re.split(r"[\s,]+", text.strip("()[] "))
    if not all(re.fullmatch(r"[0-9]{1,9}", word) for word in words):
        raise click.BadParameter(f"expected whole numbers such as 4,4, not {text!r}")
    return list(map(int, words))


def _switch_off(flag: str, name: str, help: str) -> Decorator:
    """Absent, it is None, which leaves a suite's own setting alone."""
    return click.option(
        flag, name, is_flag=True, help=help, callback=lambda _, __, given: False if given else None
    )


_FILE = click.Path(dir_okay=False, path_type=Path)


@click.command()
@click.argument("suite", required=False)
@click.option("--molecule", help="A catalogue name such as LiH, or a name for your own molecule.")
@click.option("--xyz", type=_FILE, help="Your molecule, as an XYZ file.")
@click.option("--geometry", help='Your molecule, in ångström: "H 0 0 0; H 0 0 0.74".')
@click.option("--fcidump", type=_FILE, help="Your active space's integrals.")
@click.option("--basis", help="One of PySCF's basis sets.  [default: cc-pvdz]")
@click.option("--charge", type=int, help="[default: 0]")
@click.option("--spin", type=int, help="Unpaired electrons, 2S.  [default: 0 or 1]")
@click.option(
    "--active-space",
    metavar="NE,NO",
    callback=_whole_numbers,
    help="Active electrons and orbitals.",
)
@click.option(
    "--active-orbitals",
    metavar="I,J,...",
    callback=_whole_numbers,
    help="Hartree-Fock orbitals, from 0.",
)
@click.option("--orbital-opt", metavar="hf|casscf", help="[default: the catalogue's, or hf]")
@click.option("--mapping", metavar="jw|parity|bk", help="[default: jw]")
@_switch_off("--no-taper", "taper", "Keep the qubits that symmetry fixes.")
@_switch_off("--no-classical", "classical", "Skip MP2, CCSD and CCSD(T).")
@click.option("--ansatz", "--ansatz-type", metavar="uccsd|hea|adapt", help="[default: uccsd]")
@click.option("--reps", "--ansatz-reps", type=int, help="CNOT ladders in hea.  [default: 2]")
@click.option("--optimizer", metavar="bfgs|l-bfgs-b|cobyla|adam", help="[default: bfgs]")
@click.option("--learning-rate", type=float, help="For adam.  [default: 0.05]")
@click.option("--max-iter", type=int, help="For each minimisation.  [default: 1000]")
@click.option("--multistart", type=int, help="Starts.  [default: 16 for hea, 1 for uccsd]")
@click.option("--seed", type=int, help="For the starts after the first.  [default: 0]")
@click.option(
    "--target-mha",
    type=float,
    help="The gap that ends ADAPT and restarts.  [default: 1.6, or 1% of the start's if less]",
)
@_switch_off("--no-early-stop", "early_stop", "Go on past that gap.")
@click.option("--adapt-threshold", type=float, help="The slope that ends ADAPT.  [default: 1e-6]")
@click.option("--adapt-max-ops", type=int, help="[default: 1000]")
@click.option("--adapt-inner", metavar="OPTIMIZER", help="ADAPT's optimiser, if not --optimizer.")
@click.option(
    "--adapt-engine",
    type=click.Choice(["auto", "qnode", "statevector"]),
    help="As in QEncode: qnode means a PennyLane backend.",
)
@click.option(
    "--penalty", type=float, help="In Ha, for a search that leaves its sector.  [default: 2]"
)
@click.option(
    "--backend",
    metavar="DEVICE",
    help="default.qubit, lightning.qubit or lightning.gpu.  [default: portable]",
)
@click.option(
    "--out-dir", type=click.Path(path_type=Path), help="Also write each entry as one file."
)
@click.option("--dry-run", is_flag=True, help="Show what would be run.")
@click.option("--allow-dirty", is_flag=True, help="Override the suite's clean_tree, on record.")
@click.option("--allow-env-drift", is_flag=True, help="Override the suite's versions, on record.")
@worker_options
@ledger_option
@key_option
@prints_result
def command(adapt_engine: str | None, **options: Any) -> Result:
    """Make, verify and record VQE entries.

    SUITE is a TOML file, or vqe-small or vqe-suite; options beside it override its runs.

    \b
    Example: ledger run --molecule LiH --mapping parity --ansatz uccsd
    """
    from ledger.api.chemistry.run.producing import run

    if adapt_engine == "qnode":
        options["backend"] = options["backend"] or "default.qubit"
    return run(**options)
