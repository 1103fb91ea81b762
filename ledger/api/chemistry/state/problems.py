"""Poses the problem of a bound: a molecule or an FCIDUMP, or an exported problem file.

A small problem gets the very steps of a VQE entry, so that the two share their records.
"""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

from ledger.api.chemistry.export.problem import PROBLEM_FILE, Problem, load_problem
from ledger.api.chemistry.run.chain import Maker, Recorded, problem_files
from ledger.api.chemistry.run.molecules import Subject
from ledger.api.chemistry.state.large_problem import LargeProblem, load_large_problem
from ledger.api.chemistry.state.work import Digests, Work
from ledger.disk import documents, files
from ledger.disk.documents import sha256
from ledger.errors import UsageError
from ledger.formats.chemistry import steps
from ledger.formats.chemistry.documents import Molecule
from ledger.formats.chemistry.state.documents import MAX_SOLVED_ORBITALS
from ledger.formats.chemistry.state.steps import PACK_STEP
from ledger.records import Step
from ledger.release.location import PathLike
from producers.chemistry.memory import estimate
from producers.chemistry.state.reading.columns import Sector
from producers.chemistry.state.steps import VERSION
from producers.chemistry.steps import VERSIONS
from verifier.chemistry.judge import require_all_passed

_SMALL_BYTES = 2**30
"""The reference of a VQE entry is worth finding for a bound if it takes less memory than this."""


@dataclass(frozen=True)
class Posing:
    """A molecule, and its integrals' files by name if a problem file has fixed its orbitals."""

    subject: Subject
    given: Mapping[str, bytes] | None = None

    @property
    def sector(self) -> Sector:
        molecule = self.subject.molecule
        alpha = (molecule.active_electrons + molecule.spin) // 2
        return Sector(molecule.active_orbitals, (alpha, molecule.active_electrons - alpha))


def open_problem(problem: Problem | LargeProblem | PathLike) -> Posing:
    """Take what `export_hamiltonian` gave, or read its problem file. Nothing is verified yet."""
    if not isinstance(problem, Problem | LargeProblem):
        path = files.existing(problem)
        path = path / PROBLEM_FILE if path.is_dir() else path
        data = documents.read_bytes(path)
        problem = load_large_problem(data, path) or load_problem(data, str(path))
    if isinstance(problem, LargeProblem):
        return Posing(Subject(problem.molecule, problem.fcidump), problem.packed)
    integrals = {steps.INTEGRALS_FILE: problem.objects()[steps.INTEGRALS_FILE]}
    return Posing(Subject(problem.molecule, problem.fcidump), integrals)


def pose(posing: Posing, work: Work) -> dict[str, str]:
    """Return the digests of the molecule and its integrals, which the verifier has passed."""
    molecule = posing.subject.molecule
    if molecule.root:
        raise UsageError("a state's energy bounds only the lowest state, so --root cannot be used")
    # The bits of a state stand for the file's own orbitals, so those must not be rotated.
    subject = replace(posing.subject, keep_orbitals=not posing.given)
    recorded, maker = Recorded(work.workspace), Maker(subject)

    def obtain(step: str, parameters: Mapping[str, Any], inputs: Digests) -> Digests:
        if step == steps.MAP_STEP:
            return {}
        if step == steps.INTEGRALS_STEP and posing.given:
            return _take_as_given(posing.given, parameters, inputs, work)
        # Once a step had to be run, none that follows it can be in the ledger.
        if not maker.steps and (found := recorded(step, parameters, inputs)):
            return found
        if step == steps.INTEGRALS_STEP and not _is_small(molecule):
            return work.obtain(PACK_STEP, {}, inputs)
        maker.objects |= {digest: work.read(digest) for digest in inputs.values()}
        maker(step, parameters, inputs)
        return work.keep(maker.steps[-1])

    digests = problem_files(subject, "jordan_wigner", False, obtain)
    digests.pop(steps.FCIDUMP_FILE, None)
    require_all_passed(
        work.referee.check_problem(digests[steps.INTEGRALS_FILE]).about("the problem")
    )
    return digests


def integrals_of(problem: Digests) -> dict[str, str]:
    """Return the files of a posed problem that a search reads."""
    return {name: digest for name, digest in problem.items() if name != steps.MOLECULE_FILE}


def _is_small(molecule: Molecule) -> bool:
    if molecule.active_orbitals > MAX_SOLVED_ORBITALS:
        return False
    beta = (molecule.active_electrons - molecule.spin) // 2
    needed = estimate(molecule.active_orbitals, beta + molecule.spin, beta)
    # Only the steps of a VQE entry can optimise orbitals.
    return needed < _SMALL_BYTES or molecule.orbitals == "casscf"


def _take_as_given(
    outputs: Mapping[str, bytes], parameters: Mapping[str, Any], inputs: Digests, work: Work
) -> Digests:
    """Keep a problem file's integrals. Their record says that they were not computed here."""
    digests = {name: sha256(data) for name, data in outputs.items()}
    marked = {"from_problem_file": digests[steps.INTEGRALS_FILE]}
    if any(m.outputs == digests for m in work.workspace.made_by(digests[steps.INTEGRALS_FILE])):
        return digests
    if len(outputs) > 1:
        return work.keep(Step(PACK_STEP, outputs, inputs, marked, VERSION))
    step = steps.INTEGRALS_STEP
    return work.keep(Step(step, outputs, inputs, {**parameters, **marked}, VERSIONS[step]))
