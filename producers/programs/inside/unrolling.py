"""Writes a circuit out as the steps that `ledger.formats.programs.meaning` describes."""

import keyword
import math
import re
from collections.abc import Iterator, Sequence
from typing import Any

from qiskit import QuantumCircuit
from qiskit.circuit import (
    Barrier,
    BoxOp,
    Clbit,
    Delay,
    ForLoopOp,
    IfElseOp,
    Measure,
    Parameter,
    Reset,
)
from qiskit.circuit.library import UnitaryGate
from qiskit.quantum_info import Operator

MAX_MATRIX_QUBITS = 6

_PLAIN = (Barrier, Delay, Measure, Reset)
_PLAIN_NAME = re.compile(r"([^\W\d]\w*)(\[\d+\])?")

Steps = Iterator[list[Any]]


def meaning(circuit: QuantumCircuit) -> list[list[Any]] | None:
    """Return the circuit's steps, or None if they are just its own instructions."""
    if not circuit.num_parameters and all(
        each.is_standard_gate() or isinstance(each.operation, _PLAIN) for each in circuit.data
    ):
        return None
    return list(_steps(circuit, range(circuit.num_qubits), range(circuit.num_clbits)))


def _steps(circuit: QuantumCircuit, qubits: Sequence[int], clbits: Sequence[int]) -> Steps:
    """Yield the steps of a circuit whose wires have these numbers in the outermost one."""
    wires = {circuit.qubits[n]: wire for n, wire in enumerate(qubits)}
    wires |= {circuit.clbits[n]: wire for n, wire in enumerate(clbits)}
    for each in circuit.data:
        on, into = [wires[bit] for bit in each.qubits], [wires[bit] for bit in each.clbits]
        operation = each.operation
        if each.is_standard_gate():
            yield [each.name, on, [], [_angle(value) for value in each.params]]
        elif isinstance(operation, _PLAIN):
            yield [each.name, on, into, []]
        elif isinstance(operation, IfElseOp) and isinstance(operation.condition, tuple):
            tested, value = operation.condition
            bits = [wires[bit] for bit in ([tested] if isinstance(tested, Clbit) else tested)]
            branches = [list(_steps(body, on, into)) if body else [] for body in operation.params]
            yield ["if", [], bits, [int(value)], *branches]
        elif isinstance(operation, ForLoopOp):
            values, variable, body = operation.params
            for value in values:
                bound = body.assign_parameters({variable: value}) if variable else body
                yield from _steps(bound, on, into)
        elif isinstance(operation, BoxOp):
            yield from _steps(operation.blocks[0], on, into)
        else:
            yield from _defined(operation, on, into)


def _defined(operation: Any, qubits: list[int], clbits: list[int]) -> Steps:
    """Yield an operation's definition, or else its matrix. A given matrix is never synthesised."""
    small = len(qubits) <= MAX_MATRIX_QUBITS
    if not (small and isinstance(operation, UnitaryGate)):
        definition = getattr(operation, "definition", None)
        if definition is not None:
            yield from _steps(definition, qubits, clbits)
            return
    try:
        entries = Operator(operation).data.ravel() if small else None
    except Exception:  # Qiskit raises errors of several types for what has no matrix.
        entries = None
    if entries is None:
        yield [f"opaque {operation.name}", qubits, clbits, []]
    else:
        yield ["unitary", qubits, [], [part for z in entries for part in (z.real, z.imag)]]


def _angle(value: Any) -> float | str:
    """Give a number, or a formula in which every parameter's name is a Python identifier."""
    if not getattr(value, "parameters", None):
        return float(value) if math.isfinite(value := float(value)) else "?"
    for parameter in list(value.parameters):
        plain = _PLAIN_NAME.fullmatch(parameter.name)
        if not plain or keyword.iskeyword(plain[1]):
            value = value.subs({parameter: Parameter(f"_{parameter.name.encode().hex()}")})
    return str(value)
