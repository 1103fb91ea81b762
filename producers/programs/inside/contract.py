"""Runs one program under PQID-Bench's scoring rules, and describes the circuits that it leaves.

The narrow builtins and imports define the score and protect nothing: `walls` does that. Nothing
here knows a target or reaches a verdict.
"""

import __future__

import builtins
import math
import re
from collections.abc import Mapping, Sequence
from typing import Any

import numpy
from qiskit import ClassicalRegister, QuantumCircuit, QuantumRegister, qasm3
from qiskit.circuit import Parameter, ParameterVector
from qiskit.circuit.library import HGate, SGate, TGate

MAX_MESSAGE = 300

_IMPORTABLE = ("math", "numpy", "qiskit")
_BUILTINS = (
    "abs", "all", "any", "bool", "complex", "dict", "enumerate", "float", "int", "len", "list",
    "max", "min", "pow", "range", "reversed", "round", "set", "sum", "tuple", "zip",
)  # fmt: skip
_PARAMETERS = {"theta": "theta", "phi": "phi", "gamma": "gamma", "beta": "beta", "lam": "lambda"}


def answer_names() -> dict[str, object]:
    """Return the names that are already defined when a model's program starts."""
    allowed = {name: getattr(builtins, name) for name in _BUILTINS}
    quantum, classical = QuantumRegister(4, "q"), ClassicalRegister(4, "c")
    return {
        "__builtins__": allowed | {"print": lambda *_, **__: None, "__import__": _import},
        **{"np": numpy, "numpy": numpy, "math": math, "pi": math.pi},
        **{c.__name__: c for c in (QuantumCircuit, QuantumRegister, ClassicalRegister)},
        **{c.__name__: c for c in (Parameter, ParameterVector)},
        **{"q": quantum, "qr": quantum, "c": classical, "cr": classical},
        **{name: Parameter(own) for name, own in _PARAMETERS.items()},
    }


def reference_names(qubits: int, clbits: int, ancillas: int) -> dict[str, object]:
    """Return the further names that a reference needs, being an excerpt without its registers."""
    bits = clbits or qubits
    quantum, classical = QuantumRegister(qubits - ancillas, "q"), ClassicalRegister(bits, "c")
    return {
        **{"q": quantum, "qr": quantum, "c": classical, "cr": classical},
        **{name: QuantumRegister(qubits, name) for name in ("qreg", "qreg2")},
        **{name: ClassicalRegister(bits, name) for name in ("creg", "creg2")},
        **({"anc": QuantumRegister(ancillas, "anc")} if ancillas else {}),
        **{"n": clbits, "num_qubits": qubits, "HGate": HGate, "SGate": SGate, "TGate": TGate},
    }


def run(code: str, registers: Sequence[int] | None, names: dict[str, object]) -> dict[str, object]:
    """Run a program. Describe all circuits of a reference, or the first by name of an answer."""
    try:
        if registers:
            names |= reference_names(*registers)
        flags = __future__.annotations.compiler_flag
        exec(compile(code, "<program>", "exec", flags, dont_inherit=True), names)
        found = sorted(name for name, value in names.items() if isinstance(value, QuantumCircuit))
        chosen = found if registers else found[:1]
        return {"circuits": [_describe(name, names[name], not registers) for name in chosen]}
    except BaseException as error:
        message = re.sub(r"/\S*/(site|dist)-packages/", "", str(error)[: 4 * MAX_MESSAGE])
        return {"error": type(error).__name__, "message": message[:MAX_MESSAGE]}


def _import(
    name: str,
    global_names: Mapping[str, Any] | None = None,
    local_names: Mapping[str, Any] | None = None,
    fromlist: Sequence[str] = (),
    level: int = 0,
) -> Any:
    if level or name.partition(".")[0] not in _IMPORTABLE:
        raise ImportError(f"a program may import {', '.join(_IMPORTABLE)}, and not {name}")
    return builtins.__import__(name, global_names, local_names, fromlist)


def _describe(name: str, circuit: QuantumCircuit, export: bool) -> dict[str, object]:
    qubits = {bit: index for index, bit in enumerate(circuit.qubits)}
    clbits = {bit: index for index, bit in enumerate(circuit.clbits)}
    tape = [
        [
            instruction.name,
            [qubits[bit] for bit in instruction.qubits],
            [clbits[bit] for bit in instruction.clbits],
            [_parameter(value) for value in instruction.params],
        ]
        for instruction in circuit.data
    ]
    description = {"name": name, "qubits": len(qubits), "clbits": len(clbits), "tape": tape}
    return description | {"export_error": _export_error(circuit) if export else None}


def _parameter(value: Any) -> float | str:
    try:
        number = float(value)
    except (TypeError, ValueError, RuntimeError, OverflowError):
        return str(value)
    return number if math.isfinite(number) else str(number)


def _export_error(circuit: QuantumCircuit) -> str | None:
    try:
        qasm3.dumps(circuit)
    except BaseException as error:  # A panic in Qiskit's Rust is not an Exception.
        return type(error).__name__
    return None
