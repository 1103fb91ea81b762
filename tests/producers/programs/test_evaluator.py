"""Harmless programs try each wall, on a listener and files that the test makes."""

import os
import socket
import sys
from pathlib import Path

import pytest
from support.programs import needs_bubblewrap

from ledger.errors import UnavailableError
from ledger.formats.programs.program import Program
from producers.programs import evaluator
from verifier.programs import circuits

pytestmark = needs_bubblewrap

# The scoring rules are no wall: any program can reach the real builtins through NumPy.
UNRULY = 'real = np.__builtins__; load = real["__import__"]; os = load("os")\n'
BELL = "qc = QuantumCircuit(2); qc.h(0); qc.cx(0, 1)"


@pytest.fixture(scope="module", autouse=True)
def one_sandbox_for_all():
    yield
    evaluator.release_sandboxes()


def run(*codes, seconds=5, registers=None):
    programs = [Program(code, registers) for code in codes]
    task = evaluator.Task(programs, seconds, evaluator.Confinement(sandbox="bubblewrap"))
    return [circuits.read(found) for found in evaluator.describe(task).descriptions]


def value_of(expression, before=""):
    [ending] = run(f'{UNRULY}{before}\nraise real["KeyError"]({expression})')
    assert ending.error == "KeyError", ending
    return ending.message


def costs_one_cell(code, error, **options):
    before, bad, after = run(BELL, UNRULY + code, BELL, **options)
    assert bad.error == error, bad
    assert before == after
    assert after.circuits[0].signature.gate_types == {"h": 1, "cx": 1}


@pytest.mark.parametrize(
    ("code", "error"),
    [
        ("def f(x: str) -> Unknown: pass", None),
        ("print('quiet', flush=True)", None),
        ("import numpy.linalg, math; from qiskit.circuit.library import QFT", None),
        ("str(1)", "NameError"),
        ("class A: pass", "NameError"),
        ("if __name__ == '__main__': pass", "NameError"),
        ("import os", "ImportError"),
        ("import qiskit_aer", "ImportError"),
        ("from . import math", "ImportError"),
        (BELL + "; qc.cx(0, 0)", "CircuitError"),
        ("qc = (", "SyntaxError"),
    ],
)
def test_scoring_rules(code, error):
    assert run(code)[0].error == error


def test_the_first_circuit_by_code_point_is_described():
    code = "a = QuantumCircuit(1); B = QuantumCircuit(qr, cr); B.rz(lam, 3); B.rx(pi, 0)\n"
    [circuit] = run(code + "B.barrier(1, 0); B.measure(2, 1); A = [a]")[0].circuits
    assert (circuit.name, circuit.signature.gate_count) == ("B", 3)
    assert circuit.tape[2:] == [("barrier", [1, 0], []), ("measure", [2], [1])]
    assert circuit.parameters == [["lambda"], [3.14159265359], [], []]


def test_only_a_reference_finds_its_registers_bound():
    code = "qc = QuantumCircuit(q, anc, creg); other = QuantumCircuit(n)"
    found = run(code, registers=(5, 2, 1))[0].circuits
    assert [(c.signature.num_qubits, c.signature.num_clbits) for c in found] == [(2, 0), (5, 2)]
    assert run(code)[0].error == "NameError"


def test_transpiling_and_threads_work_within_the_walls():
    code = f"{UNRULY}{BELL}\nfrom qiskit import transpile\n"
    code += "qc = transpile(qc, basis_gates=['u', 'cx'], coupling_map=[[0, 1], [1, 2]])\n"
    code += "t = load('threading').Thread(target=qc.measure_all); t.start(); t.join()"
    assert run(code)[0].circuits[0].signature.num_clbits == 3


def test_no_network():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        address = listener.getsockname()
        costs_one_cell(f"load('socket').socket().connect({address!r})", "PermissionError")
        listener.setblocking(False)
        with pytest.raises(BlockingIOError):
            listener.accept()


def test_no_view_of_the_users_files_or_of_the_targets(tmp_path):
    (tmp_path / "key").write_text("secret")
    benchmark = Path(__file__).parents[3] / "examples" / "synthetic-benchmark"
    for path in (tmp_path / "key", benchmark / "ARTIFACT_MANIFEST.tsv", Path(__file__)):
        assert path.exists()
        costs_one_cell(f"real['open']({str(path)!r})", "FileNotFoundError")


def test_no_variable_of_the_user():
    names = value_of("' '.join(os.environ)").strip("'").split()
    assert "XDG_CONFIG_HOME" in os.environ
    assert "PYTHONHASHSEED" in names
    assert not {"XDG_CONFIG_HOME", "PATH", "PYTEST_CURRENT_TEST"} & set(names)


@pytest.mark.parametrize("folder", ["/", "/dev", "/opt/evaluator/inside", sys.prefix])
def test_nothing_is_writable_but_the_scratch_folder(folder):
    assert (
        value_of(f"os.access({folder!r}, os.W_OK), os.access('/tmp', os.W_OK)") == "(False, True)"
    )


def test_a_program_leaves_nothing_for_the_next():
    spoil = "real['open']('left', 'w').write('x'); QuantumCircuit.h = QuantumCircuit.x; np.pi = 3"
    assert run(UNRULY + spoil)[0].error is None
    assert value_of("os.path.exists('left'), np.pi > 3") == "(False, True)"
    assert "h" in run(BELL)[0].circuits[0].signature.gate_types


def test_random_numbers_repeat():
    assert value_of("np.random.rand()") == value_of("np.random.rand()")


@pytest.mark.parametrize(
    ("code", "error"),
    [
        ("os.fork()", "PermissionError"),
        ("os.execv('/bin/true', ['true'])", "PermissionError"),
        ("os.kill(1, 0)", "PermissionError"),
        ("os.mkdir('folder')", "PermissionError"),
        ("r = load('resource'); r.prlimit(1, r.RLIMIT_NOFILE)", "PermissionError"),
        ("r = load('resource'); r.setrlimit(r.RLIMIT_AS, (2**40, 2**40))", "ValueError"),
        ("np.empty(3 * 2**30, 'u1')", "MemoryError"),
        ("real['open']('big', 'wb').truncate(2**27)", "OSError"),
        ("os._exit(0)", "ProcessEnded"),
        ("load('ctypes').string_at(0)", "ProcessEnded"),
        ("raise real['SystemExit'](0)", "SystemExit"),
        ("qc = QuantumCircuit(1); qc.rz(Parameter('p' * 2**23), 0)", "OutputLimit"),
        ("load('json').JSONEncoder.encode = lambda *_: '{\"circuits\": 7}'", "InvalidDescription"),
        ("os.write(1, b'noise' * 10**6); os.write(4, b'noise')", "OSError"),
    ],
)
def test_a_bad_program_costs_one_cell(code, error):
    costs_one_cell(code, error)


def test_limits_that_cannot_be_set_are_no_verdict(monkeypatch):
    command = evaluator.command
    lowered = ["/bin/sh", "-c", 'ulimit -n 64 && exec "$@"', "sh"]
    monkeypatch.setattr(evaluator, "command", lambda *given: [*lowered, *command(*given)])
    with pytest.raises(UnavailableError, match="limits cannot be set"):
        evaluator.describe(evaluator.Task([], 1, evaluator.Confinement(private=(Path("x"),))))


def test_an_endless_program_costs_one_cell():
    costs_one_cell("while True: pass", "TimeoutError", seconds=1)


@pytest.mark.slow
def test_so_does_one_that_only_sleeps():
    costs_one_cell("load('time').sleep(1000)", "TimeoutError", seconds=1)


@pytest.mark.slow
def test_drawing_works_whether_or_not_it_was_foreseen():
    for output in ("'mpl'", "'m' + 'pl'"):
        assert run(f"{BELL}; qc.draw({output}, filename='a.png')", seconds=30)[0].circuits
