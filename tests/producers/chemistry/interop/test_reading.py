"""Each reader against the library's own state vector. The verifier simulates what was read."""

import numpy as np
import pytest
from support.mutations import mutants

from ledger.errors import LedgerError
from ledger.formats.chemistry.documents import Circuit, Gate, Term
from producers.chemistry.interop import from_qasm, qasm_worker
from producers.chemistry.interop.from_pennylane import read_pennylane
from producers.chemistry.interop.from_qiskit import read_qiskit
from producers.chemistry.interop.to_libraries import pennylane_tape
from producers.chemistry.interop.to_qasm import write_qasm
from producers.chemistry.resources import count_resources
from verifier.chemistry.circuit.qubits import simulate

TWO = 'OPENQASM 2.0;\ninclude "qelib1.inc";\nqreg q[2];\ncreg c[2];\n'
THREE = 'OPENQASM 3.0;\ninclude "stdgates.inc";\nqubit[2] q;\nbit[2] c;\n'
BODY = (
    "gate g(t) a, b { ry(t / 2) a; cx a, b; }\nx q[1]; // A comment; with é\ng(0.25) q[1], q[0];\n"
)


def read(program):
    data = program.encode() if isinstance(program, str) else program
    return qasm_worker.parse(*from_qasm.prepare(data, "the file"))


def assert_prepares(reading, expected):
    state = simulate("0" * reading.qubits, reading.gates)
    assert abs(np.vdot(state, np.asarray(expected))) == pytest.approx(1, abs=1e-12)


def pennylane_state(operations, wires):
    import pennylane as qml

    tape = qml.tape.QuantumScript(operations, [qml.state()])
    return qml.execute([tape], qml.device("default.qubit", wires=range(wires)[::-1]))[0]


def test_every_standard_gate_of_qiskit_directly_and_through_both_languages():
    from qiskit import QuantumCircuit, qasm2, qasm3
    from qiskit.circuit import Gate as Unitary
    from qiskit.circuit.library import get_standard_gate_name_mapping
    from qiskit.quantum_info import Statevector

    rng, circuit = np.random.default_rng(0), QuantumCircuit(4)
    for gate in get_standard_gate_name_mapping().values():
        if isinstance(gate, Unitary) and gate.num_qubits:
            circuit.ry(rng.normal(), range(4))
            bound = gate.base_class(*rng.normal(size=len(gate.params)))
            circuit.append(bound, rng.permutation(4)[: gate.num_qubits].tolist())
    for reading in (read_qiskit(circuit), read(qasm2.dumps(circuit)), read(qasm3.dumps(circuit))):
        assert_prepares(reading, Statevector(circuit))


def test_qiskits_composite_operations():
    from qiskit import QuantumCircuit
    from qiskit.circuit import library
    from qiskit.quantum_info import SparsePauliOp, Statevector, random_clifford, random_unitary

    circuit = QuantumCircuit(3)
    circuit.initialize([0.6, 0.8j], 1)
    circuit.unitary(random_unitary(4, seed=1), [2, 0])
    circuit.cx(0, 1, ctrl_state=0)
    circuit.append(library.PauliEvolutionGate(SparsePauliOp("XZY"), 0.3), [1, 2, 0])
    circuit.append(library.RZGate(0.4).control(2, annotated=True), [2, 0, 1])
    circuit.append(random_clifford(2, seed=2), [1, 0])
    disguised = QuantumCircuit(1, name="x")
    disguised.h(0)
    circuit.append(disguised.to_gate(), [2])
    assert_prepares(read_qiskit(circuit), Statevector(circuit))


def test_a_circuit_whose_qubits_a_transpiler_moved_is_refused():
    from qiskit import QuantumCircuit, transpile

    circuit = QuantumCircuit(2)
    circuit.cx(0, 1)
    with pytest.raises(LedgerError, match="moved"):
        read_qiskit(transpile(circuit, coupling_map=[[0, 1], [1, 0]], initial_layout=[1, 0]))
    circuit.swap(0, 1)
    with pytest.raises(LedgerError, match="moved"):  # It leaves the swap to the reader.
        read_qiskit(transpile(circuit, optimization_level=3))


def test_pennylanes_operations_directly_and_through_its_openqasm():
    import pennylane as qml

    operations = [
        qml.RY(0.3, 3),
        qml.BasisState(np.array([1, 0, 1]), wires=[2, 1, 0]),
        qml.Rot(0.1, 0.2, 0.3, 1),
        qml.SingleExcitation(0.4, [2, 1]),
        qml.DoubleExcitation(0.5, [0, 2, 1, 3]),
        qml.FermionicDoubleExcitation(0.6, wires1=[0, 1], wires2=[2, 3]),
        qml.PauliRot(0.7, "XIY", [3, 0, 1]),
        qml.exp(qml.X(0) @ qml.Y(2), 0.8j),
        qml.ctrl(qml.PhaseShift(0.9, 2), 1, control_values=0),
        qml.ctrl(qml.GlobalPhase(1.0), 3),
        *(gate(1.1, [3, 1]) for gate in (qml.IsingXX, qml.IsingYY, qml.IsingZZ, qml.MultiRZ)),
        *(qml.adjoint(gate(0)) for gate in (qml.S, qml.T, qml.SX)),
        *(gate(2) for gate in (qml.H, qml.S, qml.T, qml.Y, qml.Z)),
        qml.Toffoli([2, 0, 1]),
        qml.CZ([0, 3]),
        qml.GlobalPhase(0.2),
    ]
    tape, expected = qml.tape.QuantumScript(operations), pennylane_state(operations, 4)
    assert_prepares(read_pennylane(tape), expected)
    assert_prepares(read(qml.to_openqasm(tape, wires=qml.wires.Wires(range(4)))), expected)


def test_tapes_that_prepare_no_single_state_on_numbered_wires():
    import pennylane as qml

    measured = qml.tape.make_qscript(lambda: qml.cond(qml.measure(0), qml.X)(1))()
    for operations, message in [
        (measured.operations, "mid-circuit"),
        ([qml.X("a")], "numbered from 0"),
        ([qml.RX(np.array([0.1, 0.2]), 0)], "batch"),
        ([qml.BitFlip(0.1, 0)], "BitFlip is not a gate"),
        ([qml.RX(np.nan, 0)], "angle nan"),
    ]:
        with pytest.raises(LedgerError, match=message):
            read_pennylane(qml.tape.QuantumScript(operations))


@pytest.mark.parametrize(
    ("program", "same"),
    [
        (THREE + "for int i in [1:3] { rx(i * 0.5) q[0]; }", "rx(3.0) q[0];"),
        (THREE + "h q; ctrl @ inv @ s q[0], q[1];", "h q; cu1(-pi/2) q[0], q[1];"),
        (
            THREE + "h q[0]; negctrl @ pow(2) @ ry(π / 4) q[0], q[1];",
            "h q[0]; x q[0]; cry(pi/2) q[0], q[1]; x q[0];",
        ),
        ('OPENQASM 3; include "stdgates.inc"; x $1;', "x q[1];"),
        (THREE + "gate g(t, f) a { ry(t) a; rz(f) a; } g(1, 2) q[0];", "u3(1, 2, 0) q[0];"),
        (TWO + "gate sx a { x a; }\nsx q[0];", "x q[0];"),  # Not Qiskit's gate of that name.
        (TWO + "// gate sx\nsx q[0];", "rx(pi/2) q[0];"),
    ],
)
def test_the_languages_features(program, same):
    assert_prepares(read(program), simulate("00", read(TWO + same).gates))


@pytest.mark.parametrize("header", [TWO, THREE])
def test_a_file_as_people_save_it(header):
    clean = header + BODY
    expected = [Gate("x", (1,)), Gate("ry", (1,), (0.125,)), Gate("cx", (1, 0))]
    for text in (
        clean,
        "\ufeff" + clean.replace("\n", "\r\n") + "\r\n\r\n",
        clean.replace("\n", "\r"),
        clean.replace(" ", " \t"),
        '// A "title\n/* and\nmore */\n' + clean,
    ):
        assert read(text).gates == expected


def test_what_does_not_change_the_state_is_dropped_with_a_note():
    reading = read(TWO + "reset q[0]; h q[0]; barrier q; measure q[0] -> c[0]; x q[1];")
    assert reading.gates == [Gate("h", (0,)), Gate("x", (1,))]
    assert reading.notes == ["Dropped 1 barrier, 1 final measurement, 1 initial reset."]


@pytest.mark.parametrize(
    ("program", "message"),
    [
        (THREE + "input float a; rx(a) q[0];", r"1 unbound parameter \(a\)"),
        (TWO + "rx(theta) q[0];", "line 5: 'theta' is not a parameter"),
        (TWO + "measure q -> c; cx q[1], q[0];", "qubit 0 is measured and then used"),
        (TWO + "if (c == 1) x q[0];", "mid-circuit"),
        (THREE + "while (c[0]) { x q[0]; }", "mid-circuit"),
        (THREE + "h q[0]; reset q[0];", "reset after use"),
        (TWO + "opaque magic a; magic q[0];", "magic is not a gate"),
        (TWO + "rx(1e400) q[0];", "angle inf"),
        (THREE + "rx(-1/2 * pi) q[0];", "line 5: .* quotient of integers"),
        (THREE + "\nx q[0]\nx q[1];", "line 7"),
        (THREE + "x q[2];", "out of range"),
        (THREE + "foo q[0];", "line 5: gate 'foo' is not defined"),
        ("qreg q[2];", "must start with"),
        (TWO.encode("utf-16"), "not UTF-8"),
        pytest.param(TWO + "x q;" * 101_000, "limit is 101,000", id="statements"),
    ],
)
def test_refusals(program, message):
    with pytest.raises(LedgerError, match=message):
        read(program)


@pytest.mark.parametrize("header", [TWO, THREE])
def test_no_file_is_included(header, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "more.inc").write_text("x q[0];")
    for name in ("more.inc", tmp_path / "more.inc"):
        with pytest.raises(LedgerError, match=r"unable to find|non-stdgates"):
            read(f'{header}include "{name}";')


def doubling(first, levels=60):
    nested = (f"gate g{n + 1} a {{ g{n} a; g{n} a; }}\n" for n in range(levels))
    return f"gate g0 a {{ {first} }}\n{''.join(nested)}g{levels} q[0];"


@pytest.mark.parametrize(("first", "message"), [("x a;", "gates"), ("", "operations")])
def test_definitions_that_multiply_are_cut_off(first, message, monkeypatch):
    monkeypatch.setattr("producers.chemistry.interop.reading.MAX_GATES", 100)
    monkeypatch.setattr("producers.chemistry.interop.reading._MAX_OPERATIONS", 1000)
    with pytest.raises(LedgerError, match=f"more than .* {message}"):
        read(TWO + doubling(first))


def test_the_reader_is_ended_at_its_limit_of_time(monkeypatch):
    monkeypatch.setattr(from_qasm, "BASE_SECONDS", 2)
    with pytest.raises(LedgerError, match="limit of 2 s"):
        from_qasm.read_qasm((THREE + doubling("x a;")).encode(), "the file")


def test_the_reader_is_ended_at_its_limit_of_memory():
    with pytest.raises(LedgerError, match="register too large"):
        from_qasm.read_qasm(b"OPENQASM 2.0; qreg q[4000000000];", "the file")


@pytest.mark.parametrize("header", [TWO, THREE])
def test_a_damaged_file_is_read_or_cleanly_refused(header):
    refused = 0
    for mutant in mutants((header + BODY).encode(), seed=1, count=150):
        try:
            reading = read(mutant)
        except LedgerError:
            refused += 1
        else:
            assert all(max(gate.qubits) < reading.qubits for gate in reading.gates)
    assert refused > 75


def test_a_stored_circuit_leaves_with_its_state_and_its_gate_counts():
    from qiskit import qasm2, qasm3
    from qiskit.quantum_info import Statevector

    rng, gates = np.random.default_rng(0), [Gate("rx", (0,), (1e-5,))]
    names = "h x y z s sdg t tdg cx cz rx ry rz rxx rzyx ryzzy"
    for name in names.split() * 2:
        qubits = rng.permutation(4)[: {"r": len(name) - 1, "c": 2}.get(name[0], 1)].tolist()
        gates.append(Gate(name, tuple(qubits), (rng.normal(),) if name[0] == "r" else ()))
    circuit = Circuit(hamiltonian_sha256="", ansatz="submitted", start="1101", gates=tuple(gates))
    state, counted = simulate(circuit.start, gates), count_resources(circuit)
    for loaded in (
        qasm2.loads(write_qasm(circuit, 2), strict=True),
        qasm3.loads(write_qasm(circuit, 3)),
    ):
        assert abs(np.vdot(state, Statevector(loaded).data)) == pytest.approx(1, abs=1e-12)
        assert loaded.depth() == counted.depth
        assert loaded.num_nonlocal_gates() == counted.two_qubit_gates
    tape = pennylane_tape(circuit, [Term("IIII", 1.0)])
    assert abs(np.vdot(state, pennylane_state(tape.operations, 4))) == pytest.approx(1, abs=1e-12)
