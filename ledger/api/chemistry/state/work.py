"""Gathers the steps behind some bounds, has the verifier pass them, and only then signs them."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from ledger.api.chemistry.state.report import BoundReport
from ledger.api.workspace import Workspace
from ledger.checks import Status
from ledger.disk import documents
from ledger.disk.documents import sha256
from ledger.errors import LedgerError, UnavailableError
from ledger.formats.chemistry.state import steps
from ledger.formats.chemistry.state.tables import bound_row
from ledger.formats.chemistry.state.vectors import MAX_BYTES
from ledger.formats.chemistry.steps import INTEGRALS_FILE
from ledger.output import progress
from ledger.records import Step
from ledger.runtime import environment
from ledger.runtime.executor import Executor
from producers.chemistry import machine
from producers.chemistry.state.sqd import DISTRIBUTION
from producers.chemistry.state.steps import VERSION, perform
from verifier.chemistry.findings import PASSING, worst
from verifier.chemistry.state.checks import Referee

Digests = Mapping[str, str]


class Work:
    """Steps that are not recorded yet, with their files. Those already recorded are reused."""

    def __init__(self, workspace: Workspace, jobs: int | None = 1) -> None:
        self.workspace = workspace
        self.referee = Referee(self.read, Executor(jobs).jobs)
        self.warnings: list[str] = []
        self._objects: dict[str, bytes] = {}
        self._steps: list[Step] = []

    def read(self, digest: str) -> bytes:
        """Return a file of a step that was kept here, or of one that the ledger has."""
        if digest in self._objects:
            return self._objects[digest]
        return documents.read_bytes(self.workspace.log.objects.path(digest), MAX_BYTES)

    def keep(self, step: Step) -> dict[str, str]:
        """Hold a step to be recorded, and return the digests of its outputs."""
        digests = {}
        for name, data in step.outputs.items():
            assert isinstance(data, bytes)
            digests[name] = sha256(data)
            self._objects[digests[name]] = data
        self._steps.append(step)
        self.warnings += step.notes.get("warnings", ())
        return digests

    def obtain(self, step: str, parameters: Mapping[str, Any], inputs: Digests) -> Digests:
        """Return the digests of a step's outputs, after running it unless it is recorded."""
        if record := self.workspace.find(step, VERSION, parameters, inputs):
            self.warnings += record.notes.get("warnings", ())
            return record.outputs
        started = environment.now()
        files = {name: self.read(digest) for name, digest in inputs.items()}
        made = perform(step, parameters, files, self.referee.threads)
        notes = {"warnings": list(made.warnings)} if made.warnings else {}
        ran = Step(step, made.outputs, inputs, parameters, VERSION, notes=notes, started=started)
        return self.keep(ran)

    def bound(self, problem: Digests, state: Digests, **stated: object) -> str:
        """Price a state, and return the digest of its bound. `stated` gives the bound's labels."""
        stated["reference_ha"] = self.referee.exact_ha(problem[INTEGRALS_FILE])
        parameters = {name: value for name, value in stated.items() if value is not None}
        return self.obtain(steps.BOUND_STEP, parameters, {**problem, **state})[steps.BOUND_FILE]

    def record(self, bounds: Sequence[str]) -> BoundReport:
        """Verify the new bounds and record every step, or else raise and record nothing."""
        here, signed = machine.describe(also=[DISTRIBUTION]), []
        for step in self._steps:
            if isinstance(data := step.outputs.get(steps.BOUND_FILE), bytes):
                said = self._require_passed(sha256(data))
                self.warnings += said
                step = replace(step, notes={"warnings": said} if said else {})
            signed.append(replace(step, environment=here))
        self.workspace.append(signed)
        warnings = list(dict.fromkeys(self.warnings))
        for warning in warnings:
            progress.note(f"Warning: {warning}")
        return BoundReport(
            entries=[bound_row(digest, self.read) for digest in bounds],
            reused=sum(digest not in self._objects for digest in bounds),
            warnings=warnings,
        )

    def _require_passed(self, digest: str) -> list[str]:
        checks = self.referee.judge(digest)
        if (gravest := worst(checks)).status not in PASSING:
            error = LedgerError if gravest.status is Status.FAILED else UnavailableError
            raise error(f"{gravest.detail}, so nothing was recorded")
        return [check.detail for check in checks if check.status is Status.WARNING]
