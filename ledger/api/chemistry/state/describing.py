"""Describes bounds in words: a line for each step, and a certificate for each bound."""

from collections.abc import Sequence

from ledger.formats.chemistry import codec
from ledger.formats.chemistry.documents import Molecule
from ledger.formats.chemistry.state import steps
from ledger.formats.chemistry.state.documents import (
    Counts,
    PackedIntegrals,
    Subspace,
    bound_sha256,
    load,
)
from ledger.formats.chemistry.state.tables import bound_row
from ledger.formats.chemistry.steps import INTEGRALS_FILE
from ledger.kinds import Read
from ledger.output.text import count
from ledger.records import Record
from ledger.results import Row, Section

METHODS = {
    "submitted": "submitted",
    "sqd": "SQD",
    "uniform": "SQD on uniform samples",
    "sci": "selected CI",
}
_STATES = {
    steps.SUBMIT_STEP: "a submitted state",
    steps.DIAGONALISE_STEP: "the lowest state found in the subspace",
    steps.SCI_STEP: "a state from selected CI",
}


def summary(record: Record, read: Read) -> str:
    """Say in one line what a step made."""
    outputs = record.outputs
    if digest := bound_sha256(record):
        row = bound_row(digest, read)
        return f"upper bound {row['energy_ha']:.8f} Ha, {count(row['determinants'], 'determinant')}"
    if INTEGRALS_FILE in outputs:
        header = load(PackedIntegrals, read(outputs[INTEGRALS_FILE]))
        return f"{count(header.active_orbitals, 'orbital')}, start {header.hf_ha:.8f} Ha"
    if steps.COUNTS_FILE in outputs:
        counts = load(Counts, read(outputs[steps.COUNTS_FILE])).counts
        origin = "drawn at random" if record.step == steps.UNIFORM_STEP else "as given"
        shots = count(sum(counts.values()), "shot")
        return f"{shots} of {count(len(counts), 'bit string')}, {origin}"
    if steps.SUBSPACE_FILE in outputs:
        subspace = load(Subspace, read(outputs[steps.SUBSPACE_FILE]))
        return f"a subspace of {len(subspace.alpha):,} α by {len(subspace.beta):,} β strings"
    rotated = ", in rotated orbitals" if steps.ROTATION_FILE in outputs else ""
    return _STATES.get(record.step, "") + rotated


def certificate(record: Record, read: Read) -> Sequence[Section]:
    """Return what `show` prints for a bound: its claim and its problem."""
    if (digest := bound_sha256(record)) is None:
        return ()
    row = bound_row(digest, read)
    molecule = codec.load(Molecule, read(row["molecule_sha256"]))
    space = f"{row['active_electrons']} electrons in {row['active_orbitals']}"
    problem = [f"{row['molecule']}, {row['basis']}, {space} {row['orbitals']} orbitals"]
    if not molecule.atoms:
        problem.append(f"Integrals given, not derived: the FCIDUMP {molecule.fcidump_sha256}")
    atoms = [{"atom": a.symbol, "x (Å)": a.x, "y (Å)": a.y, "z (Å)": a.z} for a in molecule.atoms]
    return [Section("Claim", facts(row)), Section("Problem", problem, atoms)]


def facts(row: Row) -> list[str]:
    """State a row of the table `bounds` in a few lines."""
    rotated = ", in rotated orbitals" if row["rotation_sha256"] else ""
    lines = [
        f"Upper bound: {row['energy_ha']:.9f} Ha",
        f"State:       {count(row['determinants'], 'determinant')}{rotated}, "
        f"<S^2> {row['spin_squared']:.6f}",
        f"Electrons:   {row['alpha_electrons']} alpha and {row['beta_electrons']} beta, in "
        + count(row["active_orbitals"], "orbital"),
        f"Method:      {METHODS[row['method']]}"
        + (f", a control for {row['control_of'][:16]}" if row["control_of"] else ""),
    ]
    if row["reference_ha"] is None:
        lines.append("Exact:       unknown, so there is no gap and no tier")
    else:
        accurate = ", chemical accuracy" if row["chemical_accuracy"] else ""
        lines.append(f"Exact:       {row['reference_ha']:.9f} Ha")
        lines.append(f"Gap:         {row['gap_mha']:.4f} mHa, {row['tier']}{accurate}")
    if row["claim"] is not None:
        lines.append(f"Claim:       {row['claim']} Ha, held against the state's energy")
    if row["published_ha"] is not None:
        source = f" ({row['published_source']})" if row["published_source"] else ""
        above = 1000 * (row["energy_ha"] - row["published_ha"])
        side = f"{abs(above):.4f} mHa {'above' if above >= 0 else 'below'}"
        lines.append(
            f"Published:   {row['published_ha']} Ha{source}, not checked; the bound is {side} it"
        )
    return lines
