"""VQE entries as a kind of evidence."""

from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING

from ledger.api.chemistry import certificate, tables
from ledger.api.chemistry.tables import entry_row
from ledger.checks import Check
from ledger.formats.chemistry import codec, steps
from ledger.formats.chemistry.documents import (
    Circuit,
    Classical,
    Entry,
    Hamiltonian,
    Integrals,
    Molecule,
    Trace,
)
from ledger.formats.chemistry.ids import entry_id
from ledger.kinds import Audit, Kind, Read
from ledger.records import Record
from verifier.chemistry import policy

if TYPE_CHECKING:
    from verifier.chemistry.replay import Producers

__all__ = ["KIND", "entry_row"]


def _check(audit: Audit) -> Iterable[Check]:
    from verifier.chemistry.audit import check

    checks = []
    for each in check(audit, _producers):
        checks.append(each)
        yield each
    if audit.options.cross_check:
        from verifier.chemistry import cross_check

        entries = {
            name: digest
            for record in audit.records
            for name, digest in _results(record, audit.read).items()
        }
        yield from cross_check.check(entries, checks, audit.read, audit.options.executor)


def _producers() -> "Producers":
    from producers.chemistry.steps import VERSIONS, replay
    from verifier.chemistry.replay import Producers

    return Producers(VERSIONS, replay)


def _results(record: Record, read: Read) -> Mapping[str, str]:
    digest = record.outputs.get(steps.ENTRY_FILE)
    if record.step != steps.ENTRY_STEP or digest is None:
        return {}
    return {entry_id(codec.load(Entry, read(digest)), digest): digest}


_CIRCUIT = {steps.CIRCUIT_FILE: Circuit.SCHEMA}

KIND = Kind(
    name="vqe",
    steps={
        steps.MOLECULE_STEP: {steps.MOLECULE_FILE: Molecule.SCHEMA},
        steps.INTEGRALS_STEP: {steps.INTEGRALS_FILE: Integrals.SCHEMA},
        steps.CLASSICAL_STEP: {steps.CLASSICAL_FILE: Classical.SCHEMA},
        steps.MAP_STEP: {steps.HAMILTONIAN_FILE: Hamiltonian.SCHEMA},
        steps.OPTIMISE_STEP: {
            steps.TRACE_FILE: Trace.SCHEMA,
            steps.AMPLITUDES_FILE: "vqe-amplitudes",
            **_CIRCUIT,
        },
        steps.CIRCUIT_STEP: _CIRCUIT,
        steps.SUBMIT_STEP: _CIRCUIT,
        steps.ENTRY_STEP: {steps.ENTRY_FILE: Entry.SCHEMA},
    },
    check=_check,
    tables={"entries": tables.ENTRIES, "searches": tables.SEARCHES},
    rows=tables.rows,
    results=_results,
    summary=certificate.summary,
    certificate=certificate.certificate,
    numbers=tables.numbers,
    evaluator=policy.VERSION,
)
