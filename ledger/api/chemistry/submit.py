"""`submit` certifies a circuit that was optimised elsewhere. No optimiser runs."""

import os
import sys
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any, Literal

from ledger.api.chemistry.export.problem import (
    PROBLEM_FILE,
    Problem,
    load_problem,
    priced,
    require_proven,
)
from ledger.api.chemistry.run.chain import Digests, Maker, problem_files
from ledger.api.chemistry.run.molecules import Subject
from ledger.api.chemistry.run.report import RunReport
from ledger.api.workspace import Workspace
from ledger.disk import documents, files
from ledger.disk.documents import sha256
from ledger.errors import LedgerError, UnavailableError, UsageError, failing_closed
from ledger.formats.chemistry import codec, steps
from ledger.formats.chemistry.documents import Entry
from ledger.formats.chemistry.tables import entry_row
from ledger.output import progress
from ledger.output.text import count
from ledger.records import Step
from ledger.release.location import PathLike
from ledger.runtime import environment
from producers.chemistry import machine
from producers.chemistry.interop import from_qasm
from producers.chemistry.interop.from_pennylane import read_pennylane
from producers.chemistry.interop.from_qiskit import read_qiskit
from producers.chemistry.interop.reading import Reading
from producers.chemistry.memory import require_room
from producers.chemistry.steps import VERSIONS
from verifier.chemistry import policy
from verifier.chemistry.problem import shapes

QubitOrder = Literal["given", "reversed"]

_PROOF = (steps.MOLECULE_FILE, steps.INTEGRALS_FILE, steps.HAMILTONIAN_FILE, steps.CIRCUIT_FILE)
_PENNYLANE_HINT = (
    "If PennyLane wrote this file: to_openqasm renumbers the wires and appends the measurement's "
    "rotations, unless it is given wires=qml.wires.Wires(range(n)) and rotations=False."
)


def submit(
    circuit: Any,
    *,
    problem: Problem | PathLike,
    qubit_order: QubitOrder | None = None,
    ledger: PathLike | None = None,
    key: PathLike | None = None,
) -> RunReport:
    """Compute a circuit's energy, have the verifier pass it, and record a signed entry.

    `circuit` is the path of an OpenQASM 2 or 3 file, a PennyLane tape or a Qiskit circuit, and
    starts from all zeros. `problem` is what `export_hamiltonian` gave, or its problem file.
    A circuit that is good only with its qubits reversed is refused until `qubit_order` decides.
    """
    if qubit_order not in (None, "given", "reversed"):
        raise UsageError(f"qubit_order is 'given' or 'reversed', not {qubit_order!r}")
    started, workspace = environment.now(), Workspace(ledger, key)
    workspace.require_writable()
    problem, what = _opened(problem)
    reading, source = _read(circuit)
    _require_fit(reading, problem)
    if qubit_order == "reversed":
        reading = _reversed(reading)
    try:
        with failing_closed():
            objects = problem.objects()
            made = _problem_steps(problem, objects, workspace)
            objects = priced(objects, "0" * reading.qubits, reading.gates)
            warnings = require_proven(objects)
    except LedgerError as error:
        kind = UnavailableError if isinstance(error, UnavailableError) else LedgerError
        raise kind(f"{what} is not a verified problem: {error}") from error
    poor = not _is_good(codec.load(Entry, objects[steps.ENTRY_FILE]))
    if poor and qubit_order is None:
        _refuse_if_reversed(objects, reading)

    digest = sha256(objects[steps.ENTRY_FILE])
    reused = bool(workspace.made_by(digest))
    made += _circuit_steps(objects, source, qubit_order or "given", warnings)
    here, now = machine.describe(), environment.now()
    workspace.append([replace(s, environment=here, started=started, finished=now) for s in made])
    said = [*reading.notes, *warnings]
    if poor and source and b"qelib1.inc" in source:
        said.append(_PENNYLANE_HINT)
    for line in said:
        progress.note(line)
    return RunReport(entries=[entry_row(digest, workspace.read)], reused=int(reused), warnings=said)


def _opened(problem: Problem | PathLike) -> tuple[Problem, str]:
    if isinstance(problem, Problem):
        return problem, "the problem"
    path = files.existing(problem)
    path = path / PROBLEM_FILE if path.is_dir() else path
    return load_problem(documents.read_bytes(path), str(path)), str(path)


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


def _require_fit(reading: Reading, problem: Problem) -> None:
    if reading.qubits != problem.qubits:
        untapered = reading.qubits == 2 * problem.molecule.active_orbitals
        raise LedgerError(
            f"the circuit has {count(reading.qubits, 'qubit')}, and the problem {problem.qubits}"
            + (": the problem is tapered, and --no-taper exports it whole" if untapered else "")
        )
    limit = policy.MAX_AMPLITUDE_UPDATES >> problem.qubits
    if len(reading.gates) > limit:
        raise LedgerError(
            f"the circuit has {len(reading.gates):,} gates; on {problem.qubits} qubits the limit "
            f"is {limit:,}"
        )


def _reversed(reading: Reading) -> Reading:
    last = reading.qubits - 1
    gates = [gate._replace(qubits=tuple(last - q for q in gate.qubits)) for gate in reading.gates]
    return replace(reading, gates=gates)


def _is_good(entry: Entry) -> bool:
    return entry.tier == "certified" or entry.beats_hartree_fock


def _refuse_if_reversed(objects: Mapping[str, bytes], reading: Reading) -> None:
    turned = priced(objects, "0" * reading.qubits, _reversed(reading).gates)
    given, other = (codec.load(Entry, found[steps.ENTRY_FILE]) for found in (objects, turned))
    if _is_good(other):
        raise LedgerError(
            f"the circuit has a gap of {given.gap_mha:.3f} mHa, but of {other.gap_mha:.3f} mHa "
            "with its qubits reversed, so nothing was recorded: choose with --qubit-order reversed "
            "or --qubit-order given"
        )


def _problem_steps(
    problem: Problem, objects: Mapping[str, bytes], workspace: Workspace
) -> list[Step]:
    """Return the problem's steps that the ledger lacks. Only the integrals are taken as given."""
    molecule, hamiltonian = problem.molecule, problem.hamiltonian
    shapes.require_problem_shape(molecule, problem.integrals)
    require_room(molecule.active_electrons, molecule.active_orbitals, molecule.spin)
    maker, integrals = Maker(Subject(molecule, problem.fcidump)), objects[steps.INTEGRALS_FILE]

    def obtain(step: str, parameters: Mapping[str, Any], inputs: Digests) -> Digests:
        if step != steps.INTEGRALS_STEP:
            return maker(step, parameters, inputs)
        # The record says that PySCF did not run here, and `run` does not reuse it for its own.
        marked = {**parameters, "from_problem_file": sha256(integrals)}
        outputs = {steps.INTEGRALS_FILE: integrals}
        maker.steps.append(Step(step, outputs, inputs, marked, VERSIONS[step]))
        maker.objects[sha256(integrals)] = integrals
        return {steps.INTEGRALS_FILE: sha256(integrals)}

    made = problem_files(maker.subject, hamiltonian.mapping, hamiltonian.tapered, obtain)
    if made[steps.HAMILTONIAN_FILE] != sha256(objects[steps.HAMILTONIAN_FILE]):
        raise LedgerError("its Hamiltonian is not the one that its integrals map to")
    known = any(m.step == steps.INTEGRALS_STEP for m in workspace.made_by(sha256(integrals)))
    return [step for step in maker.steps if not (known and step.name == steps.INTEGRALS_STEP)]


def _circuit_steps(
    objects: Mapping[str, bytes], source: bytes | None, order: QubitOrder, warnings: list[str]
) -> list[Step]:
    digests = {name: sha256(objects[name]) for name in _PROOF}
    outputs = {steps.CIRCUIT_FILE: objects[steps.CIRCUIT_FILE]}
    if source is not None:
        outputs[steps.SOURCE_FILE] = source
    mapped = {steps.HAMILTONIAN_FILE: digests[steps.HAMILTONIAN_FILE]}
    entry = {steps.ENTRY_FILE: objects[steps.ENTRY_FILE]}
    notes = {"warnings": warnings} if warnings else {}
    return [
        Step(steps.SUBMIT_STEP, outputs, mapped, {"qubit_order": order}),
        Step(steps.ENTRY_STEP, entry, digests, version=VERSIONS[steps.ENTRY_STEP], notes=notes),
    ]
