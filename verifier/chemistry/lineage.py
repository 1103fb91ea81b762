"""Holds the signed records against the documents, so that `why` tells the story that was checked.

The rules are the table of steps in docs/vqe-format.md.
"""

from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

from ledger.disk import documents
from ledger.errors import LedgerError
from ledger.formats.chemistry import steps
from ledger.formats.chemistry.documents import Entry
from ledger.kinds import Read
from ledger.records import Record
from verifier.chemistry.policy import require

MadeBy = Callable[[str], Sequence[Record]]


class _Form(NamedTuple):
    inputs: set[str]
    outputs: set[str]


_PROOF = {steps.MOLECULE_FILE, steps.INTEGRALS_FILE, steps.HAMILTONIAN_FILE, steps.CIRCUIT_FILE}
_MAPPED = {steps.INTEGRALS_FILE, steps.HAMILTONIAN_FILE}
_FORMS = {
    steps.MOLECULE_STEP: [
        _Form(set(), {steps.MOLECULE_FILE}),
        _Form(set(), {steps.MOLECULE_FILE, steps.FCIDUMP_FILE}),
    ],
    steps.INTEGRALS_STEP: [
        _Form({steps.MOLECULE_FILE}, {steps.INTEGRALS_FILE}),
        _Form({steps.MOLECULE_FILE, steps.FCIDUMP_FILE}, {steps.INTEGRALS_FILE}),
    ],
    steps.CLASSICAL_STEP: [_Form({steps.MOLECULE_FILE}, {steps.CLASSICAL_FILE})],
    steps.MAP_STEP: [_Form({steps.INTEGRALS_FILE}, {steps.HAMILTONIAN_FILE})],
    steps.OPTIMISE_STEP: [
        _Form({steps.INTEGRALS_FILE}, {steps.TRACE_FILE, steps.AMPLITUDES_FILE}),
        _Form(_MAPPED, {steps.TRACE_FILE, steps.AMPLITUDES_FILE}),
        _Form(_MAPPED, {steps.TRACE_FILE, steps.CIRCUIT_FILE}),
    ],
    steps.CIRCUIT_STEP: [
        _Form({steps.AMPLITUDES_FILE, steps.HAMILTONIAN_FILE}, {steps.CIRCUIT_FILE}),
        _Form({steps.AMPLITUDES_FILE, *_MAPPED}, {steps.CIRCUIT_FILE}),
    ],
    steps.SUBMIT_STEP: [
        _Form({steps.HAMILTONIAN_FILE}, {steps.CIRCUIT_FILE}),
        _Form({steps.HAMILTONIAN_FILE}, {steps.CIRCUIT_FILE, steps.SOURCE_FILE}),
    ],
    steps.ENTRY_STEP: [
        _Form(_PROOF, {steps.ENTRY_FILE}),
        _Form({*_PROOF, steps.CLASSICAL_FILE}, {steps.ENTRY_FILE}),
    ],
}
"""The files that each step may take and make. A step comes after all that it can depend on."""

_NAMED_BY = {
    "molecule_sha256": steps.MOLECULE_FILE,
    "fcidump_sha256": steps.FCIDUMP_FILE,
    "integrals_sha256": steps.INTEGRALS_FILE,
    "classical_sha256": steps.CLASSICAL_FILE,
    "hamiltonian_sha256": steps.HAMILTONIAN_FILE,
    "circuit_sha256": steps.CIRCUIT_FILE,
}
_DOCUMENTS = {*_PROOF, steps.CLASSICAL_FILE, steps.TRACE_FILE, steps.ENTRY_FILE}


def check_record(record: Record, read: Read) -> str:
    """Prove that the record has its step's files, and that its documents do not contradict it."""
    require(
        _Form(set(record.inputs), set(record.outputs)) in _FORMS.get(record.step, ()),
        f"{record.label} cannot make {sorted(record.outputs)} from {sorted(record.inputs)}",
    )
    fields: dict[str, object] = {}
    for name in sorted(_DOCUMENTS & record.outputs.keys()):
        try:
            data = read(record.outputs[name])
        except LedgerError:
            if name == steps.TRACE_FILE:  # It is no part of a proof, and its damage is reported.
                continue
            raise
        document = documents.parse(data, name)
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
    if steps.CIRCUIT_FILE in record.outputs:
        require(
            (fields.get("ansatz") == "submitted") == (record.step == steps.SUBMIT_STEP),
            f"{record.label} cannot make a circuit of the ansatz {fields.get('ansatz')}",
        )
    return "the record agrees with its documents"


def chain(record: Record, entry: Entry, made_by: MadeBy) -> list[Record]:
    """Return one record for each step that led to an entry, each after those that it needs."""
    found = {record.step: record}
    wanted = list(record.inputs.items())
    for name, digest in wanted:
        makers = [m for m in made_by(digest) if _fits(m, name, digest, record.inputs, entry)]
        require(makers, f"no record makes {name} by the steps of this entry")
        if found.setdefault(makers[0].step, makers[0]) is makers[0]:
            wanted += [pair for pair in makers[0].inputs.items() if pair not in wanted]
    return [found[step] for step in _FORMS if step in found]


def ancestry(record: Record, made_by: MadeBy) -> list[Record]:
    """Return the record and all that it may rest on. Equal bytes can have several makers."""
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
        and (maker.step != steps.OPTIMISE_STEP or maker.parameters.get("ansatz") == entry.ansatz)
    )


def _required_parameters(step: str, fields: Mapping[str, object]) -> set[str]:
    if step == steps.MOLECULE_STEP:
        return fields.keys() - {"schema"}
    if step == steps.MAP_STEP:
        return {"mapping", "tapered"}
    return {"ansatz", "optimizer"} if step == steps.OPTIMISE_STEP else set()
