"""The table of measured energies, and the numbers that are frozen from it by default."""

from collections.abc import Iterator, Sequence

from ledger.formats.chemistry import codec
from ledger.formats.chemistry.documents import Entry
from ledger.formats.chemistry.ids import entry_id
from ledger.formats.chemistry.measured.documents import (
    Counts,
    Estimate,
    estimate_id,
    estimate_sha256,
    load,
)
from ledger.kinds import Columns, Number, Read
from ledger.records import Record
from ledger.results import Row

_NAMES = (
    ("VARCHAR", "id entry_id molecule basis mapping ansatz source device"),
    ("DOUBLE", "energy_ha error_ha raw_energy_ha raw_error_ha ideal_energy_ha ideal_error_ha"),
    ("DOUBLE", "reference_ha gap_mha error_mha noise readout_error"),
    ("BOOLEAN", "agrees_with_ideal below_reference too_regular readout_corrected"),
    ("BIGINT", "shots circuits qubits two_qubit_gates"),
    ("VARCHAR", "scales extrapolation estimate_sha256 entry_sha256 plan_sha256 counts_sha256"),
)
MEASUREMENTS: Columns = {name: kind for kind, names in _NAMES for name in names.split()}

_NUMBERS = (
    Number("measured_entries", "SELECT count(DISTINCT id) FROM measurements", "Measured energies"),
    Number(
        "measured_energies",
        "SELECT DISTINCT id, source, shots, energy_ha, error_ha, below_reference, too_regular "
        "FROM measurements ORDER BY id",
        "Each measured energy, with its standard error and its flags",
        table=True,
    ),
)


def measurement_row(digest: str, read: Read) -> Row:
    """Return an estimate as a row of the table `measurements`. Its gap has a sign."""
    estimate = load(Estimate, read(digest))
    entry = codec.load(Entry, read(estimate.entry_sha256))
    counts = load(Counts, read(estimate.counts_sha256))
    tallies = [tally for series in counts.series for tally in series.tallies]
    if counts.calibration:
        tallies += [counts.calibration.zeros, counts.calibration.ones]
    values = vars(entry) | vars(entry.resources) | vars(estimate)
    values |= vars(estimate.energies) | vars(estimate.assessment)
    values |= vars(counts.simulation) if counts.simulation else {}
    values |= {
        "id": estimate_id(estimate, digest),
        "estimate_sha256": digest,
        "entry_id": entry_id(entry, estimate.entry_sha256),
        "source": "simulated" if counts.simulation else "submitted",
        "device": counts.device,
        "ideal_energy_ha": entry.energy_ha,
        "gap_mha": 1000 * (estimate.energies.energy_ha - entry.reference_ha),
        "error_mha": 1000 * estimate.energies.error_ha,
        "readout_corrected": counts.calibration is not None,
        "shots": sum(sum(tally.values()) for tally in tallies),
        "circuits": len(tallies),
        "scales": ",".join(str(series.scale) for series in counts.series),
    }
    return {column: values.get(column) for column in MEASUREMENTS}


def rows(record: Record, read: Read) -> Iterator[tuple[str, Row]]:
    """Yield the row that a record adds, if it adds one, with the name of its table."""
    if digest := estimate_sha256(record):
        yield "measurements", measurement_row(digest, read)


def numbers(records: Sequence[Record], read: Read) -> Sequence[Number]:
    """Return the numbers that `freeze` freezes when no suite file names any."""
    return _NUMBERS if any(map(estimate_sha256, records)) else ()
