"""The circuits here are the test's own, so they are described without a sandbox."""

import json
import math
import subprocess
import sys

import numpy as np
import pytest

from ledger.formats.programs.meaning import IDLE
from verifier.programs import circuits
from verifier.programs.equivalence import amplitudes, deciding, gates, simulating

qiskit = pytest.importorskip("qiskit", reason="run pip install '.[programs]'")
from qiskit.circuit.library import get_standard_gate_name_mapping  # noqa: E402
from qiskit.circuit.random import random_circuit  # noqa: E402
from qiskit.quantum_info import Operator  # noqa: E402

from producers.programs.inside import contract  # noqa: E402


def meaning(code, **names):
    lines = contract.lines(contract.answer_names() | names, code, None, True)
    ending = circuits.read("\n".join(map(json.dumps, lines)).encode())
    assert not ending.error, ending
    return ending.circuits[0].meaning


def decide(first, second, qubits=2):
    start = f"from qiskit.circuit.library import *\nqc = QuantumCircuit({qubits}, 2)\n"
    return deciding.decide(meaning(start + first), meaning(start + second))


def test_every_standard_gate_has_qiskits_matrix():
    for name, gate in get_standard_gate_name_mapping().items():
        if name not in (*IDLE, "measure", "reset"):
            values = (0.3, 1.1, -0.7, 2.2)[: len(gate.params)]
            expected = Operator(gate.base_class(*values)).data
            assert np.allclose(gates.matrix(name, gate.num_qubits, values), expected), name


BELL, READ = "qc.h(0); qc.cx(0, 1)\n", "qc.measure([0, 1], [0, 1])\n"
FED = "qc.h(0); qc.measure(0, 0)\nwith qc.if_test((0, {})): qc.x(1)\nqc.measure(1, 1)"
WRAPPED = "sub = QuantumCircuit(1, name='h'); sub.x(0); qc.append(sub.to_gate(), [0])"
OPAQUE = "from qiskit.circuit import Gate; qc.append(Gate('x', 1, []), [0])"
YES, NO, READOUT, UNDECIDED = (True, False), (False, False), (False, True), (None, False)


@pytest.mark.parametrize(
    ("first", "second", "expected"),
    [
        (BELL + "qc.barrier()\n" + READ, BELL + "qc.measure([1, 0], [1, 0])", YES),
        ("qc.rz(0.3, 0)", "qc.p(0.3, 0)", YES),
        ("qc.rz(0.3, 0)", "qc.rz(0.3 + 2 * pi, 0)", YES),
        ("qc.rz(0.3, 0)", "qc.rz(0.300001, 0)", NO),
        ("qc.crz(0.3, 0, 1)", "qc.cp(0.3, 0, 1)", NO),
        ("qc.z(0)\n" + READ, READ, NO),
        ("qc.swap(0, 1)", "qc.cx(0, 1); qc.cx(1, 0); qc.cx(0, 1)", YES),
        ("qc.x(0); qc.cx(0, 1)", "qc.cx(0, 1); qc.x(0)", NO),
        (BELL + READ, BELL, READOUT),
        (BELL + READ, BELL + "qc.measure([0, 1], [1, 0])", READOUT),
        ("qc = QuantumCircuit(3)", "", NO),
        (WRAPPED, "qc.x(0)", YES),
        (WRAPPED, "qc.h(0)", NO),
        (OPAQUE, "qc.x(0)", UNDECIDED),
        (OPAQUE, OPAQUE, UNDECIDED),
        ("qc.unitary(CXGate().to_matrix(), [1, 0])", "qc.cx(1, 0)", YES),
        ("qc.cx(0, 1, ctrl_state=0)", "qc.x(0); qc.cx(0, 1); qc.x(0)", YES),
        ("qc.append(SGate().power(2, annotated=True), [0])", "qc.z(0)", YES),
        ("with qc.for_loop(range(2)): qc.t(0)", "qc.s(0)", YES),
        ("qc.rx(theta / 2, 0); qc.rx(theta / 2, 0)", "qc.rx(theta, 0)", YES),
        ("qc.rx(abs(theta), 0)", "qc.rx(theta, 0)", NO),
        ("qc.rx(2 * lam, 0)", "qc.rx(2 * Parameter('$a b$'), 0)", YES),
        ("qc.rx(theta, 0); qc.ry(phi, 0)", "qc.rx(phi, 0); qc.ry(theta, 0)", NO),
        ("qc.rx(theta, 0); qc.ry(theta, 0)", "qc.rx(theta, 0); qc.ry(phi, 0)", NO),
        ("qc.rx(theta, 0)", "qc.rx(0.5, 0)", NO),
        (FED.format(1), BELL + READ, YES),
        (FED.format(0), BELL + READ, NO),
        ("qc.x(0); qc.reset(0)\n" + BELL + READ, BELL + READ, YES),
        ("qc.reset(0)\n" + BELL + READ, BELL, READOUT),
        ("qc.reset(0); qc.h(0)", "qc.reset(0); qc.x(0); qc.h(0)", NO),
        ("qc.h(0); qc.measure(0, 0); qc.h(0); qc.measure(0, 0)", "qc.measure(0, 0)", NO),
        ("qc.initialize([2**-0.5, 0, 0, 2**-0.5])", BELL, YES),
    ],
)
def test_rules(first, second, expected):
    for pair in ((first, second), (second, first)):
        verdict = decide(*pair)
        assert (verdict.equivalent, verdict.only_measurements_differ) == expected, verdict


@pytest.mark.parametrize(
    ("qubits", "method"), [(5, "unitary"), (12, "sampled states"), (40, "qcec")]
)
def test_each_width_has_its_method(qubits, method):
    if method == "qcec":
        pytest.importorskip("mqt.qcec", reason="run pip install '.[programs]'")
    chain = f"qc.rz(0.2, 0)\nfor n in range({qubits - 1}): "
    other = chain + "qc.h(n + 1); qc.cp(pi, n, n + 1); qc.h(n + 1)\n"
    for ending, expected in (("", True), ("qc.rz(1e-3, 3)", False), ("qc.swap(0, 1)", False)):
        verdict = decide(chain + "qc.cx(n, n + 1)", other + ending, qubits)
        assert (verdict.equivalent, verdict.method) == (expected, method)


@pytest.mark.parametrize("exact_qubits", [simulating.EXACT_QUBITS, 0])
def test_random_circuits_against_qiskit(monkeypatch, exact_qubits):
    monkeypatch.setattr(simulating, "EXACT_QUBITS", exact_qubits)
    monkeypatch.setattr(simulating, "_FUSED_QUBITS", 5 if exact_qubits else 2)
    deciding.decide.cache_clear()
    answers = []
    for seed in range(12):
        circuit = random_circuit(5, 4, seed=seed)
        other = circuit.decompose()
        if seed % 2:
            other.data.pop(seed % len(other.data))
            other.rx(math.pi * (seed % 3), 0)
        verdict = deciding.decide(meaning("", qc=circuit), meaning("", qc=other))
        answers.append(verdict.equivalent)
        assert verdict.equivalent == Operator(circuit).equiv(Operator(other))
    deciding.decide.cache_clear()
    assert set(answers) == {True, False}


def test_one_amplitude_refutes_wide_circuits_only_if_they_differ(monkeypatch):
    monkeypatch.setattr(simulating, "_fused", None)  # No large state may be simulated.
    chain = "for n in range(19): qc.ry(n + 1, n); {}"
    plain = chain.format("qc.cx(n, n + 1)")
    assert decide(plain, chain.format("qc.cx(n + 1, n)"), 20) == deciding.Verdict(
        False, "sampled states"
    )
    for seed in range(10):
        one = random_circuit(6, 5, max_operands=4, seed=seed)
        other = qiskit.transpile(one, basis_gates=["u", "cx"], optimization_level=0)
        steps = [meaning("", qc=circuit).steps for circuit in (one, other)]
        assert not amplitudes.differ(*steps, range(6))
        assert amplitudes.differ(steps[0], steps[0][:-1], range(6))


def test_qcec_leaves_no_complaint_when_the_command_line_ends():
    pytest.importorskip("mqt.qcec", reason="run pip install '.[programs]'")
    code = (
        "import gc; from verifier.programs.equivalence.wide import Step, same_unitary\n"
        "assert not same_unitary([Step('x', (0,))], [Step('z', (0,))], [0]); gc.freeze()"
    )
    ended = subprocess.run([sys.executable, "-c", code], capture_output=True, check=True)
    assert ended.stderr == b""
