"""The five verdicts, reached from what a program's process said of its circuit. No I/O.

    execution   nothing was raised, and a circuit was left
    assembly    and it exported to OpenQASM 3
    signature   execution, and its widths and count of each operation are the target's
    ordered     execution, and its widths, operations and wires are the reference's, in order
    parameter   ordered, and so are its parameters, with numbers rounded to 12 decimals

A description is a stranger's bytes. One that is not well formed costs its own cell.
"""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from ledger.disk import schemas
from ledger.errors import LedgerError
from ledger.formats.programs.cells import Cell
from ledger.formats.programs.prompts import Response, Signature

DECIMALS = 12


class Operation(NamedTuple):
    name: str
    qubits: list[int]
    clbits: list[int]


@dataclass(frozen=True)
class Circuit:
    name: str
    signature: Signature
    tape: Sequence[Operation]
    parameters: Sequence[list[float | str]]
    export_error: str | None


@dataclass(frozen=True)
class Ending:
    """How a program ended: with an error, or with any number of circuits."""

    circuits: Sequence[Circuit] = ()
    error: str | None = None
    message: str = ""


def read(description: bytes) -> Ending:
    try:
        found = schemas.load(description, "replay-description", "its description")
        if "error" in found:
            return Ending(error=found["error"], message=found["message"])
        return Ending([_circuit(circuit) for circuit in found["circuits"]])
    except LedgerError as error:
        return Ending(error="InvalidDescription", message=str(error))


def reference(ending: Ending, target: Signature) -> Circuit | None:
    """The circuit nearest the target, if it is the target's."""

    def distance(circuit: Circuit) -> tuple[int, str]:
        own = circuit.signature
        widths = 100 * abs(own.num_qubits - target.num_qubits)
        widths += 50 * abs(own.num_clbits - target.num_clbits)
        return widths + abs(own.gate_count - target.gate_count), circuit.name

    nearest = min(ending.circuits, key=distance, default=None)
    return nearest if nearest and nearest.signature.matches(target)["signature"] else None


def judge(
    model: str, response: Response, ending: Ending, target: Signature, expected: Circuit | None
) -> Cell:
    """With no `expected` circuit, the verdicts that need one are unknown."""
    verdicts: dict[str, Any] = {"error_type": ending.error}
    if ending.circuits:
        circuit = ending.circuits[0]
        verdicts |= circuit.signature.matches(target)
        verdicts |= {"execution": True, "assembly": circuit.export_error is None}
        if verdicts["signature"] and expected is None:
            verdicts |= {"ordered": None, "parameter": None}
        elif verdicts["signature"] and expected and circuit.tape == expected.tape:
            verdicts |= {"ordered": True, "parameter": circuit.parameters == expected.parameters}
    return Cell(model, response.prompt_id, response.provider, **verdicts)


def _circuit(stated: Any) -> Circuit:
    tape = [Operation(name.lower(), qubits, clbits) for name, qubits, clbits, _ in stated["tape"]]
    for name, qubits, clbits in tape:
        if (
            max(qubits, default=-1) >= stated["qubits"]
            or max(clbits, default=-1) >= stated["clbits"]
        ):
            raise LedgerError(f"its description has {name} on a wire that the circuit lacks")
    counts = Counter(operation.name for operation in tape)
    gates = len(tape) - counts["barrier"]
    parameters = [
        [value if isinstance(value, str) else round(value, DECIMALS) for value in values]
        for *_, values in stated["tape"]
    ]
    signature = Signature(stated["qubits"], stated["clbits"], gates, dict(counts))
    return Circuit(stated["name"], signature, tape, parameters, stated["export_error"])
