"""`submit` for a state: its energy is found, verified and recorded as an upper bound."""

import re
from decimal import Decimal
from pathlib import Path
from typing import Any

from ledger.api.chemistry.export.problem import Problem
from ledger.api.chemistry.run.molecules import MoleculeSettings, subjects
from ledger.api.chemistry.state.large_problem import LargeProblem
from ledger.api.chemistry.state.problems import Posing, open_problem, pose
from ledger.api.chemistry.state.report import BoundReport
from ledger.api.chemistry.state.work import Work
from ledger.api.workspace import Workspace
from ledger.disk.documents import sha256
from ledger.errors import UsageError
from ledger.formats.chemistry.state import steps
from ledger.formats.chemistry.state.vectors import dump_reals, dump_state
from ledger.records import Step
from ledger.release.location import PathLike
from producers.chemistry.state.reading.columns import Sector
from producers.chemistry.state.reading.states import read_rotation, read_state
from verifier.chemistry.state.claims import check_rotation

_ENERGY = re.compile(r"[+-]?([0-9]{1,9}\.?[0-9]{0,20}|\.[0-9]{1,20})(e[+-]?0?[0-9])?")
_MAX_SOURCE_CHARACTERS = 500


def submit_state(
    state: Any,
    *,
    fcidump: PathLike | None = None,
    problem: Problem | LargeProblem | PathLike | None = None,
    molecule: str | None = None,
    rotation: Any = None,
    claim: str | float | Decimal | None = None,
    published: str | float | None = None,
    published_source: str | None = None,
    jobs: int | None = None,
    ledger: PathLike | None = None,
    key: PathLike | None = None,
) -> BoundReport:
    """Compute a state's energy, have the verifier pass it, and record it as an upper bound.

    `state` is a .npz, CSV or Parquet file with alpha, beta and coefficients, a dictionary of the
    same, one of PySCF's FCI or selected-CI vectors, or an SCIState or its file. The columns of
    `rotation` are the state's orbitals. A `claim` is held to its digits, so give it as text.
    `published` is only recorded. Beside `fcidump`, `molecule` names the problem.
    """
    if (fcidump is None) == (problem is None) or (molecule and fcidump is None):
        raise UsageError(
            "a state needs its orbitals: give either --fcidump, or --problem with the file that "
            "ledger export hamiltonian wrote"
        )
    stated = published_labels(published, published_source)
    stated["claim"] = None if claim is None else _printed_energy(claim, "the claim")
    work = Work(Workspace(ledger, key), jobs)
    work.workspace.require_writable()
    if problem is not None:
        posing = open_problem(problem)
    else:
        settings: MoleculeSettings = {"fcidump": str(fcidump), "molecule": molecule or ""}
        posing = Posing(subjects(settings, Path())[0])
    outputs = _stored_files(state, rotation, posing.sector)
    posed = pose(posing, work)
    named = {"state_sha256": sha256(outputs[steps.STATE_FILE])}
    kept = work.keep(Step(steps.SUBMIT_STEP, outputs, parameters=named))
    return work.record([work.bound(posed, kept, method="submitted", **stated)])


def published_labels(energy: str | float | None, source: str | None) -> dict[str, object]:
    """Return the fields of a bound for a published value, which nothing checks."""
    if source is not None and (energy is None or len(source) > _MAX_SOURCE_CHARACTERS):
        raise UsageError(
            f"--published-source goes with --published, in at most {_MAX_SOURCE_CHARACTERS} letters"
        )
    value = None if energy is None else float(_printed_energy(energy, "the published value"))
    return {"published_ha": value, "published_source": source}


def _printed_energy(given: str | float | Decimal, what: str) -> str:
    """Return an energy as plain decimal text that keeps its last digit, as a paper prints it."""
    text = re.sub(r"\s+", "", str(given)).lower().replace("−", "-").replace("–", "-")
    text = re.sub("(ha|hartrees?|eh)$", "", text)
    if not _ENERGY.fullmatch(text) or abs(float(text)) >= 1e9:
        raise UsageError(f"{what} must be an energy in hartree, such as -109.2277, not {given!r}")
    return f"{Decimal(text):f}"


def _stored_files(source: Any, rotation: Any, sector: Sector) -> dict[str, bytes]:
    state, own_rotation = read_state(source, sector)
    if rotation is not None and own_rotation is not None:
        raise UsageError("the state's file has a rotation already, so --rotation cannot be given")
    files = {steps.STATE_FILE: dump_state(state)}
    if (given := own_rotation if rotation is None else rotation) is not None:
        matrix = read_rotation(given, sector.orbitals)
        check_rotation(matrix)
        files[steps.ROTATION_FILE] = dump_reals(matrix)
    return files
