"""Circuits that Braket, Cirq and pytket export, against those libraries' own simulators."""

import inspect

import numpy as np
import pytest

from ledger.errors import LedgerError
from producers.chemistry.interop import from_qasm, qasm_worker
from verifier.chemistry.circuit.qubits import simulate

BRAKET_GATES = (
    "h i x y z s si t ti v vi rx ry rz phaseshift u cnot swap iswap pswap xy cphaseshift "
    "cphaseshift00 cphaseshift01 cphaseshift10 cv cy cz ecr xx yy zz ccnot cswap gpi prx gpi2 ms"
)


def read(program):
    return qasm_worker.parse(*from_qasm.prepare(program.encode(), "the file"))


def assert_prepares(program, expected, tolerance=1e-12):
    """The libraries put qubit 0 first, where we put it last."""
    reading = read(program)
    state = simulate("0" * reading.qubits, reading.gates).reshape([2] * reading.qubits).T
    assert abs(np.vdot(state.ravel(), expected)) == pytest.approx(1, abs=tolerance)


@pytest.mark.parametrize("modifiers", [{}, {"control": 3}], ids=["plain", "controlled"])
@pytest.mark.slow
def test_every_gate_of_braket(modifiers):
    braket = pytest.importorskip("braket.circuits")
    from braket.devices import LocalSimulator

    rng, circuit = np.random.default_rng(0), braket.Circuit()
    for qubit in range(4):
        circuit.ry(qubit, rng.normal()).rz(qubit, rng.normal())
    for name in BRAKET_GATES.split():
        kind = next(k for n, k in vars(braket.Gate).items() if n.lower() == name)
        angles = rng.normal(size=len(inspect.signature(kind).parameters))
        targets = rng.permutation(3)[: kind.fixed_qubit_count()].tolist()
        circuit.add(braket.Instruction(kind(*angles.tolist()), targets, **modifiers))
    measured = circuit.to_ir("OPENQASM").source
    expected = LocalSimulator().run(circuit.state_vector(), shots=0).result().values[0]
    with_pragma = circuit.to_ir("OPENQASM").source
    assert ("measure" in measured, "#pragma" in with_pragma) == (True, True)
    for program in (measured, with_pragma, measured.partition("\n")[2]):
        assert_prepares(program, expected)


def test_brakets_verbatim_box_is_read_and_its_noise_is_not_dropped():
    braket = pytest.importorskip("braket.circuits")
    inner = braket.Circuit().gpi2(0, 0.3).ms(0, 1, 0.1, 0.2)
    boxed = braket.Circuit().add_verbatim_box(inner).to_ir("OPENQASM").source
    assert_prepares(boxed, inner.to_unitary()[:, 0])
    for circuit, pragma in [
        (braket.Circuit().h(0).bit_flip(0, 0.1), "noise"),
        (braket.Circuit().h(0).unitary([0], np.eye(2)), "unitary"),
    ]:
        with pytest.raises(LedgerError, match=f"line 5: Braket's pragma {pragma}"):
            read(circuit.to_ir("OPENQASM").source)


@pytest.mark.parametrize("version", ["2.0", "3.0"])
@pytest.mark.slow
def test_cirqs_gates(version):
    cirq = pytest.importorskip("cirq")
    rng, qubits, circuit = np.random.default_rng(1), cirq.LineQubit.range(3), cirq.Circuit()
    powers = (cirq.X, cirq.Y, cirq.Z, cirq.H, cirq.CZ, cirq.CNOT, cirq.SWAP, cirq.ISWAP, cirq.ZZ)
    for gate in [
        *(gate**power for gate in powers for power in (1, 0.5, -0.5, 0.25, 0.37)),
        *(cirq.I, cirq.CCX, cirq.CCZ, cirq.CSWAP, cirq.givens(0.3), cirq.FSimGate(0.2, 0.4)),
        cirq.PhasedXZGate(x_exponent=0.1, z_exponent=0.2, axis_phase_exponent=0.3),
        cirq.PhasedXPowGate(phase_exponent=0.2, exponent=0.5),
        cirq.Y.controlled(),
        cirq.H.controlled(),
    ]:
        circuit.append(gate.on(*rng.permutation(qubits)[: gate.num_qubits()]))
    expected = cirq.final_state_vector(circuit, dtype=np.complex128)
    circuit.append(cirq.measure(*qubits, key="all of them"))
    assert_prepares(circuit.to_qasm(version=version), expected)


@pytest.mark.parametrize("header", ["qelib1", "hqslib1"])
def test_pytkets_gates(header):
    pytket = pytest.importorskip("pytket")
    from pytket.qasm import circuit_to_qasm_str

    rng, circuit = np.random.default_rng(2), pytket.Circuit(3)
    for names, angles, width in [
        ("H X Y Z S Sdg T Tdg V Vdg SX SXdg", 0, 1),
        ("Rx Ry Rz U1", 1, 1),
        ("U2 PhasedX" if header == "hqslib1" else "U2", 2, 1),
        ("U3 TK1", 3, 1),
        ("CX CY CZ CH CV CVdg CSX CSXdg CS CSdg SWAP ECR ZZMax ISWAPMax", 0, 2),
        ("CRx CRy CRz CU1 XXPhase YYPhase ZZPhase ISWAP ESWAP", 1, 2),
        ("FSim PhasedISWAP", 2, 2),
        ("CU3 TK2", 3, 2),
        ("CCX CSWAP BRIDGE", 0, 3),
    ]:
        for name in names.split():
            kind, qubits = getattr(pytket.OpType, name), rng.permutation(3)[:width].tolist()
            circuit.add_gate(kind, rng.uniform(0.05, 0.45, angles).tolist(), qubits)
    expected = circuit.get_statevector()
    assert_prepares(circuit_to_qasm_str(circuit.measure_all(), header=header), expected)


def test_a_files_own_definition_prevails_and_its_lines_keep_their_numbers():
    assert_prepares("qubit[1] q; gate v a { U(pi, 0, pi) a; } v q[0];", [0, 1])
    assert_prepares("qubit[1] x; U(pi, 0, pi) x[0];", [0, 1])
    with pytest.raises(LedgerError, match="line 4: gate 'foo' is not defined"):
        read("OPENQASM 3.0;\nqubit[2] q;\ncnot q[0], q[1];\nfoo q[0];")


@pytest.mark.parametrize(
    "middle",
    [
        "cnot q[0], q[1]; vi q[1]; u3(0.1, -pi/2, 1e-3) q[0]; barrier q;",
        "h q[0]; ctrl @ gphase(0.3) q[0]; inv @ s q[1];",
    ],
)
def test_a_long_program_in_version_3_is_read_as_a_short_one_is(middle, monkeypatch):
    program = f"qubit[2] q; bit[2] c; ry(0.4) q[0]; {middle} c[0] = measure q[0];"
    expected = read(program)
    monkeypatch.setattr(qasm_worker, "_MANY_STATEMENTS", 0)
    assert read(program) == expected
    with pytest.raises(LedgerError, match="quotient of integers"):
        read(program + "rx((1) / -2) q[1];")
