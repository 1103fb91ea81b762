"""The problem that a circuit is submitted on: an exported one, or the user's own."""

import os
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from ledger.api.chemistry.export.problem import PROBLEM_FILE, Problem, load_problem
from ledger.api.chemistry.own_problem import own_subject, stated_mapping
from ledger.api.chemistry.run.chain import Digests, Maker, Recorded, problem_files
from ledger.api.chemistry.run.molecules import Subject
from ledger.api.workspace import Workspace
from ledger.disk import documents, files
from ledger.disk.documents import sha256
from ledger.errors import LedgerError, UsageError
from ledger.formats.chemistry import codec, steps
from ledger.formats.chemistry.conventions import Conventions
from ledger.formats.chemistry.documents import Integrals, MappingName
from ledger.records import Step
from producers.chemistry.memory import require_room
from producers.chemistry.steps import VERSIONS
from verifier.chemistry.problem import shapes


@dataclass
class Posed:
    """A problem, which can be mapped to qubits in any way. It keeps the steps that this takes."""

    what: str
    workspace: Workspace
    maker: Maker
    mapping: MappingName
    tapered: bool | None
    """This is None if the circuit's width is to decide."""
    conventions: Conventions = field(default_factory=Conventions)
    exported: Problem | None = None

    @property
    def warnings(self) -> list[str]:
        return [each for step in self.maker.steps for each in step.notes.get("warnings", ())]

    def checked_integrals(self) -> Integrals:
        """Return the integrals. An exported problem must have the Hamiltonian that they map to."""
        molecule, exported = self.maker.subject.molecule, self.exported
        stated = exported.objects() if exported else {}
        if exported:
            shapes.require_problem_shape(molecule, exported.integrals)
        require_room(molecule.active_electrons, molecule.active_orbitals, molecule.spin)
        if exported is None:
            digests = problem_files(self.maker.subject, self.mapping, True, self._obtain_unmapped)
            return codec.load(Integrals, self.maker.objects[digests[steps.INTEGRALS_FILE]])
        found = self.objects(self.mapping, exported.hamiltonian.tapered)
        if found[steps.HAMILTONIAN_FILE] != stated[steps.HAMILTONIAN_FILE]:
            raise LedgerError("its Hamiltonian is not the one that its integrals map to")
        exported.layout()  # This refuses conventions that do not fit.
        return exported.integrals

    def objects(self, mapping: MappingName, tapered: bool) -> dict[str, bytes]:
        """Return the files of the problem under one mapping, by name."""
        digests = problem_files(self.maker.subject, mapping, tapered, self._obtain)
        return {name: self.maker.objects[digest] for name, digest in digests.items()}

    def steps_to_record(self, objects: Mapping[str, bytes]) -> list[Step]:
        """Return the steps that led to these files, less integrals that the ledger has."""
        makers = self.workspace.made_by(sha256(objects[steps.INTEGRALS_FILE]))
        known = any(maker.step == steps.INTEGRALS_STEP for maker in makers)
        return [
            step
            for step in self.maker.steps
            if all(objects.get(name) == data for name, data in step.outputs.items())
            and not (known and step.name == steps.INTEGRALS_STEP)
        ]

    def _obtain_unmapped(
        self, step: str, parameters: Mapping[str, Any], inputs: Digests
    ) -> Digests:
        return {} if step == steps.MAP_STEP else self._obtain(step, parameters, inputs)

    def _obtain(self, step: str, parameters: Mapping[str, Any], inputs: Digests) -> Digests:
        """Run a step, except that an exported problem's integrals are taken as given."""
        if self.exported is None or step != steps.INTEGRALS_STEP:
            return self.maker(step, parameters, inputs)
        integrals = codec.dump(self.exported.integrals)
        digest = sha256(integrals)
        if digest not in self.maker.objects:
            # The record says that PySCF did not run here, and `run` does not reuse it.
            marked = {**parameters, "from_problem_file": digest}
            outputs = {steps.INTEGRALS_FILE: integrals}
            self.maker.steps.append(Step(step, outputs, inputs, marked, VERSIONS[step]))
            self.maker.objects[digest] = integrals
        return {steps.INTEGRALS_FILE: digest}


def pose(
    problem: Any, orbitals: Any, settings: Mapping[str, Any], workspace: Workspace, *, qubits: int
) -> Posed:
    """Return the problem that `submit` was given, for a circuit on this many qubits."""
    if not isinstance(problem, Problem | str | os.PathLike):
        if problem is not None and orbitals is not None:
            raise UsageError("a PySCF object has its own orbitals: give it, or orbitals, not both")
        if problem is None and orbitals is None and not settings:
            raise UsageError(
                "give the circuit's problem: --problem, --fcidump, or a molecule and its --orbitals"
            )
        subject = own_subject(settings, orbitals if problem is None else problem, qubits=qubits)
        # The circuit was made on an FCIDUMP's own orbitals, even if they are a lattice's sites.
        subject = replace(subject, keep_orbitals=subject.fcidump is not None)
        mapping, recorded = stated_mapping(settings), Recorded(workspace)
        problem_files(subject, mapping, False, recorded)
        maker = recorded.maker(subject)
        return Posed("the problem", workspace, maker, mapping, None)

    if settings or orbitals is not None:
        raise UsageError(
            f"--problem fixes the whole problem: leave out {min(settings or ['orbitals'])}"
        )
    what = "the problem"
    if not isinstance(problem, Problem):
        path = files.existing(problem)
        path = path / PROBLEM_FILE if path.is_dir() else path
        problem, what = load_problem(documents.read_bytes(path), str(path)), str(path)
    # An FCIDUMP's integrals have coefficients only if its orbitals were rotated.
    kept = not problem.integrals.coefficients
    maker = Maker(Subject(problem.molecule, problem.fcidump, keep_orbitals=kept))
    mapped = problem.hamiltonian
    conventions = problem.conventions or Conventions()
    return Posed(what, workspace, maker, mapped.mapping, mapped.tapered, conventions, problem)
