"""Holds the signed records against the documents, so that `why` tells the story that was checked.

The rules are the table of steps in docs/bounds.md.
"""

from collections.abc import Callable, Mapping, Sequence

from ledger.formats.chemistry import codec
from ledger.formats.chemistry.documents import Molecule
from ledger.formats.chemistry.state import steps
from ledger.formats.chemistry.state.documents import Bound, Method, PackedIntegrals, Subspace, load
from ledger.formats.chemistry.state.integrals import packed_header
from ledger.formats.chemistry.state.vectors import load_state
from ledger.formats.chemistry.steps import FCIDUMP_FILE, INTEGRALS_FILE, MOLECULE_FILE
from ledger.kinds import Read
from ledger.records import Record
from verifier.chemistry.policy import require
from verifier.chemistry.state.claims import check_subspace

MadeBy = Callable[[str], Sequence[Record]]

_FORMS: Mapping[str, tuple[set[str], set[str]]] = {
    steps.PACK_STEP: ({MOLECULE_FILE}, {INTEGRALS_FILE, steps.TWO_BODY_FILE}),
    steps.SAMPLES_STEP: (set(), {steps.COUNTS_FILE}),
    steps.UNIFORM_STEP: (set(), {steps.COUNTS_FILE}),
    steps.SQD_STEP: ({INTEGRALS_FILE, steps.COUNTS_FILE}, {steps.SUBSPACE_FILE}),
    steps.DIAGONALISE_STEP: ({INTEGRALS_FILE, steps.SUBSPACE_FILE}, {steps.STATE_FILE}),
    steps.SCI_STEP: ({INTEGRALS_FILE}, {steps.STATE_FILE}),
    steps.SUBMIT_STEP: (set(), {steps.STATE_FILE}),
    steps.BOUND_STEP: ({MOLECULE_FILE, INTEGRALS_FILE, steps.STATE_FILE}, {steps.BOUND_FILE}),
}
"""The files that each step takes and makes, besides those that only some problems have."""
_OPTIONAL = {FCIDUMP_FILE, steps.TWO_BODY_FILE, steps.ROTATION_FILE}

_FROM_COUNTS = (
    (steps.STATE_FILE, steps.DIAGONALISE_STEP),
    (steps.SUBSPACE_FILE, steps.SQD_STEP),
)
_ROUTES: Mapping[Method, Sequence[tuple[str, str]]] = {
    "submitted": [(steps.STATE_FILE, steps.SUBMIT_STEP)],
    "sci": [(steps.STATE_FILE, steps.SCI_STEP)],
    "sqd": [*_FROM_COUNTS, (steps.COUNTS_FILE, steps.SAMPLES_STEP)],
    "uniform": [*_FROM_COUNTS, (steps.COUNTS_FILE, steps.UNIFORM_STEP)],
}
"""For each method, the files behind a bound and the step that makes each, from last to first."""


def check_record(record: Record, read: Read) -> str:
    """Prove that the record has its step's files, and that its documents do not contradict it."""
    inputs, outputs = _FORMS[record.step]
    require(
        inputs <= record.inputs.keys() <= inputs | _OPTIONAL
        and outputs <= record.outputs.keys() <= outputs | {steps.ROTATION_FILE},
        f"{record.label} cannot make {sorted(record.outputs)} from {sorted(record.inputs)}",
    )
    files = {**record.inputs, **record.outputs}
    for name, digest in _named_files(record, files, read).items():
        fault = f"{record.label} has another {name} than the one that its documents name"
        require(files.get(name) == digest, fault)
    if record.step == steps.DIAGONALISE_STEP:
        state = load_state(read(files[steps.STATE_FILE]))
        check_subspace(state, load(Subspace, read(files[steps.SUBSPACE_FILE])))
    return "the record agrees with its documents"


def _named_files(record: Record, files: Mapping[str, str], read: Read) -> dict[str, str | None]:
    named: dict[str, str | None] = {}
    if INTEGRALS_FILE in files:
        header = packed_header(read(files[INTEGRALS_FILE]))
        named[steps.TWO_BODY_FILE] = header.two_body_sha256 if header else None
    if record.step == steps.PACK_STEP:
        named[MOLECULE_FILE] = load(PackedIntegrals, read(files[INTEGRALS_FILE])).molecule_sha256
        named[FCIDUMP_FILE] = codec.load(Molecule, read(files[MOLECULE_FILE])).fcidump_sha256
    if record.step == steps.BOUND_STEP:
        bound = load(Bound, read(files[steps.BOUND_FILE]))
        named |= {
            MOLECULE_FILE: bound.molecule_sha256,
            INTEGRALS_FILE: bound.integrals_sha256,
            steps.STATE_FILE: bound.state_sha256,
            steps.ROTATION_FILE: bound.rotation_sha256,
        }
        for key in sorted(record.parameters.keys() & vars(bound).keys()):
            fault = f"{record.label} has another {key} among its parameters than its document has"
            require(record.parameters[key] == vars(bound)[key], fault)
    return named


def chain(record: Record, method: Method, made_by: MadeBy) -> list[Record]:
    """Return the records that found a bound's state by its stated method, on its own integrals."""
    integrals, routes = record.inputs[INTEGRALS_FILE], [[record]]
    for name, step in _ROUTES[method]:
        routes = [
            [*route, maker]
            for route in routes
            for maker in made_by(route[-1].inputs.get(name, ""))
            if maker.step == step and maker.inputs.get(INTEGRALS_FILE, integrals) == integrals
        ]
        require(routes, f"no {step} made the {name} of this bound, whose method is {method}")
    return routes[0]
