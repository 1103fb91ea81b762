"""`export` gives a problem to optimise elsewhere, or an entry's circuit to take away."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Literal, Unpack

from ledger.api.chemistry.export.problem import Problem, priced, require_proven, stored_problem
from ledger.api.chemistry.own_problem import own_subject, stated_mapping
from ledger.api.chemistry.run.chain import Recorded, problem_files
from ledger.api.chemistry.run.molecules import Subject
from ledger.api.chemistry.run.settings import Settings
from ledger.api.sources import open_source
from ledger.api.workspace import Workspace
from ledger.errors import LedgerError, UsageError
from ledger.formats.chemistry import codec, steps
from ledger.formats.chemistry.conventions import Conventions
from ledger.formats.chemistry.documents import MAX_ACTIVE_ORBITALS, Circuit, Entry
from ledger.formats.chemistry.ids import entry_id, entry_sha256
from ledger.kinds import deferred
from ledger.output import progress
from ledger.release.location import PathLike
from ledger.results import Result, Row
from ledger.versions import Versions
from producers.chemistry.interop import to_libraries
from producers.chemistry.interop.to_qasm import write_qasm
from producers.chemistry.memory import require_room
from verifier.chemistry.circuit.shapes import require_circuit_shape

_export_large_problem = deferred("ledger.api.chemistry.state.export:export_large_problem")


@dataclass(frozen=True)
class ExportedCircuit(Result):
    """An entry's circuit, start state included. It prints as OpenQASM 3."""

    id: str
    entry: Entry = field(repr=False)
    circuit: Circuit = field(repr=False)
    problem: Problem
    """The problem holds the Hamiltonian, and converts it for each library."""
    entry_sha256: str = ""

    def to_qasm3(self) -> str:
        return self._qasm(3)

    def to_qasm2(self) -> str:
        return self._qasm(2)

    def to_pennylane(self) -> Any:
        """Return a PennyLane tape that measures the energy."""
        return to_libraries.pennylane_tape(self.circuit, self.problem.terms)

    def to_openfermion(self) -> Any:
        """Return the Hamiltonian as a `QubitOperator`, since OpenFermion has no circuits."""
        return self.problem.to_openfermion()

    def data(self) -> dict[str, Any]:
        return {**self.rows()[0], "qasm3": self.to_qasm3()}

    def rows(self) -> Sequence[Row]:
        copied = ("energy_ha", "circuit_sha256", "hamiltonian_sha256")
        facts = {name: getattr(self.entry, name) for name in copied}
        return [{"id": self.id, "qubits": self.problem.qubits, **facts}]

    def versions(self) -> Versions:
        return Versions("vqe")

    def to_markdown(self) -> str:
        return f"```qasm\n{self}\n```"

    def __str__(self) -> str:
        return self.to_qasm3()

    def _qasm(self, version: int) -> str:
        energy = f"{self.entry.energy_ha!r} Ha, where q[i] is qubit i of the Hamiltonian"
        return write_qasm(self.circuit, version, comments=[self.id, energy])


def export_circuit(
    entry: str, *, release_dir: PathLike | None = None, ledger: PathLike | None = None
) -> ExportedCircuit:
    """Return the circuit and the problem of an entry, named by a prefix of its id or digest."""
    with open_source(release_dir, ledger) as source:
        found = source.resolve(entry)
        if (digest := entry_sha256(found.record)) is None:
            raise UsageError(
                f"{found.label} comes from {found.record.step}, and only an entry of ledger run or "
                "ledger submit can be exported: ledger get gives its bytes"
            )
        if retraction := source.retraction(found.record):
            raise LedgerError(f"{found.label} is retracted: {retraction.parameters['reason']}")
        stored = codec.load(Entry, source.read(digest))
        circuit = codec.load(Circuit, source.read(stored.circuit_sha256))
        problem = stored_problem(stored.hamiltonian_sha256, source.read)
    problem = replace(problem, conventions=circuit.conventions)
    require_circuit_shape(circuit, problem.qubits)
    return ExportedCircuit(entry_id(stored, digest), stored, circuit, problem, digest)


def export_hamiltonian(
    *,
    entry: str | None = None,
    release_dir: PathLike | None = None,
    ledger: PathLike | None = None,
    orbitals: Any = None,
    conventions: Literal["blocked"] | None = None,
    **settings: Unpack[Settings],
) -> Problem | Any:
    """Return the verified problem of an entry, or the one that `run`'s `settings` describe.

        problem = export_hamiltonian(molecule="LiH", mapping="jw").save("lih")

    `orbitals` are your own: a Molden or .npy file, an array, or a solved PySCF object.
    Otherwise any that the ledger has are reused. With `conventions="blocked"`, the qubits are
    Qiskit Nature's. Past 12 orbitals the result is a `LargeProblem`, which takes only a state.
    Nothing is recorded.
    """
    described = any(value is not None for value in (orbitals, conventions, *settings.values()))
    if described == (entry is not None) or (described and release_dir is not None):
        raise UsageError(
            "give a molecule (--molecule, --xyz, --geometry or --fcidump), or else only --entry"
        )
    if entry is not None:
        problem = export_circuit(entry, release_dir=release_dir, ledger=ledger).problem
    else:
        subject = own_subject(settings, orbitals)
        if subject.molecule.active_orbitals > MAX_ACTIVE_ORBITALS:
            return _export_large_problem(subject, Workspace(ledger))
        problem = _posed(subject, settings, conventions, Workspace(ledger))
    # Better to learn of a fault now than after the user's own search.
    at_start = priced(problem.objects(), problem.start, (), conventions=problem.conventions)
    for warning in require_proven(at_start):
        progress.note(f"Warning: {warning}")
    return problem


def _posed(
    subject: Subject, settings: Settings, choice: str | None, workspace: Workspace
) -> Problem:
    if choice not in (None, "blocked"):
        raise UsageError(f"the only conventions to export in are 'blocked', not {choice!r}")
    mapping, tapered, conventions = (
        stated_mapping(settings),
        settings.get("taper") is not False,
        None,
    )
    if choice:  # Qiskit Nature removes no qubits but the two that count each spin's electrons.
        reduced = tapered and mapping == "parity"
        conventions = Conventions.blocked(two_qubit_reduction=reduced)
        tapered = False
    if not tapered and subject.molecule.active_orbitals == MAX_ACTIVE_ORBITALS:
        raise UsageError(f"{MAX_ACTIVE_ORBITALS} active orbitals are too many to verify untapered")
    molecule = subject.molecule
    require_room(molecule.active_electrons, molecule.active_orbitals, molecule.spin)
    recorded = Recorded(workspace)
    problem_files(subject, mapping, tapered, recorded)
    maker = recorded.maker(subject)
    digests = problem_files(subject, mapping, tapered, maker)
    for warning in (each for step in maker.steps for each in step.notes.get("warnings", ())):
        progress.note(f"Warning: {warning}")
    problem = stored_problem(digests[steps.HAMILTONIAN_FILE], maker.objects.__getitem__)
    return replace(problem, conventions=conventions)
