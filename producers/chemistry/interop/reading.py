"""Collects a submitted circuit as stored gates, which equal it up to a global phase."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from ledger.errors import LedgerError
from ledger.formats.chemistry.documents import MAX_GATES, Gate
from ledger.output.text import count

MAX_RADIANS = 10_000
_MAX_OPERATIONS = 5 * MAX_GATES  # Definitions that nest can multiply without giving one gate.


@dataclass(frozen=True)
class Reading:
    """A submitted circuit as stored gates, with notes on what was dropped from it."""

    qubits: int
    gates: Sequence[Gate]
    notes: Sequence[str] = ()


class Collector:
    """Takes a circuit's operations in order, and refuses one that prepares no single state."""

    def __init__(self) -> None:
        self._gates: list[Gate] = []
        self._used: set[int] = set()
        self._measured: set[int] = set()
        self._dropped: Counter[str] = Counter()
        self._operations = 0

    def visit(self) -> None:
        """Count an operation towards the limit. Call this for each one, however deeply nested."""
        self._operations += 1
        if self._operations > _MAX_OPERATIONS:
            raise LedgerError(f"the circuit expands to more than {_MAX_OPERATIONS:,} operations")

    def gate(self, name: str, qubits: Sequence[int], *angles: float) -> None:
        """Add one stored gate, unless it follows a measurement or exceeds a limit."""
        if measured := self._measured.intersection(qubits):
            raise mid_circuit(f"qubit {min(measured)} is measured and then used again")
        if not all(abs(angle) <= MAX_RADIANS for angle in angles):
            raise LedgerError(f"the angle {angles[0]} is not within ±{MAX_RADIANS:,} radians")
        if len(self._gates) == MAX_GATES:
            raise LedgerError(f"the circuit has more than {MAX_GATES:,} gates, which is the limit")
        self._used.update(qubits)
        self._gates.append(Gate(name, tuple(qubits), angles))

    def rotation(self, paulis: str, qubits: Sequence[int], angle: float) -> None:
        """Add the gate exp(-i angle P / 2). The Pauli string P may contain the letter I."""
        acting = [(q, p) for q, p in zip(qubits, paulis.lower(), strict=True) if p != "i"]
        if acting:
            self.gate("r" + "".join(p for _, p in acting), [q for q, _ in acting], angle)

    def measure(self, qubits: Iterable[int]) -> None:
        self._measured.update(qubits)
        self.drop("final measurement")

    def reset(self, qubit: int) -> None:
        if qubit in self._used | self._measured:
            raise mid_circuit(f"qubit {qubit} is reset after use")
        self.drop("initial reset")

    def drop(self, what: str) -> None:
        """Note an operation that is left out because it does not change the state."""
        self._dropped[what] += 1

    def finish(self, qubits: int) -> Reading:
        dropped = ", ".join(count(number, what) for what, number in sorted(self._dropped.items()))
        return Reading(qubits, self._gates, [f"Dropped {dropped}."] if dropped else [])


def mid_circuit(sign: str) -> LedgerError:
    """Return the error for a mid-circuit measurement. `sign` says what revealed it."""
    return LedgerError(
        f"{sign}: a circuit with a mid-circuit measurement prepares no single state to certify"
    )


def unbound(names: Sequence[str]) -> LedgerError:
    """Return the error for parameters that have no values."""
    some = ", ".join(names if len(names) <= 3 else [*names[:3], "..."])
    return LedgerError(
        f"the circuit has {count(len(names), 'unbound parameter')} ({some}): "
        "assign the optimised values first"
    )


def not_a_gate(name: str) -> LedgerError:
    """Return the error for an operation that cannot be expanded into stored gates."""
    return LedgerError(f"{name} is not a gate, or has no definition in plainer gates")
