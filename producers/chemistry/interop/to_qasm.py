"""Writes a stored circuit as OpenQASM, in the decomposition that its gates were counted on."""

from collections.abc import Iterator, Sequence
from itertools import pairwise

from ledger.errors import UsageError
from ledger.formats.chemistry.documents import Circuit, Gate

_HEADERS = {
    2: ("OPENQASM 2.0;", 'include "qelib1.inc";', "qreg q[{}];"),
    3: ("OPENQASM 3.0;", 'include "stdgates.inc";', "qubit[{}] q;"),
}
_TO_Z_AND_BACK = {"x": ("h", "h"), "y": ("rx(pi/2)", "rx(-pi/2)")}


def write_qasm(circuit: Circuit, version: int, *, comments: Sequence[str] = ()) -> str:
    if not circuit.start:
        raise UsageError("the circuit has no qubits, which OpenQASM cannot express")
    language, include, register = _HEADERS[version]
    lines = [language, include, *(f"// {line}" for line in comments)]
    lines.append(register.format(len(circuit.start)))
    lines += [_line("x", qubit) for qubit, bit in enumerate(circuit.start) if bit == "1"]
    lines += [line for gate in circuit.gates for line in _lines(gate)]
    return "\n".join(lines)


def _lines(gate: Gate) -> Iterator[str]:
    name, qubits, angles = gate
    if not angles or len(qubits) == 1:
        yield _line(f"{name}({_real(angles[0])})" if angles else name, *qubits)
        return
    turns = [(_TO_Z_AND_BACK[p], q) for p, q in zip(name[1:], qubits, strict=True) if p != "z"]
    ladder = [_line("cx", *pair) for pair in pairwise(qubits)]
    yield from (_line(there, qubit) for (there, _), qubit in turns)
    yield from (*ladder, _line(f"rz({_real(angles[0])})", qubits[-1]), *reversed(ladder))
    yield from (_line(back, qubit) for (_, back), qubit in turns)


def _line(operation: str, *qubits: int) -> str:
    return f"{operation} {', '.join(f'q[{qubit}]' for qubit in qubits)};"


def _real(value: float) -> str:
    """Digits that read back exactly. OpenQASM 2 demands the decimal point."""
    text = repr(value)
    return text if "." in text else text.replace("e", ".0e")
