"""`export measurements` gives the circuits that a device runs to measure an entry's energy."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from ledger.api.chemistry.export.exporting import export_circuit
from ledger.disk import documents, files
from ledger.errors import LedgerError, UsageError, import_extra
from ledger.formats.chemistry.documents import Circuit, Entry
from ledger.formats.chemistry.measured.documents import Plan
from ledger.output.text import count
from ledger.release.location import PathLike
from ledger.results import Result, Row, Section
from ledger.versions import Versions
from producers.chemistry.interop.to_libraries import pennylane_tape
from producers.chemistry.measured import circuits, planning
from producers.chemistry.measured.circuits import Dialect
from producers.chemistry.measured.planning import Run
from producers.chemistry.measured.reading import PLAN_FILE
from verifier.chemistry.measured.ideal import require_affordable

DEFAULT_SHOTS = 100_000
_MAX_WRITTEN_GATES = 20_000_000


@dataclass(frozen=True)
class Planned:
    """An entry's circuit, and the groups of terms that measure its energy."""

    id: str
    entry: Entry
    circuit: Circuit
    plan: Plan


def plan_entry(
    entry: str, *, release_dir: PathLike | None = None, ledger: PathLike | None = None
) -> Planned:
    """Group the terms of an entry that is named by a prefix of its id or digest."""
    found = export_circuit(entry, release_dir=release_dir, ledger=ledger)
    plan = planning.make_plan(found.problem.terms, found.entry_sha256)
    require_affordable(plan)
    return Planned(found.id, found.entry, found.circuit, plan)


@dataclass(frozen=True)
class Measurements(Result):
    """The circuits to run, and their shots. `submit` takes their counts in this order."""

    planned: Planned = field(repr=False)
    runs: Sequence[Run] = field(repr=False)
    shots: Sequence[int] = field(repr=False)
    files: Sequence[str] = ()
    """These are the paths that `save` wrote, with the list of the circuits first."""

    @property
    def names(self) -> list[str]:
        return [run.name for run in self.runs]

    def to_qasm(self, dialect: Dialect = "qasm2") -> list[str]:
        """Return each circuit as OpenQASM 2, OpenQASM 3, or the OpenQASM that Braket reads."""
        if dialect not in circuits.DIALECTS:
            known = ", ".join(circuits.DIALECTS)
            raise UsageError(f"the dialect is one of {known}, not {dialect!r}")
        gates = circuits.device_gates(self.planned.circuit)
        if (total := len(gates) * sum(run.scale for run in self.runs)) > _MAX_WRITTEN_GATES:
            raise LedgerError(
                f"these circuits have {total:,} gates in all, and the limit is "
                f"{_MAX_WRITTEN_GATES:,}: try an entry of --ansatz compact"
            )
        return [circuits.write_run(gates, run, dialect) for run in self.runs]

    def to_qiskit(self) -> list[Any]:
        """Return each circuit as a Qiskit circuit that bears its name."""
        qasm2 = import_extra("qiskit.qasm2", "interop")
        named = zip(self.to_qasm(), self.names, strict=True)
        return [qasm2.loads(text).copy(name) for text, name in named]

    def to_pennylane(self) -> list[Any]:
        """Return each circuit as a PennyLane tape that has its shots, and gives counts."""
        qml, circuit = import_extra("pennylane", "interop"), self.planned.circuit
        gates, width, tapes = circuits.device_gates(circuit), len(circuit.start), []
        for run, shots in zip(self.runs, self.shots, strict=True):
            own = (gate for gate in circuits.gates_of_run(gates, run) if gate != circuits.BARRIER)
            whole = replace(circuit, start="0" * width, gates=tuple(own))
            operations = pennylane_tape(whole, self.planned.plan.groups[0].terms[:1]).operations
            with qml.QueuingManager.stop_recording():
                measured = [qml.counts(wires=range(width))]
            tapes.append(qml.tape.QuantumScript(operations, measured, shots=shots))
        return tapes

    def save(self, out_dir: PathLike | None = None, dialect: Dialect = "qasm2") -> "Measurements":
        """Write each circuit, and the list of them all, to a new folder."""
        folder = Path(out_dir or f"measurements_{self.planned.plan.entry_sha256[:12]}")
        listed = {"schema": "measured-circuits/1", **self._description()}
        contents = {PLAN_FILE: documents.dump(listed)}
        for name, text in zip(self.names, self.to_qasm(dialect), strict=True):
            contents[f"{name}.qasm"] = text.encode()
        with files.new_folder(folder) as partial:
            for name, data in contents.items():
                (partial / name).write_bytes(data)
        return replace(self, files=[os.fspath(folder / name) for name in contents])

    def data(self) -> dict[str, Any]:
        return self._description() | {"files": list(self.files)}

    def rows(self) -> Sequence[Row]:
        return [
            {"name": run.name, "file": f"{run.name}.qasm", "shots": shots}
            | {"basis": run.basis, "scale": run.scale}
            for run, shots in zip(self.runs, self.shots, strict=True)
        ]

    def versions(self) -> Versions:
        return Versions("measured")

    def sections(self) -> Sequence[Section]:
        plan = self.planned.plan
        terms = count(sum(len(group.terms) for group in plan.groups), "term")
        lines = [
            f"Hamiltonian: {terms} in {count(len(plan.groups), 'group')}",
            f"To run:      {count(len(self.runs), 'circuit')} on {count(plan.qubits, 'qubit')}, "
            f"with {count(sum(self.shots), 'shot')} in all",
        ]
        advice = [
            *(f"Wrote the circuits, and their names and shots in {p}." for p in self.files[:1]),
            f'Save the counts as {{"{self.names[0]}": {{"{"0" * plan.qubits}": 12, ...}}, ...}}.',
            f"Then: ledger submit counts.json --entry {plan.entry_sha256[:12]}",
        ]
        return [Section(self.planned.id, lines), Section(lines=advice)]

    def _description(self) -> dict[str, Any]:
        plan, listed = self.planned.plan, []
        for run, row in zip(self.runs, self.rows(), strict=True):
            terms = () if run.group is None else plan.groups[run.group].terms
            listed.append({**row, "terms": list(map(list, terms))})
        return {
            "id": self.planned.id,
            "entry_sha256": plan.entry_sha256,
            "qubits": plan.qubits,
            "qubit_order": "qubit 0 is the first character of each basis and of each term",
            "constant_ha": plan.constant_ha,
            "shots": sum(self.shots),
            "circuits": listed,
        }


def export_measurements(
    entry: str,
    *,
    shots: int = DEFAULT_SHOTS,
    zne: str | Sequence[int] | None = None,
    readout: bool = False,
    release_dir: PathLike | None = None,
    ledger: PathLike | None = None,
) -> Measurements:
    """Return an entry's circuit once for each group of commuting terms, with a share of `shots`.

        export_measurements("LiH", shots=50_000, zne=(1, 3, 5), readout=True).save("lih")

    `zne` repeats them all, folded to each of these noise scales. `readout` adds two circuits that
    calibrate the readout. Nothing is recorded.
    """
    scales = planning.read_scales(zne)
    planned = plan_entry(entry, release_dir=release_dir, ledger=ledger)
    runs = planning.list_runs(planned.plan, scales, readout=readout)
    return Measurements(planned, runs, planning.share_shots(planned.plan, runs, shots))
