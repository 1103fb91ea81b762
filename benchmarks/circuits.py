"""Times `ledger submit` on deep circuits for the suite's H10 problem, beside Qiskit Aer.

    python benchmarks/circuits.py [adapt] [random]

Aer only simulates the circuit, once. `submit` reads the file, simulates it by two routes, measures
each state, and verifies the problem.
"""

import json
import sys
import tempfile
import time
from collections.abc import Iterator
from itertools import count, islice
from pathlib import Path

import numpy as np
from qiskit import qasm2
from qiskit_aer import AerSimulator
from timing import LEDGER, once, print_table

import ledger

SUITE = Path(__file__).resolve().parent.parent / "snapshots/vqe-suite-1.1.0"
GATES = 86_798
ENTRY = "select id from entries where id like 'H10_ccpvdz_JW_ADAPT%'"


def random_gates(qubits: int) -> Iterator[str]:
    """Yield layers of RY and RZ between ladders of CNOT. No rotation is a Clifford gate."""
    random = np.random.default_rng(0)
    for _ in count():
        for qubit in range(qubits):
            yield from (f"{name}({random.uniform(-3, 3)}) q[{qubit}];" for name in ("ry", "rz"))
        yield from (f"cx q[{qubit}],q[{qubit + 1}];" for qubit in range(qubits - 1))


def write_case(name: str, folder: Path) -> None:
    """Write the problem to `problem`, and the circuit to `circuit.qasm`."""
    (entry,) = ledger.query(ENTRY, release_dir=SUITE).items

    def export(*words: str) -> str:
        return once([*LEDGER, "export", *words, "--release-dir", SUITE], folder).output

    posed = ["--entry", entry["id"], "--out-dir", "problem", "--format", "json"]
    qubits = json.loads(export("hamiltonian", *posed))["qubits"]
    if name == "adapt":
        export(entry["id"], "--format", "qasm2", "--output", "circuit.qasm")
    else:
        header = ["OPENQASM 2.0;", 'include "qelib1.inc";', f"qreg q[{qubits}];"]
        lines = [*header, *islice(random_gates(qubits), GATES)]
        (folder / "circuit.qasm").write_text("\n".join(lines))


def measure(name: str) -> list[str]:
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch, "work")
        folder.mkdir()
        write_case(name, folder)
        submit = once([*LEDGER, "submit", "circuit.qasm", "--problem", "problem"], folder)
        circuit = qasm2.load(folder / "circuit.qasm")
    gates = circuit.size()
    circuit.save_statevector()
    started = time.process_time()
    assert AerSimulator(max_parallel_threads=1).run(circuit).result().success
    peer = time.process_time() - started
    return [name, f"{gates:,}", str(submit), f"{peer:.1f}", f"{submit.cpu / peer:.1f}×"]


if __name__ == "__main__":
    rows = [measure(name) for name in sys.argv[1:] or ["adapt", "random"]]
    print_table(rows, ["Circuit", "Gates", "ledger submit", "Aer, CPU s", "Ratio"])
