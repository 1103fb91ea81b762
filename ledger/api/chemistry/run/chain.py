"""The chain of steps behind an entry: finding those already recorded, and making the rest."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any

from ledger import records
from ledger.api.chemistry.run.molecules import Subject
from ledger.api.chemistry.run.settings import Plan
from ledger.disk.documents import sha256
from ledger.errors import LedgerError
from ledger.formats.chemistry import catalogue, codec
from ledger.formats.chemistry import steps as names
from ledger.records import Record, Step
from ledger.runtime import environment
from producers.chemistry import machine
from producers.chemistry.steps import VERSIONS, Made, perform

if TYPE_CHECKING:
    from ledger.api.workspace import Workspace

Digests = Mapping[str, str]
Obtain = Callable[[str, Mapping[str, Any], Digests], Digests]
"""A step's name, parameters and inputs to its outputs, or to nothing if they cannot be had."""


def problem_files(subject: Subject, mapping: str, tapered: bool, obtain: Obtain) -> dict[str, str]:
    """The molecule, integrals and qubit Hamiltonian, as far as they can be obtained."""
    files = dict(obtain(names.MOLECULE_STEP, codec.to_json(subject.molecule), {}))
    if files:
        files |= obtain(names.INTEGRALS_STEP, _orbital_settings(subject), dict(files))
    mapped = {"mapping": mapping, "tapered": tapered}
    files |= _following(obtain, files, names.MAP_STEP, mapped, [names.INTEGRALS_FILE])
    return files


def entry_digest(plan: Plan, obtain: Obtain) -> str | None:
    """None if a step could not be obtained; every step that does not need it is still tried."""
    files = problem_files(plan.subject, plan.mapping, plan.tapered, obtain)

    def follow(step: str, parameters: Mapping[str, Any], *inputs: str) -> None:
        files.update(_following(obtain, files, step, parameters, inputs))

    mapped = [names.INTEGRALS_FILE, names.HAMILTONIAN_FILE]
    searched = mapped if plan.search.needs_qubits else [names.INTEGRALS_FILE]
    follow(names.OPTIMISE_STEP, plan.search.parameters(), *searched)
    follow(names.CIRCUIT_STEP, {}, names.AMPLITUDES_FILE, names.HAMILTONIAN_FILE)
    proof = [names.MOLECULE_FILE, *mapped, names.CIRCUIT_FILE]
    if plan.classical:
        follow(names.CLASSICAL_STEP, {}, names.MOLECULE_FILE)
        proof.append(names.CLASSICAL_FILE)
    follow(names.ENTRY_STEP, {}, *proof)
    return files.get(names.ENTRY_FILE)


@dataclass
class Recorded:
    """Obtains steps from a ledger, and remembers those that it found."""

    workspace: "Workspace"
    found: dict[str, Record] = field(default_factory=dict)

    def __call__(self, step: str, parameters: Mapping[str, Any], inputs: Digests) -> Digests:
        recipe = records.recipe(step, VERSIONS[step], parameters, inputs)
        record = self.found.get(recipe) or self.workspace.find(
            step, VERSIONS[step], parameters, inputs
        )
        if record is None:
            return {}
        self.found[recipe] = record
        return record.outputs

    def maker(self, subject: Subject) -> "Maker":
        outputs = {recipe: record.outputs for recipe, record in self.found.items()}
        digests = {digest for files in outputs.values() for digest in files.values()}
        return Maker(subject, outputs, {digest: self.workspace.read(digest) for digest in digests})


@dataclass
class Maker:
    """Obtains one molecule's steps by running those that it does not know. It touches no ledger."""

    subject: Subject
    known: dict[str, Digests] = field(default_factory=dict)
    objects: dict[str, bytes] = field(default_factory=dict)
    steps: list[Step] = field(default_factory=list)
    """Those that it ran, each after its inputs."""

    def __call__(self, step: str, parameters: Mapping[str, Any], inputs: Digests) -> Digests:
        recipe = records.recipe(step, VERSIONS[step], parameters, inputs)
        if recipe not in self.known:
            started = environment.now()
            made = self._perform(step, parameters, inputs)
            notes = {"warnings": list(made.warnings)}
            self.steps.append(
                Step(
                    step,
                    made.outputs,
                    inputs,
                    parameters,
                    VERSIONS[step],
                    notes=notes,
                    started=started,
                )
            )
            self.known[recipe] = {name: sha256(data) for name, data in made.outputs.items()}
            self.objects |= {sha256(data): data for data in made.outputs.values()}
        return self.known[recipe]

    def _perform(self, step: str, parameters: Mapping[str, Any], inputs: Digests) -> Made:
        molecule, fcidump = self.subject.molecule, self.subject.fcidump
        if step == names.MOLECULE_STEP:
            given = {} if fcidump is None else {names.FCIDUMP_FILE: fcidump}
            return Made({names.MOLECULE_FILE: codec.dump(molecule), **given})
        try:
            return perform(step, parameters, {name: self.objects[d] for name, d in inputs.items()})
        except LedgerError as error:
            raise type(error)(f"{molecule.name}: {error}") from error


@dataclass(frozen=True)
class Batch:
    """A worker's task: the plans of one molecule, which share most of their steps."""

    plans: Sequence[Plan]
    maker: Maker
    pinned: Sequence[str]
    """Distributions whose versions the records must state."""


def complete(batch: Batch) -> list[Step] | LedgerError:
    """The steps that had to be run, or why one could not be."""
    try:
        for plan in batch.plans:
            entry_digest(plan, batch.maker)
    except LedgerError as error:
        return error
    on_device = any(plan.search.backend != "portable" for plan in batch.plans)
    here = machine.describe(also=[*batch.pinned, *(["pennylane"] if on_device else [])])
    return [replace(step, environment=here) for step in batch.maker.steps]


def _following(
    obtain: Obtain, files: Digests, step: str, parameters: Mapping[str, Any], inputs: Sequence[str]
) -> Digests:
    if any(name not in files for name in inputs):
        return {}
    return obtain(step, parameters, {name: files[name] for name in inputs})


def _orbital_settings(subject: Subject) -> dict[str, Any]:
    listing = catalogue.listings().get(subject.molecule.name)
    if listing and listing.start_bond and subject.molecule.orbitals == "casscf":
        return {"start_bond": listing.start_bond}
    return {}
