"""Finds the steps behind an entry that are already recorded, and runs the rest."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import groupby
from typing import TYPE_CHECKING, Any

from ledger import records
from ledger.api.chemistry.run.molecules import Subject
from ledger.api.chemistry.run.settings import Plan
from ledger.disk.documents import sha256
from ledger.errors import LedgerError
from ledger.formats.chemistry import catalogue, codec, steps
from ledger.formats.chemistry.documents import Integrals, Molecule
from ledger.formats.chemistry.identity import curve_key
from ledger.kinds import Read
from ledger.records import Record, Step
from ledger.runtime import environment
from producers.chemistry import machine
from producers.chemistry.settings import Search
from producers.chemistry.steps import VERSIONS, Made, perform

if TYPE_CHECKING:
    from ledger.api.workspace import Workspace

Digests = Mapping[str, str]
Obtain = Callable[[str, Mapping[str, Any], Digests], Digests]
"""A function from a step's name, parameters and inputs to its outputs, if they can be had."""


def problem_files(subject: Subject, mapping: str, tapered: bool, obtain: Obtain) -> dict[str, str]:
    """Return the digests of the molecule, integrals and Hamiltonian that can be obtained."""
    files = dict(obtain(steps.MOLECULE_STEP, codec.to_json(subject.molecule), {}))
    if files:
        files |= obtain(steps.INTEGRALS_STEP, _orbital_settings(subject), dict(files))
    mapped = {"mapping": mapping, "tapered": tapered}
    _follow(obtain, files, steps.MAP_STEP, mapped, steps.INTEGRALS_FILE)
    return files


def entry_digest(plan: Plan, obtain: Obtain) -> str | None:
    """Try every step whose inputs can be had, and return the entry's digest if it was reached."""
    files = problem_files(plan.subject, plan.mapping, plan.tapered, obtain)
    return _with_entry(files, plan, obtain).get(steps.ENTRY_FILE)


@dataclass
class Follower:
    """Works as `entry_digest`, but starts each point of a curve from the last one's angles."""

    obtain: Obtain
    read: Read
    _latest: dict[tuple[object, ...], Digests] = field(default_factory=dict)

    def __call__(self, plan: Plan) -> str | None:
        files = problem_files(plan.subject, plan.mapping, plan.tapered, self.obtain)
        curve = curve_key(plan.subject.molecule) if plan.subject.molecule.scan else None
        series = (curve, plan.search, plan.mapping, plan.tapered)
        if series in self._latest and steps.INTEGRALS_FILE in files:
            plan = replace(plan, search=self._continued(plan.search, self._latest[series], files))
        files = _with_entry(files, plan, self.obtain)
        if curve and steps.AMPLITUDES_FILE in files:
            self._latest[series] = files
        return files.get(steps.ENTRY_FILE)

    def _continued(self, search: Search, before: Digests, now: Digests) -> Search:
        from producers.chemistry.amplitudes import load_amplitudes
        from producers.chemistry.electrons.carrying import carried_angles

        def problem(files: Digests) -> tuple[Molecule, Integrals]:
            return (
                codec.load(Molecule, self.read(files[steps.MOLECULE_FILE])),
                codec.load(Integrals, self.read(files[steps.INTEGRALS_FILE])),
            )

        amplitudes = load_amplitudes(self.read(before[steps.AMPLITUDES_FILE]))
        carried = carried_angles(amplitudes, problem(before), problem(now))
        return search if carried is None else search.continued(carried.dump())


def _with_entry(files: dict[str, str], plan: Plan, obtain: Obtain) -> dict[str, str]:
    """Add to a problem's files those of the search, the circuit and the entry that can be had."""
    follow = partial(_follow, obtain, files)
    mapped = [steps.INTEGRALS_FILE, steps.HAMILTONIAN_FILE]
    searched = mapped if plan.search.needs_qubits else [steps.INTEGRALS_FILE]
    follow(steps.OPTIMISE_STEP, plan.search.parameters(), *searched)
    follow(steps.CIRCUIT_STEP, {}, steps.AMPLITUDES_FILE, steps.HAMILTONIAN_FILE)
    proof = [steps.MOLECULE_FILE, *mapped, steps.CIRCUIT_FILE]
    if plan.classical:
        follow(steps.CLASSICAL_STEP, {}, steps.MOLECULE_FILE)
        proof.append(steps.CLASSICAL_FILE)
    follow(steps.ENTRY_STEP, {}, *proof)
    return files


@dataclass
class Recorded:
    """Obtains steps from a ledger, and remembers those that it found."""

    workspace: "Workspace"
    found: dict[str, Record] = field(default_factory=dict)
    any_version: bool = False
    """Whether a step's earlier versions will do. They always do for the catalogue's problems."""

    def __call__(self, step: str, parameters: Mapping[str, Any], inputs: Digests) -> Digests:
        wanted = (step, VERSIONS[step], parameters, inputs)
        recipe = records.recipe(*wanted)
        record = self.found.get(recipe) or self.workspace.find(*wanted)
        if record is None and VERSIONS[step] > 1 and (self.any_version or self._is_listed(inputs)):
            earlier = reversed(range(1, VERSIONS[step]))
            found = (self.workspace.find(step, version, parameters, inputs) for version in earlier)
            record = next(filter(None, found), None)
        if record is None:
            return {}
        self.found[recipe] = record
        return record.outputs

    def _is_listed(self, inputs: Digests) -> bool:
        digest = inputs.get(steps.MOLECULE_FILE)
        return bool(
            digest and catalogue.listing_of(codec.load(Molecule, self.workspace.read(digest)))
        )

    def maker(self, subject: Subject) -> "Maker":
        outputs = {recipe: record.outputs for recipe, record in self.found.items()}
        digests = {digest for files in outputs.values() for digest in files.values()}
        return Maker(subject, outputs, {digest: self.workspace.read(digest) for digest in digests})


@dataclass
class Maker:
    """Obtains its subject's steps by running those that it does not know. It touches no ledger."""

    subject: Subject
    known: dict[str, Digests] = field(default_factory=dict)
    objects: dict[str, bytes] = field(default_factory=dict)
    steps: list[Step] = field(default_factory=list)
    """These are the steps that it ran, each after its inputs."""

    def __call__(self, step: str, parameters: Mapping[str, Any], inputs: Digests) -> Digests:
        recipe = records.recipe(step, VERSIONS[step], parameters, inputs)
        if recipe not in self.known:
            started = environment.now()
            made = self._perform(step, parameters, inputs)
            ran = Step(step, made.outputs, inputs, parameters, VERSIONS[step])
            self.steps.append(replace(ran, started=started))
            self.known[recipe] = {name: sha256(data) for name, data in made.outputs.items()}
            self.objects |= {sha256(data): data for data in made.outputs.values()}
        return self.known[recipe]

    def _perform(self, step: str, parameters: Mapping[str, Any], inputs: Digests) -> Made:
        molecule, fcidump = self.subject.molecule, self.subject.fcidump
        if step == steps.MOLECULE_STEP:
            given = {} if fcidump is None else {steps.FCIDUMP_FILE: fcidump}
            return Made({steps.MOLECULE_FILE: codec.dump(molecule), **given})
        try:
            return perform(step, parameters, {name: self.objects[d] for name, d in inputs.items()})
        except LedgerError as error:
            raise type(error)(f"{molecule.name}: {error}") from error


@dataclass(frozen=True)
class Task:
    """A worker's task: the plans of one molecule or one curve, which build on one another."""

    plans: Sequence[Plan]
    maker: Maker
    pinned: Sequence[str]
    """The records must state the versions of these distributions."""


def complete(task: Task) -> list[tuple[str, list[Step] | LedgerError]]:
    """Run a task. Return each molecule's name with the steps that ran, or why one could not."""
    maker, follow = task.maker, Follower(task.maker, task.maker.objects.__getitem__)
    on_device = any(plan.search.backend != "portable" for plan in task.plans)
    outcomes: list[tuple[str, list[Step] | LedgerError]] = []
    for subject, plans in groupby(task.plans, lambda plan: plan.subject):
        maker.subject, maker.steps = subject, []
        try:
            for plan in plans:
                follow(plan)
        except LedgerError as error:
            outcomes.append((subject.molecule.name, error))
            continue
        here = machine.describe(also=[*task.pinned, *(["pennylane"] if on_device else [])])
        ran = [replace(step, environment=here) for step in maker.steps]
        outcomes.append((subject.molecule.name, ran))
    return outcomes


def _follow(
    obtain: Obtain, files: dict[str, str], step: str, parameters: Mapping[str, Any], *inputs: str
) -> None:
    """Add a step's outputs to `files`, if all of its inputs are there."""
    if all(name in files for name in inputs):
        files |= obtain(step, parameters, {name: files[name] for name in inputs})


def _orbital_settings(subject: Subject) -> dict[str, Any]:
    listing = catalogue.listings().get(subject.molecule.name)
    if listing and listing.start_bond and subject.molecule.orbitals == "casscf":
        return {"start_bond": listing.start_bond}
    if subject.curve:
        return {"curve": list(map(list, subject.curve))}
    return {"keep_orbitals": True} if subject.keep_orbitals and subject.fcidump else {}
