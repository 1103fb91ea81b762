"""`export hamiltonian` for a problem that only a state, and no circuit, can be submitted for."""

from ledger.api.chemistry.run.molecules import Subject
from ledger.api.chemistry.state.large_problem import LargeProblem
from ledger.api.chemistry.state.problems import Posing, integrals_of, pose
from ledger.api.chemistry.state.work import Work
from ledger.api.workspace import Workspace
from ledger.output import progress


def export_large_problem(subject: Subject, workspace: Workspace) -> LargeProblem:
    """Return the verified problem. Orbitals that the ledger has are reused; nothing is recorded."""
    work = Work(workspace)
    digests = integrals_of(pose(Posing(subject), work))
    for warning in work.warnings:
        progress.note(f"Warning: {warning}")
    packed = {name: work.read(digest) for name, digest in digests.items()}
    return LargeProblem(subject.molecule, packed, subject.fcidump)
