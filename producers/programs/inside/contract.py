"""Runs one program under PQID-Bench's rules or the tolerant ones, and describes its circuits.

The narrow builtins and imports define the score and protect nothing: `walls` does that. Nothing
here knows a target or reaches a verdict.
"""

import __future__

import builtins
import math
import re
import sys
from collections.abc import Collection, Iterator, Mapping, Sequence
from functools import partial
from importlib import metadata
from typing import Any

import numpy
from qiskit import ClassicalRegister, QuantumCircuit, QuantumRegister, qasm3
from qiskit.circuit import Parameter, ParameterVector
from qiskit.circuit.library import HGate, SGate, TGate

from . import unrolling

MAX_MESSAGE = 300

_IMPORTABLE = ("math", "numpy", "qiskit")
_TOLERATED = ("scipy", "matplotlib", "rustworkx")
_PACKAGES = ("qiskit", "numpy", "scipy", "rustworkx", "matplotlib", "pylatexenc")
_BUILTINS = (
    "abs", "all", "any", "bool", "complex", "dict", "enumerate", "float", "int", "len", "list",
    "max", "min", "pow", "range", "reversed", "round", "set", "sum", "tuple", "zip",
)  # fmt: skip
_PARAMETERS = {"theta": "theta", "phi": "phi", "gamma": "gamma", "beta": "beta", "lam": "lambda"}

# Qiskit loads much at first use. Each child would pay for that again, so the server pays once.
_WARM_UP = """
qc = QuantumCircuit(qr, cr)
qc.h(0); qc.cx(0, 1); qc.rz(theta / 2, 1); qc.u(pi, 0, 1, 2); qc.ccx(0, 1, 2); qc.rzz(1.0, 0, 1)
qc.barrier(); qc.reset(0); qc.measure(qr, cr); qc.draw()
"""
_WARM_UP_DRAWING = _WARM_UP + "qc.draw('mpl')"


def prepare(drawing: bool) -> dict[str, str]:
    """Load what programs use, and return the versions of the packages that they can import."""
    first = [_WARM_UP_DRAWING] if drawing else []
    for code in first + [_WARM_UP] * 10:
        answer, *_ = lines(answer_names(), code, None)
        if "error" in answer:
            sys.exit(f"{answer['error']}: {answer['message']}")
    numpy.random.seed(0)
    return {name: metadata.version(name) for name in _PACKAGES}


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


def lines(
    names: dict[str, object],
    code: str,
    registers: Sequence[int] | None,
    tolerant: bool = False,
) -> Iterator[Any]:
    """Run a program. Describe all circuits of a reference, or the first by name of an answer.

    The first line has each circuit's own instructions, or else the error. The second has what each
    circuit means, and is left out if that cannot be worked out.
    """
    try:
        names |= reference_names(*registers) if registers else {}
        _execute(code, names, tolerant)
        found = {n: value for n, value in names.items() if isinstance(value, QuantumCircuit)}
        chosen = sorted(found) if registers else sorted(found)[:1]
        described = [_describe(name, found[name], not registers) for name in chosen]
    except BaseException as error:
        message = re.sub(r"/\S*/(site|dist)-packages/", "", str(error)[: 4 * MAX_MESSAGE])
        yield {"error": type(error).__name__, "message": message[:MAX_MESSAGE]}
        return
    yield {"circuits": described}
    yield [unrolling.meaning(found[name]) for name in chosen]


def _execute(code: str, names: dict[str, object], tolerant: bool) -> None:
    if tolerant:
        importable = {*_IMPORTABLE, *_TOLERATED, *sys.stdlib_module_names}
        quiet = {"print": lambda *_, **__: None, "display": lambda *_, **__: None}
        own = quiet | {"__import__": partial(_import, importable=importable)}
        names |= {"__builtins__": vars(builtins) | own, "__name__": "__main__"}
    flags = __future__.annotations.compiler_flag
    try:
        exec(compile(code, "<program>", "exec", flags, dont_inherit=True), names)
    except SystemExit as ended:
        if ended.code or not tolerant:
            raise


def _import(
    name: str,
    global_names: Mapping[str, Any] | None = None,
    local_names: Mapping[str, Any] | None = None,
    fromlist: Sequence[str] = (),
    level: int = 0,
    importable: Collection[str] = _IMPORTABLE,
) -> Any:
    if level or name.partition(".")[0] not in importable:
        more = (
            "" if importable is _IMPORTABLE else f", {', '.join(_TOLERATED)}, Python's own modules"
        )
        raise ImportError(f"a program may import {', '.join(_IMPORTABLE)}{more}, and not {name}")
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
