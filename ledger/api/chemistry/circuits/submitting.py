"""Certifies a circuit that was optimised elsewhere. No optimiser runs."""

import os
import re
import sys
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

from ledger.api.chemistry.circuits.interpreting import CHOICES, Pricer, interpret
from ledger.api.chemistry.circuits.posing import pose
from ledger.api.chemistry.export.problem import entry_parameters, require_proven
from ledger.api.chemistry.rows import entry_row
from ledger.api.chemistry.run.report import RunReport
from ledger.api.workspace import Workspace
from ledger.disk import documents, files
from ledger.disk.documents import sha256
from ledger.errors import LedgerError, UnavailableError, UsageError, failing_closed
from ledger.formats.chemistry import steps
from ledger.formats.chemistry.conventions import QubitOrder
from ledger.formats.chemistry.documents import MAX_QUBITS
from ledger.output import progress
from ledger.records import Step
from ledger.release.location import PathLike
from ledger.runtime import environment
from producers.chemistry import machine
from producers.chemistry.interop import from_qasm
from producers.chemistry.interop.from_pennylane import read_pennylane
from producers.chemistry.interop.from_qiskit import read_qiskit
from producers.chemistry.interop.reading import Reading
from producers.chemistry.steps import VERSIONS
from verifier.chemistry import policy

_PROOF = (steps.MOLECULE_FILE, steps.INTEGRALS_FILE, steps.HAMILTONIAN_FILE, steps.CIRCUIT_FILE)
_NAME = re.compile(r"[A-Za-z0-9][A-Za-z0-9 ()+,./=_-]{0,63}")
_PENNYLANE_HINT = (
    "If PennyLane wrote this file: to_openqasm renumbers the wires and appends the measurement's "
    "rotations, unless it is given wires=qml.wires.Wires(range(n)) and rotations=False."
)


def submit_circuit(
    circuit: Any,
    *,
    problem: Any = None,
    orbitals: Any = None,
    conventions: str | None = None,
    qubit_order: QubitOrder | None = None,
    name: str | None = None,
    ledger: PathLike | None = None,
    key: PathLike | None = None,
    **settings: Any,
) -> RunReport:
    """Submit a circuit, as `submit` describes. `settings` are those of `run` for a problem."""
    if qubit_order not in (None, "given", "reversed"):
        raise UsageError(f"qubit_order is 'given' or 'reversed', not {qubit_order!r}")
    if conventions not in (None, *CHOICES):
        raise UsageError(f"conventions is one of {', '.join(CHOICES)}, not {conventions!r}")
    if name is not None and not _NAME.fullmatch(name := " ".join(name.split())):
        raise UsageError(
            f"{name!r} cannot name an ansatz: give up to 64 ASCII letters, digits, spaces and "
            "()+,./=_- that begin with a letter or a digit"
        )
    started, workspace = environment.now(), Workspace(ledger, key)
    workspace.require_writable()
    reading, source = _read(circuit)
    _require_affordable(reading)
    if qubit_order == "reversed":
        reading = _reversed(reading)
    posed = pose(problem, orbitals, settings, workspace, qubits=reading.qubits)
    with _verifying(posed.what):
        pricer = Pricer(posed, reading, name)
    chosen = interpret(pricer, conventions, either_order=qubit_order is None)
    with _verifying(posed.what):
        warnings = require_proven(chosen.objects)

    digest = sha256(chosen.objects[steps.ENTRY_FILE])
    reused = bool(workspace.made_by(digest))
    made = posed.steps_to_record(chosen.objects)
    made += _circuit_steps(chosen.objects, reading, source, qubit_order or "given", warnings)
    here, now = machine.describe(), environment.now()
    workspace.append([replace(s, environment=here, started=started, finished=now) for s in made])
    said = [*reading.notes, *posed.warnings, *chosen.notes, *warnings]
    if not chosen.is_good and source and b"qelib1.inc" in source:
        said.append(_PENNYLANE_HINT)
    for line in said:
        progress.note(line)
    return RunReport(entries=[entry_row(digest, workspace.read)], reused=int(reused), warnings=said)


@contextmanager
def _verifying(what: str) -> Iterator[None]:
    """Blame the problem for any error, since a stranger's problem file may hold anything."""
    try:
        with failing_closed():
            yield
    except UsageError:
        raise
    except LedgerError as error:
        kind = UnavailableError if isinstance(error, UnavailableError) else LedgerError
        raise kind(f"{what} is not a verified problem: {error}") from error


def _read(circuit: Any) -> tuple[Reading, bytes | None]:
    """Return the circuit's gates, and its file's bytes if it came from a file."""
    if isinstance(circuit, str) and "\n" in circuit:
        raise UsageError("give the path of an OpenQASM file, not its text")
    if isinstance(circuit, str | os.PathLike):
        source = documents.read_bytes(files.existing(circuit), from_qasm.MAX_BYTES)
        return from_qasm.read_qasm(source, str(Path(circuit))), source
    # Whoever holds such an object has already imported its library.
    qiskit, pennylane = sys.modules.get("qiskit"), sys.modules.get("pennylane")
    with failing_closed():
        if qiskit and isinstance(circuit, qiskit.QuantumCircuit):
            return read_qiskit(circuit), None
        if pennylane and isinstance(circuit, pennylane.tape.QuantumScript):
            return read_pennylane(circuit), None
    raise UsageError(
        f"a {type(circuit).__name__} cannot be submitted: give an OpenQASM file, a Qiskit circuit, "
        "or a PennyLane tape, such as qml.workflow.construct_tape(qnode)(parameters)"
    )


def _require_affordable(reading: Reading) -> None:
    if reading.qubits > MAX_QUBITS:
        raise LedgerError(f"the circuit has {reading.qubits:,} qubits; the limit is {MAX_QUBITS}")
    limit = policy.MAX_AMPLITUDE_UPDATES >> reading.qubits
    if len(reading.gates) > limit:
        raise LedgerError(
            f"the circuit has {len(reading.gates):,} gates; on {reading.qubits} qubits the limit "
            f"is {limit:,}"
        )


def _reversed(reading: Reading) -> Reading:
    last = reading.qubits - 1
    gates = [gate._replace(qubits=tuple(last - q for q in gate.qubits)) for gate in reading.gates]
    return replace(reading, gates=gates)


def _circuit_steps(
    objects: Mapping[str, bytes],
    reading: Reading,
    source: bytes | None,
    order: QubitOrder,
    warnings: list[str],
) -> list[Step]:
    digests = {name: sha256(objects[name]) for name in _PROOF}
    outputs = {steps.CIRCUIT_FILE: objects[steps.CIRCUIT_FILE]}
    if source is not None:
        outputs[steps.SOURCE_FILE] = source
    mapped = {steps.HAMILTONIAN_FILE: digests[steps.HAMILTONIAN_FILE]}
    entry = {steps.ENTRY_FILE: objects[steps.ENTRY_FILE]}
    parameters = entry_parameters(reading.qubits, reading.gates)
    notes = {"warnings": warnings} if warnings else {}
    return [
        Step(steps.SUBMIT_STEP, outputs, mapped, {"qubit_order": order}),
        Step(steps.ENTRY_STEP, entry, digests, parameters, VERSIONS[steps.ENTRY_STEP], notes=notes),
    ]
