"""`doctor`: measures whether this machine computes repeatably, and says what is in use."""

import os
import shutil
import subprocess
import sys
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from ledger.api.chemistry.run.guard import git_state
from ledger.api.workspace import Workspace
from ledger.checks import Check, Status, attempt, exit_code
from ledger.disk import documents
from ledger.errors import LedgerError, UnavailableError
from ledger.formats.chemistry import catalogue, codec
from ledger.formats.chemistry.documents import Integrals
from ledger.records import Step
from ledger.results import Result, Row, Section
from ledger.runtime import environment
from ledger.runtime.executor import ONE_THREAD
from ledger.versions import Versions
from producers import sandbox
from producers.chemistry import machine, probes
from verifier.chemistry import policy

_STEP = "ledger/doctor"
_EXTRAS = {
    "interop": ("pennylane", "pennylane-lightning", "openfermion"),
    "programs": ("qiskit",),
    "cluster": ("distributed", "obstore"),
}
_TOOLS = ("git", "bwrap")


@dataclass(frozen=True, kw_only=True)
class DoctorReport(Result):
    checks: Sequence[Check]
    environment: Mapping[str, Any]
    parts: Mapping[str, str | None]
    """Each optional part maps to its version, to "installed", or to None if it is missing."""
    ledger: str | None = None
    key: str | None = None
    receipt_sha256: str | None = None

    @property
    def exit_code(self) -> int:
        return exit_code(self.checks)

    def receipt(self) -> dict[str, Any]:
        """Return the part of the report that is worth signing, which is all but the paths."""
        return {
            "repeatable": self.exit_code == 0,
            "checks": self.rows(),
            "environment": dict(self.environment),
            "parts": dict(self.parts),
        }

    def data(self) -> dict[str, Any]:
        paths = {"ledger": self.ledger, "key": self.key}
        return self.receipt() | paths | {"receipt_sha256": self.receipt_sha256}

    def rows(self) -> Sequence[Row]:
        return [check.facts() | {"status": check.status.value} for check in self.checks]

    def versions(self) -> Versions:
        return Versions("doctor")

    def sections(self) -> Sequence[Section]:
        passed = sum(check.status is Status.OK for check in self.checks)
        score = [f"{passed} of {len(self.checks)} checks passed."]
        if self.receipt_sha256:
            score.append(f"Recorded the receipt {self.receipt_sha256}.")
        in_use = {"ledger": self.ledger or "none here", "key": self.key or "none yet"}
        in_use |= {name: version or "not installed" for name, version in self.parts.items()}
        return [
            Section("Machine", [f"{name}: {value}" for name, value in self.environment.items()]),
            Section("In use", [f"{name}: {value}" for name, value in in_use.items()]),
            Section("Repeatability", rows=self.rows()),
            Section(lines=score),
        ]


def doctor(
    *, record: bool = False, ledger: str | Path | None = None, key: str | Path | None = None
) -> DoctorReport:
    """Test whether this machine computes repeatably. With `record`, sign the result as it is."""
    workspace, started = Workspace(ledger, key), environment.now()
    checks = [
        attempt("engine", "same bits as every machine", _engine_agrees),
        attempt("pyscf", "catalogue's energies", _energies_agree),
        attempt("pyscf", "same bits in a new process", _process_agrees),
    ]
    parts = {
        f"{name} ({extra})": version
        for extra, names in _EXTRAS.items()
        for name, version in machine.installed(names).items()
    }
    report = DoctorReport(
        checks=checks,
        environment=machine.describe() | git_state(Path()),
        parts=parts | {tool: shutil.which(tool) and "installed" for tool in _TOOLS} | _sandbox(),
    )
    if record:
        receipt = documents.dump({"schema": "doctor-receipt/1", **report.receipt()})
        outputs = {"receipt.json": receipt}
        workspace.append([Step(_STEP, outputs, environment=report.environment, started=started)])
        report = replace(report, receipt_sha256=documents.sha256(receipt))
    return replace(
        report,
        ledger=str(workspace.folder) if workspace.exists else None,
        key=str(workspace.key_path) if workspace.key_path.exists() else None,
    )


def _sandbox() -> dict[str, str]:
    """An installed bubblewrap may still be forbidden its namespaces, so it is tried."""
    try:
        return {"sandbox": sandbox.choose()}
    except UnavailableError as error:
        return {"sandbox": f"none ({error})"}


def _engine_agrees() -> str:
    found = probes.engine_digest()
    if found != probes.ENGINE_DIGEST:
        raise LedgerError(
            f"three searches gave the digest {found[:16]}, not {probes.ENGINE_DIGEST[:16]}: "
            "a strict replay will fail here"
        )
    return f"three searches gave the known digest {found[:16]}"


def _energies_agree() -> str:
    listing = catalogue.find(probes.PROBE_MOLECULE)
    found = codec.load(Integrals, probes.pyscf_integrals())
    error = max(abs(found.hf_ha - listing.hf_ha), abs(found.reference_ha - listing.casci_ha))
    detail = f"{probes.PROBE_MOLECULE}'s Hartree-Fock and CASCI energies are off by {error:.0e} Ha"
    if error > policy.CATALOGUE_HA:
        raise LedgerError(detail)
    return detail


def _process_agrees() -> str:
    command = [sys.executable, "-P", "-m", probes.__name__]
    threads = os.environ | dict.fromkeys(ONE_THREAD, "4")
    there = subprocess.run(command, env=threads, capture_output=True, text=True, check=False)
    if there.returncode:
        raise LedgerError(f"a new process could not run PySCF: it exited with {there.returncode}")
    if there.stdout.strip() != documents.sha256(probes.pyscf_integrals()):
        raise LedgerError("a process that was offered four threads gave other integrals")
    return "a process that was offered four threads gave the same integrals"
