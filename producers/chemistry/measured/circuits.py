"""The gates that a device runs for each measurement, and their text in OpenQASM."""

import math
from collections.abc import Iterator, Sequence
from typing import Literal

from ledger.formats.chemistry.documents import Circuit, Gate
from producers.chemistry.interop.to_qasm import elementary_gates
from producers.chemistry.measured.planning import CALIBRATIONS, Run

Dialect = Literal["qasm2", "qasm3", "braket"]
BARRIER = Gate("barrier", ())

_NAMED_ANGLES = {"pi/2": math.pi / 2, "-pi/2": -math.pi / 2}
_INVERSES = {"s": "sdg", "sdg": "s", "t": "tdg", "tdg": "t"}
_TO_Z = {"X": ("h",), "Y": ("sdg", "h"), "Z": ()}
_BRAKET_NAMES = {"cx": "cnot", "sdg": "si", "tdg": "ti"}
_OPENINGS: dict[Dialect, str] = {
    "qasm2": 'OPENQASM 2.0;\ninclude "qelib1.inc";\nqreg q[{0}];\ncreg c[{0}];',
    "qasm3": 'OPENQASM 3.0;\ninclude "stdgates.inc";\nqubit[{0}] q;\nbit[{0}] c;',
    "braket": "OPENQASM 3.0;\nqubit[{0}] q;\nbit[{0}] c;",
}
DIALECTS = tuple(_OPENINGS)


def device_gates(circuit: Circuit) -> list[Gate]:
    """Return the one- and two-qubit gates that the entry's counts are of, from all zeros."""
    gates = []
    for operation, qubits in elementary_gates(circuit):
        name, _, angle = operation.removesuffix(")").partition("(")
        gates.append(Gate(name, qubits, (float(_NAMED_ANGLES.get(angle, angle)),) if angle else ()))
    return gates


def inverse(gates: Sequence[Gate]) -> list[Gate]:
    """Return the gates that undo these."""
    return [
        Gate(_INVERSES.get(name, name), qubits, tuple(-angle for angle in angles))
        for name, qubits, angles in reversed(gates)
    ]


def gates_of_run(gates: Sequence[Gate], run: Run) -> Iterator[Gate]:
    """Yield U (U† U)^k, for the scale 2k + 1, and then the turns to the run's basis."""
    if run.name == CALIBRATIONS[1]:
        yield from (Gate("x", (qubit,)) for qubit in range(len(run.basis)))
    for repeat in range(run.scale):
        if repeat:
            yield BARRIER  # A compiler would otherwise cancel the fold.
        yield from inverse(gates) if repeat % 2 else gates
    for qubit, axis in enumerate(run.basis):
        yield from (Gate(name, (qubit,)) for name in _TO_Z[axis])


def write_run(gates: Sequence[Gate], run: Run, dialect: Dialect) -> str:
    """Return a run as a program that measures qubit i into bit i."""
    width = len(run.basis)
    lines = [_OPENINGS[dialect].format(width)]
    if dialect == "braket":  # Braket leaves out a qubit that no gate touches.
        lines += [f"i q[{qubit}];" for qubit in range(width)]
    for name, qubits, angles in gates_of_run(gates, run):
        operation = _BRAKET_NAMES.get(name, name) if dialect == "braket" else name
        operation += "".join(f"({angle:.17e})" for angle in angles)
        lines.append(f"{operation} {', '.join(f'q[{qubit}]' for qubit in qubits) or 'q'};")
    form = "measure q[{0}] -> c[{0}];" if dialect == "qasm2" else "c[{0}] = measure q[{0}];"
    return "\n".join([*lines, *map(form.format, range(width)), ""])
