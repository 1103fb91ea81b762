"""The sixth verdict on PQID-Bench's cells, beside Qiskit's own answer on the same tapes."""

import gzip
import json
from collections import Counter

import pytest

from verifier.programs import audited
from verifier.programs.equivalence import deciding

qiskit = pytest.importorskip("qiskit", reason="run pip install '.[programs]'")


def by_qiskit(tape, width):
    """Give the unitary and the readout of a tape, or None unless it is plain gates and measures."""
    known = qiskit.circuit.library.get_standard_gate_name_mapping()
    circuit, readout = qiskit.QuantumCircuit(width), {}
    for step in (step for step in tape if step["name"] != "barrier"):
        values = [token["value"] for token in step["params"]]
        if step["name"] == "measure":
            readout[step["clbits"][0]] = step["qubits"][0]
        elif (
            step["name"] not in known.keys() - {"reset"}
            or {*step["qubits"]} & {*readout.values()}
            or any(isinstance(value, str) for value in values)
        ):
            return None
        else:
            circuit.append(known[step["name"]].base_class(*values), step["qubits"])
    return qiskit.quantum_info.Operator(circuit), readout


@pytest.mark.slow
def test_qiskit_agrees_on_every_small_circuit(reference_data):
    with gzip.open(reference_data / "pqid/derived/cell_audit.regenerated.jsonl.gz") as file:
        lines = [line for line in map(json.loads, file) if line["report_executable"]]
    pairs = Counter(json.dumps([n["candidate_tape"], n["reference_tape"]]) for n in lines)
    agreed = Counter()
    for text, cells in pairs.items():
        tapes = json.loads(text)
        width = 1 + max(qubit for tape in tapes for step in tape for qubit in step["qubits"])
        if width <= 8 and all(found := [by_qiskit(tape, width) for tape in tapes]):
            (first, read), (second, expected) = found
            verdict = deciding.decide(*(audited._meaning(width, tape) for tape in tapes))
            same = first.equiv(second, rtol=0)
            assert verdict.equivalent == (same and read == expected), tapes
            assert verdict.only_measurements_differ == (same and read != expected), tapes
            agreed[verdict.equivalent] += cells
    assert min(agreed[True], agreed[False]) > 400
