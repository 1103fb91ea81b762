"""Writes a stored circuit as OpenQASM, in the decomposition that its gates were counted on."""

from collections.abc import Iterator, Sequence
from itertools import pairwise

from ledger.errors import UsageError
from ledger.formats.chemistry.documents import Circuit

_HEADERS = {
    2: ("OPENQASM 2.0;", 'include "qelib1.inc";', "qreg q[{}];"),
    3: ("OPENQASM 3.0;", 'include "stdgates.inc";', "qubit[{}] q;"),
}
_TO_Z_AND_BACK = {"x": ("h", "h"), "y": ("rx(pi/2)", "rx(-pi/2)")}


def write_qasm(circuit: Circuit, version: int, *, comments: Sequence[str] = ()) -> str:
    """Return the circuit as OpenQASM 2 or 3, including the gates that prepare its start."""
    if not circuit.start:
        raise UsageError("the circuit has no qubits, which OpenQASM cannot express")
    language, include, register = _HEADERS[version]
    lines = [language, include, *(f"// {line}" for line in comments)]
    lines.append(register.format(len(circuit.start)))
    for operation, qubits in elementary_gates(circuit):
        lines.append(f"{operation} {', '.join(f'q[{qubit}]' for qubit in qubits)};")
    return "\n".join(lines)


def elementary_gates(circuit: Circuit) -> Iterator[tuple[str, tuple[int, ...]]]:
    """Yield the OpenQASM text and the qubits of each one- or two-qubit gate of a circuit."""
    yield from (("x", (qubit,)) for qubit, bit in enumerate(circuit.start) if bit == "1")
    for name, qubits, angles in circuit.gates:
        if not angles or len(qubits) == 1:
            yield f"{name}({_real(angles[0])})" if angles else name, qubits
            continue
        # Each qubit is turned to the Z axis, and a CNOT ladder gathers their parity on the last.
        turns = [(_TO_Z_AND_BACK[p], q) for p, q in zip(name[1:], qubits, strict=True) if p != "z"]
        ladder = [("cx", pair) for pair in pairwise(qubits)]
        yield from ((there, (qubit,)) for (there, _), qubit in turns)
        yield from (*ladder, (f"rz({_real(angles[0])})", qubits[-1:]), *reversed(ladder))
        yield from ((back, (qubit,)) for (_, back), qubit in turns)


def _real(value: float) -> str:
    """Write digits that read back exactly, with the decimal point that OpenQASM 2 demands."""
    text = repr(value)
    return text if "." in text else text.replace("e", ".0e")
