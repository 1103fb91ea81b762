"""What a circuit does, as steps that need no library to understand.

A circuit's own list of instructions (its tape) may name gates that its program made up. Its meaning
has those written out, and holds only these steps:

    a standard gate   by Qiskit's name; an angle is a number, or a formula in free parameters
    unitary           its values are the real and imaginary parts of a matrix, row by row
    measure, reset    on one qubit
    if                runs `then` if the clbits, lowest first, spell its value; else `otherwise`

Any other name stands for something that could not be written out, such as an opaque gate.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

IDLE = frozenset({"barrier", "delay", "id", "global_phase"})
"""These steps change nothing that can be observed."""


class Step(NamedTuple):
    name: str
    qubits: tuple[int, ...]
    clbits: tuple[int, ...] = ()
    values: tuple[float | str, ...] = ()
    then: tuple["Step", ...] = ()
    otherwise: tuple["Step", ...] = ()


@dataclass(frozen=True)
class Meaning:
    qubits: int
    steps: tuple[Step, ...]


def steps_of(stated: Iterable[Sequence[Any]]) -> tuple[Step, ...]:
    """Read steps from lists of a name, qubits, clbits, values and, for `if`, two branches."""
    return tuple(
        Step(name, tuple(qubits), tuple(clbits), tuple(values), *map(steps_of, branches))
        for name, qubits, clbits, values, *branches in stated
        if name not in IDLE
    )


def walk(steps: Iterable[Step]) -> Iterator[Step]:
    """Yield each step, and those in its branches."""
    for step in steps:
        yield step
        if step.name == "if":
            yield from walk(step.then + step.otherwise)
