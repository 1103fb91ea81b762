"""The command `export measurements`, and the options of `submit` and `run` for counts."""

from typing import Any

import click

import ledger
from ledger.cli import options

_SCALES = "1,3,5"
_extrapolation = click.option(
    "--extrapolation",
    type=click.Choice(["richardson", "linear"]),
    help="Fit a polynomial through every noise scale, or a straight line. [default: richardson]",
)
_fold = click.option(
    "--zne",
    metavar=_SCALES,
    help="Fold the circuit to each of these odd lengths, to extrapolate to zero noise.",
)

submit_options = options.together(
    click.option(
        "--entry", metavar="ID", help="Take counts of this entry's exported measurements."
    ),
    click.option(
        "--bit-order",
        type=click.Choice(["qiskit", "pennylane", "braket"], case_sensitive=False),
        help="Qiskit writes qubit 0 last in its counts, and the others write it first. By default, "
        "the file's form or a decisive fit to the circuit must tell.",
    ),
    click.option("--device", metavar="NAME", help="Say what made the counts. It is not checked."),
    click.option("--zne", metavar=_SCALES, help="Repeat the export's, for counts without names."),
    click.option(
        "--readout",
        is_flag=True,
        default=None,
        help="Repeat the export's, for counts without names.",
    ),
    _extrapolation,
)
run_options = options.together(
    click.option(
        "--shots", metavar="N", type=int, help="Also measure each entry, with N simulated shots."
    ),
    click.option(
        "--noise",
        metavar="P",
        type=float,
        help="Depolarise after each two-qubit gate with probability P, and after each one-qubit "
        "gate with P/10. [default: 0]",
    ),
    click.option(
        "--readout-error",
        metavar="P",
        type=float,
        help="Misread each bit with probability P, and correct for that from a calibration.",
    ),
    _fold,
    _extrapolation,
    click.option("--shot-seed", type=int, help="Draw the shots with this seed. [default: 0]"),
)


@options.command()
@click.argument("entry", metavar="ID", required=False)
@click.option("--entry", "named", metavar="ID", help="Name the entry this way instead.")
@options.number("--shots", 100_000, "Share this many shots among the groups, at each noise scale.")
@_fold
@options.flag("--readout", "Add two circuits that calibrate the readout.")
@click.option(
    "--dialect",
    type=click.Choice(["qasm2", "qasm3", "braket"]),
    default="qasm2",
    show_default=True,
    help="Write OpenQASM 2, OpenQASM 3, or OpenQASM 3 with Braket's names for the gates.",
)
@click.option("--out-dir", metavar="DIR", help="Make this folder. [default: named for the entry]")
@options.reading
def measurements(
    entry: str | None, named: str | None, out_dir: str | None, dialect: Any, **given: Any
) -> Any:
    """Write the circuits that measure an entry's energy on a device.

    There is one for each group of commuting terms. measurements.json lists their names and shots.
    Give their counts to ledger submit.

    \b
    Example: ledger export measurements LiH --shots 50000 --out-dir lih
    """
    if (entry is None) == (named is None):
        raise click.UsageError("name one entry, either as ID or with --entry")
    return ledger.export_measurements(entry or named or "", **given).save(out_dir, dialect)
