"""Chemistry as a kind of evidence: the list of its parts, and the part for VQE entries."""

from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING

from ledger.api.chemistry.measured.kind import MEASURED
from ledger.api.chemistry.qencode.kind import QENCODE
from ledger.api.chemistry.state.kind import BOUNDS
from ledger.checks import Check
from ledger.formats.chemistry import codec, documents, steps, tables
from ledger.formats.chemistry.ids import entry_id, entry_sha256
from ledger.kinds import Audit, DiffSection, Kind, Read, deferred
from ledger.records import Record
from verifier.chemistry import policy

if TYPE_CHECKING:
    from verifier.chemistry.replay import Producers


def _check(audit: Audit) -> Iterable[Check]:
    from verifier.chemistry.audit import check_all

    return check_all(audit, _producers)


def _producers() -> "Producers":
    from producers.chemistry.steps import VERSIONS, replay
    from verifier.chemistry.replay import Producers

    return Producers(VERSIONS, replay)


def _results(record: Record, read: Read) -> Mapping[str, str]:
    digest = entry_sha256(record)
    return {entry_id(codec.load(documents.Entry, read(digest)), digest): digest} if digest else {}


_recorded_entries = deferred("ledger.api.chemistry.run.producing:recorded_entries")
_CIRCUIT = {steps.CIRCUIT_FILE: documents.Circuit.SCHEMA}
_SEARCH = {steps.TRACE_FILE: documents.Trace.SCHEMA, steps.AMPLITUDES_FILE: "vqe-amplitudes"}

VQE = Kind(
    name="chemistry",
    steps={
        steps.MOLECULE_STEP: {steps.MOLECULE_FILE: documents.Molecule.SCHEMA},
        steps.INTEGRALS_STEP: {steps.INTEGRALS_FILE: documents.Integrals.SCHEMA},
        steps.CLASSICAL_STEP: {steps.CLASSICAL_FILE: documents.Classical.SCHEMA},
        steps.MAP_STEP: {steps.HAMILTONIAN_FILE: documents.Hamiltonian.SCHEMA},
        steps.OPTIMISE_STEP: _SEARCH | _CIRCUIT,
        steps.CIRCUIT_STEP: _CIRCUIT,
        steps.SUBMIT_STEP: _CIRCUIT,
        steps.ENTRY_STEP: {steps.ENTRY_FILE: documents.Entry.SCHEMA},
    },
    check=_check,
    tables={"entries": tables.ENTRIES, "searches": tables.SEARCHES},
    step_tables={steps.ENTRY_STEP: ["entries"], steps.OPTIMISE_STEP: ["searches"]},
    rows=deferred("ledger.api.chemistry.rows:rows"),
    results=_results,
    summary=deferred("ledger.api.chemistry.certificate:summary"),
    certificate=deferred("ledger.api.chemistry.certificate:certificate"),
    numbers=deferred("ledger.api.chemistry.rows:numbers"),
    labels=deferred("ledger.api.chemistry.rows:state_labels"),
    evaluator=policy.VERSION,
    meanings={
        "name": "A catalogue name is used only for the catalogue's problem",
        "integrals": "The integrals follow from the geometry, the basis and the orbitals",
        "reference": "The reference is the state that the molecule names, and is labelled truly",
        "active-space": "The active space has an empty orbital",
        "curve": "The active space continues that of the scan's previous point",
        "conventions": "A submitted circuit's order of qubits and spins, and its signs, are valid",
        "decode-map": "The qubits encode electrons by the named mapping",
        "hamiltonian": "The qubit Hamiltonian acts as the integrals do",
        "energy": "The circuit has the claimed energy under the qubit Hamiltonian",
        "state": "It has that energy on determinants too, without the qubit Hamiltonian",
        "tier": "The gap and the tier follow from the energies",
        "gate-counts": "The gate counts follow from the circuit",
        "ansatz": "The circuit has the form of the named ansatz",
        "documents": "The entry agrees with the documents that it names",
        "classical": "The classical energies name the molecule, and no catalogue value differs",
    },
    report=deferred("ledger.api.chemistry.section:section"),
    diff=DiffSection(
        "select record, gap_mha, tier from entries",
        lambda row: f"{row['gap_mha']:.6g} mHa {row['tier'] or ''}",
    ),
    select=lambda suite, workspace: _recorded_entries(suite, workspace) if suite.runs else (),
)

PARTS = (VQE, QENCODE, BOUNDS, MEASURED)
