"""Describes an imported QEncode entry: as a row, in one line, and as a certificate."""

from collections.abc import Iterator, Sequence
from contextlib import suppress

from ledger.errors import LedgerError
from ledger.formats.chemistry.identity import formula
from ledger.formats.chemistry.tables import ENTRIES, geometry_text
from ledger.kinds import Read
from ledger.records import Record
from ledger.results import Row, Section
from verifier.chemistry import tiers
from verifier.chemistry.circuit import resources
from verifier.chemistry.qencode.imported import is_tied, load
from verifier.chemistry.qencode.layout import ENTRY_FILE


def rows(record: Record, read: Read) -> Iterator[tuple[str, Row]]:
    """Yield the entry's row. Unless its audit passed, it has a tier and flags only as claims."""
    foreign, recorded = load(record, read)
    grade = tiers.grade(foreign.energy_ha, foreign.reference_ha, foreign.hf_ha)
    values = vars(grade) | vars(foreign)  # The tier is the one that the file claims.
    values |= {"origin": "qencode", "verdict": recorded["verdict"], "tapered": foreign.tapered}
    values |= {"entry_sha256": record.outputs[ENTRY_FILE], "qubits": len(foreign.start)}
    values |= {"claimed_tier": foreign.tier, "claimed_chemical_accuracy": grade.chemical_accuracy}
    values["tied_to_molecule"] = is_tied(recorded)
    classical = foreign.document["results"].get("classical_comparison") or {}
    for method in ("mp2", "ccsd", "ccsd_t"):
        energy = classical.get(f"{method}_energy_hartree")
        values[f"{method}_ha"] = None if energy is None else float(energy)
    with suppress(LedgerError):  # The verdict says why.
        molecule = foreign.molecule()
        values |= vars(molecule)
        values |= {"molecule": molecule.name, "geometry": geometry_text(molecule.atoms)}
        values["formula"] = formula(molecule.atoms, molecule.charge)
        values["chemical_accuracy"] &= tiers.has_empty_orbital(molecule)
    if recorded["verdict"] != "consistent":
        values |= dict.fromkeys(("tier", "chemical_accuracy", "beats_hartree_fock"))
    with suppress(LedgerError):  # Only a hardware-efficient circuit is in its file.
        values |= vars(resources.count(foreign.circuit()))
    yield "entries", {column: values.get(column) for column in ENTRIES}


def summary(record: Record, read: Read) -> str:
    foreign, recorded = load(record, read)
    return f"QEncode's claim of a gap of {foreign.gap_mha:.4f} mHa: {recorded['verdict']}"


def certificate(record: Record, read: Read) -> Sequence[Section]:
    foreign, recorded = load(record, read)
    claim = [
        f"Tier: {foreign.tier}",
        f"Energy: {foreign.energy_ha:.10f} Ha",
        f"Reference: {foreign.reference_ha:.10f} Ha",
        f"Gap to the reference: {foreign.gap_mha:.4f} mHa",
    ]
    checks = [{"check": name, **found} for name, found in recorded["checks"].items()]
    return [
        Section("Claimed by QEncode", claim),
        Section("Audit on import", [f"Verdict: {recorded['verdict']}"], checks),
    ]
