"""Holds the signed records against the documents, so that `why` tells the story that was checked.

The rules are the table of steps in docs/vqe-format.md.
"""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

from ledger.disk import documents
from ledger.formats.chemistry import steps as s
from ledger.formats.chemistry.documents import Entry
from ledger.kinds import Read
from ledger.records import Record
from verifier.chemistry.policy import require

MadeBy = Callable[[str], Sequence[Record]]


class _Form(NamedTuple):
    inputs: set[str]
    outputs: set[str]


_PROOF = {s.MOLECULE_FILE, s.INTEGRALS_FILE, s.HAMILTONIAN_FILE, s.CIRCUIT_FILE}
_MAPPED = {s.INTEGRALS_FILE, s.HAMILTONIAN_FILE}
_FORMS = {
    s.MOLECULE_STEP: [
        _Form(set(), {s.MOLECULE_FILE}),
        _Form(set(), {s.MOLECULE_FILE, s.FCIDUMP_FILE}),
    ],
    s.INTEGRALS_STEP: [
        _Form({s.MOLECULE_FILE}, {s.INTEGRALS_FILE}),
        _Form({s.MOLECULE_FILE, s.FCIDUMP_FILE}, {s.INTEGRALS_FILE}),
    ],
    s.CLASSICAL_STEP: [_Form({s.MOLECULE_FILE}, {s.CLASSICAL_FILE})],
    s.MAP_STEP: [_Form({s.INTEGRALS_FILE}, {s.HAMILTONIAN_FILE})],
    s.OPTIMISE_STEP: [
        _Form({s.INTEGRALS_FILE}, {s.TRACE_FILE, s.AMPLITUDES_FILE}),
        _Form(_MAPPED, {s.TRACE_FILE, s.AMPLITUDES_FILE}),
        _Form(_MAPPED, {s.TRACE_FILE, s.CIRCUIT_FILE}),
    ],
    s.CIRCUIT_STEP: [
        _Form({s.AMPLITUDES_FILE, s.HAMILTONIAN_FILE}, {s.CIRCUIT_FILE}),
        _Form({s.AMPLITUDES_FILE, *_MAPPED}, {s.CIRCUIT_FILE}),
    ],
    s.SUBMIT_STEP: [
        _Form({s.HAMILTONIAN_FILE}, {s.CIRCUIT_FILE}),
        _Form({s.HAMILTONIAN_FILE}, {s.CIRCUIT_FILE, s.SOURCE_FILE}),
    ],
    s.ENTRY_STEP: [
        _Form(_PROOF, {s.ENTRY_FILE}),
        _Form({*_PROOF, s.CLASSICAL_FILE}, {s.ENTRY_FILE}),
    ],
}
STEP_ORDER = tuple(_FORMS)
"""Each step comes after all that it can depend on."""

_NAMED_BY = {
    "molecule_sha256": s.MOLECULE_FILE,
    "fcidump_sha256": s.FCIDUMP_FILE,
    "integrals_sha256": s.INTEGRALS_FILE,
    "classical_sha256": s.CLASSICAL_FILE,
    "hamiltonian_sha256": s.HAMILTONIAN_FILE,
    "circuit_sha256": s.CIRCUIT_FILE,
}
_DOCUMENTS = {*_PROOF, s.CLASSICAL_FILE, s.TRACE_FILE, s.ENTRY_FILE}


def check_record(record: Record, read: Read) -> str:
    """The record has its step's files, and says nothing that its documents contradict."""
    require(
        _Form(set(record.inputs), set(record.outputs)) in _FORMS.get(record.step, ()),
        f"{record.label} cannot make {sorted(record.outputs)} from {sorted(record.inputs)}",
    )
    fields: dict[str, Any] = {}
    for name in sorted(_DOCUMENTS & record.outputs.keys()):
        document = documents.parse(read(record.outputs[name]), name)
        require(isinstance(document, dict), f"{name} is not a JSON object")
        fields |= document
    files = {**record.inputs, **record.outputs}
    for field in sorted(_NAMED_BY.keys() & fields.keys()):
        name = _NAMED_BY[field]
        require(
            files.get(name) == fields[field],
            f"{record.label} has another {name} than the one that its document names",
        )
    for key in sorted(_required_parameters(record.step, fields)):
        require(key in record.parameters, f"{record.label} lacks the parameter {key}")
    for key in sorted(record.parameters.keys() & fields.keys()):
        require(
            record.parameters[key] == fields[key],
            f"{record.label} has another {key} among its parameters than its document has",
        )
    if s.CIRCUIT_FILE in record.outputs:
        require(
            (fields.get("ansatz") == "submitted") == (record.step == s.SUBMIT_STEP),
            f"{record.label} cannot make a circuit of the ansatz {fields.get('ansatz')}",
        )
    return "the record agrees with its documents"


def chain(record: Record, entry: Entry, made_by: MadeBy) -> list[Record]:
    """One record for each step that led to an entry, in the order in which they can run."""
    found = {record.step: record}
    wanted = list(record.inputs.items())
    for name, digest in wanted:
        makers = [m for m in made_by(digest) if _fits(m, name, digest, record.inputs, entry)]
        require(makers, f"no record makes {name} by the steps of this entry")
        if found.setdefault(makers[0].step, makers[0]) is makers[0]:
            wanted += [pair for pair in makers[0].inputs.items() if pair not in wanted]
    return [found[step] for step in STEP_ORDER if step in found]


def ancestry(record: Record, made_by: MadeBy) -> list[Record]:
    """The record and every VQE record that it may rest on: equal bytes can have several makers."""
    found = {record.index: record}
    waiting = [record]
    while waiting:
        for digest in waiting.pop().inputs.values():
            for maker in made_by(digest):
                if maker.step in _FORMS and maker.index not in found:
                    found[maker.index] = maker
                    waiting.append(maker)
    return [found[index] for index in sorted(found)]


def _fits(maker: Record, name: str, digest: str, proof: Mapping[str, str], entry: Entry) -> bool:
    return (
        maker.step in _FORMS
        and maker.outputs.get(name) == digest
        and all(proof.get(file, used) == used for file, used in maker.inputs.items())
        and (maker.step != s.OPTIMISE_STEP or maker.parameters.get("ansatz") == entry.ansatz)
    )


def _required_parameters(step: str, fields: Mapping[str, Any]) -> set[str]:
    if step == s.MOLECULE_STEP:
        return fields.keys() - {"schema"}
    return {s.MAP_STEP: {"mapping", "tapered"}, s.OPTIMISE_STEP: {"ansatz", "optimizer"}}.get(
        step, set()
    )
