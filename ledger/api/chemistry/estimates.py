"""Describes measured energies in words: a line for each step, and a certificate for each energy."""

from collections.abc import Sequence

from ledger.formats.chemistry.measured import steps
from ledger.formats.chemistry.measured.documents import Counts, Plan, estimate_sha256, load
from ledger.formats.chemistry.measured.tables import measurement_row
from ledger.kinds import Read
from ledger.output.text import count
from ledger.records import Record
from ledger.results import Row, Section

_FLAGS = {"below_reference": "far below the exact energy", "too_regular": "too regular"}


def summary(record: Record, read: Read) -> str:
    """Say in one line what a step made."""
    if digest := estimate_sha256(record):
        row = measurement_row(digest, read)
        return ", ".join([f"measured {_energy(row)}", *flags(row)])
    if record.step == steps.PLAN_STEP:
        groups = load(Plan, read(record.outputs[steps.PLAN_FILE])).groups
        terms = count(sum(len(group.terms) for group in groups), "term")
        return f"{terms} in {count(len(groups), 'group')}"
    counts = load(Counts, read(record.outputs[steps.COUNTS_FILE]))
    shots = sum(sum(tally.values()) for series in counts.series for tally in series.tallies)
    return f"{count(shots, 'shot')}, {'simulated' if counts.simulation else 'as given'}"


def certificate(record: Record, read: Read) -> Sequence[Section]:
    """Return what `show` prints for a measured energy."""
    digest = estimate_sha256(record)
    return [Section("Claim", facts(measurement_row(digest, read)))] if digest else ()


def facts(row: Row) -> list[str]:
    """State a row of the table `measurements` in a few lines."""
    lines = [f"Measured:    {_energy(row)} (one standard error)"]
    if applied := corrections(row):
        lines.append(f"Corrections: {applied}")
        lines.append(f"Uncorrected: {_energy(row, 'raw_')}")
    verdict = "agrees" if row["agrees_with_ideal"] else "does not agree"
    lines += [
        f"Ideal:       {row['ideal_energy_ha']:.6f} Ha, with which the estimate {verdict}",
        f"Exact:       {row['reference_ha']:.6f} Ha",
        f"Gap:         {gap(row)} mHa",
        f"Counts:      {count(row['shots'], 'shot')} of {count(row['circuits'], 'circuit')}",
        f"Source:      {source(row)} (recorded, not proven)",
        f"Circuit:     {row['entry_id']}, {count(row['two_qubit_gates'], 'two-qubit gate')}",
    ]
    return [*lines, *(f"Flagged:     {flag}" for flag in flags(row))]


def gap(row: Row) -> str:
    """Return the distance from the exact energy, in millihartree, with its sign and its error."""
    return f"{row['gap_mha']:+.3f} ± {row['error_mha']:.3f}"


def flags(row: Row) -> list[str]:
    """Name what the verifier found suspect."""
    return [text for column, text in _FLAGS.items() if row[column]]


def corrections(row: Row) -> str:
    """Name the corrections that the estimate includes."""
    applied = ["readout"] if row["readout_corrected"] else []
    if row["extrapolation"]:
        applied.append(f"{row['extrapolation']} extrapolation from {row['scales']}")
    return " and ".join(applied)


def source(row: Row) -> str:
    """Say where the counts are said to come from."""
    if row["source"] != "simulated":
        return f'"{row["device"]}"' if row["device"] else "submitted"
    misread = f" and readout error {row['readout_error']:g}" if row["readout_error"] else ""
    return f"simulated with noise {row['noise']:g}{misread}"


def _energy(row: Row, prefix: str = "") -> str:
    return f"{row[f'{prefix}energy_ha']:.6f} ± {row[f'{prefix}error_ha']:.6f} Ha"
