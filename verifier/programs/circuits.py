"""Reaches the six verdicts on a program from its description of the circuit that it built.

    execution   nothing was raised, and a circuit was left
    assembly    and it exported to OpenQASM 3
    signature   execution, and its widths and count of each operation are the target's
    ordered     execution, and its widths, operations and wires are the reference's, in order
    parameter   ordered, and so are its parameters, with numbers rounded to 12 decimals
    equivalent  execution, and it does what the reference does: see `equivalence.deciding`

A description comes from untrusted code. If it is malformed, only that program's cell fails.
"""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

from ledger.disk import schemas
from ledger.errors import LedgerError
from ledger.formats.programs.cells import Cell
from ledger.formats.programs.meaning import Meaning, steps_of
from ledger.formats.programs.program import PUBLISHED
from ledger.formats.programs.prompts import Response, Signature
from ledger.results import Row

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
    meaning: Meaning | None = None


@dataclass(frozen=True)
class Ending:
    """How a program ended: with an error, or with any number of circuits."""

    circuits: Sequence[Circuit] = ()
    error: str | None = None
    message: str = ""


def read(description: bytes) -> Ending:
    """Parse what a program reported. A malformed report gives the error InvalidDescription."""
    first, _, second = description.partition(b"\n")
    try:
        found = schemas.load(first, "replay-description", "its description")
        if "error" in found:
            return Ending(error=found["error"], message=found["message"])
        meanings = _meanings(found["circuits"], second)
        return Ending([*map(_circuit, found["circuits"], meanings)])
    except LedgerError as error:
        return Ending(error="InvalidDescription", message=str(error))


def reference(ending: Ending, target: Signature) -> Circuit | None:
    """Return the reference program's circuit nearest the target, if it has that signature."""

    def distance(circuit: Circuit) -> tuple[int, str]:
        own = circuit.signature
        widths = 100 * abs(own.num_qubits - target.num_qubits)
        widths += 50 * abs(own.num_clbits - target.num_clbits)
        return widths + abs(own.gate_count - target.gate_count), circuit.name

    nearest = min(ending.circuits, key=distance, default=None)
    return nearest if nearest and matches(nearest.signature, target)["signature"] else None


def matches(found: Signature, target: Signature) -> dict[str, bool]:
    """Compare each field with the target's. `signature` needs the widths and operation counts."""
    same = {f"{name}_match": value == vars(target)[name] for name, value in vars(found).items()}
    decisive = ("num_qubits_match", "num_clbits_match", "gate_types_match")
    return same | {"signature": all(same[name] for name in decisive)}


def judge(
    model: str,
    response: Response,
    ending: Ending,
    target: Signature,
    expected: Circuit | None,
    rules: str = PUBLISHED,
) -> Cell:
    """Give the verdicts on one answer. Those that need `expected` are None if it is missing."""
    cell = Cell(model, response.prompt_id, response.provider, error_type=ending.error, rules=rules)
    if not ending.circuits:
        return replace(cell, equivalent=False)
    circuit = ending.circuits[0]
    same: Row = matches(circuit.signature, target)
    cell = replace(cell, execution=True, assembly=circuit.export_error is None, **same)
    cell = with_equivalence(cell, circuit.meaning, expected.meaning if expected else None)
    if cell.signature and expected is None:
        return replace(cell, ordered=None, parameter=None)
    if cell.signature and expected and circuit.tape == expected.tape:
        return replace(cell, ordered=True, parameter=circuit.parameters == expected.parameters)
    return cell


def with_equivalence(cell: Cell, answer: Meaning | None, reference: Meaning | None) -> Cell:
    """Add the sixth verdict to the cell of a program that left a circuit."""
    from verifier.programs.equivalence import deciding  # It loads NumPy, which most checks spare.

    verdict = deciding.decide(answer, reference)
    return replace(
        cell,
        equivalent=verdict.equivalent,
        equivalence_method=verdict.method,
        only_measurements_differ=verdict.only_measurements_differ,
    )


def _meanings(circuits: Sequence[Any], line: bytes) -> Sequence[Meaning | None]:
    """Read what each circuit does. If that is missing or malformed, the other verdicts stand."""
    try:
        stated = zip(circuits, schemas.load(line, "replay-meaning", "its meaning"), strict=True)
        return [Meaning(c["qubits"], steps_of(c["tape"] if s is None else s)) for c, s in stated]
    except (LedgerError, ValueError):
        return [None] * len(circuits)


def _circuit(stated: Any, meaning: Meaning | None) -> Circuit:
    tape = [Operation(name.lower(), qubits, clbits) for name, qubits, clbits, _ in stated["tape"]]
    num_qubits, num_clbits = stated["qubits"], stated["clbits"]
    for name, qubits, clbits in tape:
        if max(qubits, default=-1) >= num_qubits or max(clbits, default=-1) >= num_clbits:
            raise LedgerError(f"its description has {name} on a wire that the circuit lacks")
    counts = Counter(operation.name for operation in tape)
    gates = len(tape) - counts["barrier"]
    parameters = [
        [value if isinstance(value, str) else round(value, DECIMALS) for value in values]
        for *_, values in stated["tape"]
    ]
    signature = Signature(num_qubits, num_clbits, gates, dict(counts))
    return Circuit(stated["name"], signature, tape, parameters, stated["export_error"], meaning)
