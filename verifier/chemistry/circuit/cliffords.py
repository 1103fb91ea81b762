"""Removes the Clifford gates from a circuit, by moving them past its other rotations.

If C is the product of the Clifford gates so far, then exp(-iθP) C = C exp(-iθ C†PC), and C†PC is
again a Pauli string. So the circuit equals its other rotations, on changed strings, followed by
the whole of C, which takes at most four quarter turns for each qubit. A ladder of CNOTs around a
rotation then costs nothing.
"""

from collections.abc import Iterable, Iterator, Sequence
from math import pi
from typing import NamedTuple

from ledger.formats.chemistry.documents import Gate

_AS_ROTATIONS = {  # Up to a global phase.
    "x": [("x", pi)],
    "y": [("y", pi)],
    "z": [("z", pi)],
    "h": [("z", pi), ("y", pi / 2)],
    "s": [("z", pi / 2)],
    "sdg": [("z", -pi / 2)],
    "t": [("z", pi / 4)],
    "tdg": [("z", -pi / 4)],
}
_ROUNDING_RADIANS = 2e-15  # The most gates, each this far off, move a state by 1e-10.


class String(NamedTuple):
    """The operator i^phase X^x Z^z."""

    x: int
    z: int
    phase: int = 0

    def times(self, other: "String", phase: int = 0) -> "String":
        """Return the product of this string and the other, multiplied by i^phase."""
        phase += self.phase + other.phase + 2 * (self.z & other.x).bit_count()
        return String(self.x ^ other.x, self.z ^ other.z, phase % 4)

    def anticommutes(self, other: "String") -> bool:
        return (self.x & other.z ^ self.z & other.x).bit_count() % 2 == 1


def gate_rotations(gate: Gate) -> list[tuple[str, float]]:
    """Write any gate but cx and cz as rotations exp(-i angle P / 2), each by P's letters."""
    return _AS_ROTATIONS.get(gate.name) or [(gate.name[1:], gate.angles[0])]


def rotations(gates: Sequence[Gate], qubits: int) -> Iterator[tuple[String, float]]:
    """Yield rotations exp(-i angle P / 2) whose product is the circuit, up to a global phase."""
    frame = _Frame(qubits)
    for gate in gates:
        if gate.name in ("cx", "cz"):
            frame.add_controlled(gate.name, *gate.qubits)
            continue
        for letters, angle in gate_rotations(gate):
            quarters = round(angle / (pi / 2))
            if abs(quarters) <= 8 and abs(angle - quarters * pi / 2) <= _ROUNDING_RADIANS:
                for _ in range(quarters % 4):
                    frame.add_quarter_turn(letters, gate.qubits)
            else:
                yield frame.image(letters, gate.qubits), angle
    yield from ((string, -pi / 2) for string in frame.unwind())


class _Frame:
    """A Clifford operator C, held as the images C†XC and C†ZC of each qubit's X and Z."""

    def __init__(self, qubits: int) -> None:
        self._x = [String(1 << qubit, 0) for qubit in range(qubits)]
        self._z = [String(0, 1 << qubit) for qubit in range(qubits)]

    def image(self, letters: str, qubits: Iterable[int]) -> String:
        """Return C†PC, where P has these letters on these qubits, and Y = iXZ."""
        image = String(0, 0)
        for letter, qubit in zip(letters, qubits, strict=True):
            if letter != "z":
                image = image.times(self._x[qubit])
            if letter != "x":
                image = image.times(self._z[qubit], 1 if letter == "y" else 0)
        return image

    def add_controlled(self, name: str, control: int, target: int) -> None:
        """Apply cx or cz after C."""
        kept, changed = (self._x, self._z) if name == "cx" else (self._z, self._x)
        self._x[control] = self._x[control].times(kept[target])
        changed[target] = changed[target].times(self._z[control])

    def add_quarter_turn(self, letters: str, qubits: Sequence[int]) -> None:
        """Apply R = exp(-iπQ/4) after C. Where P anticommutes with Q, R†PR = iQP."""
        axis = self.image(letters, qubits)
        for letter, qubit in zip(letters, qubits, strict=True):
            if letter != "x":
                self._x[qubit] = axis.times(self._x[qubit], 1)
            if letter != "z":
                self._z[qubit] = axis.times(self._z[qubit], 1)

    def unwind(self) -> Iterator[String]:
        """Yield the axes of quarter turns R₁, R₂, … such that C R₁ R₂ … is the identity."""
        for qubit in range(len(self._x)):
            bit = 1 << qubit
            x, y, z = String(bit, 0), String(bit, bit, 1), String(0, bit)
            # One turn takes a string to any that it anticommutes with; any other needs a stop
            # on the way. Each stop is chosen so that the images already restored stay as they are.
            image = self._x[qubit]
            if image != x and not image.anticommutes(x):
                acted = image.x | image.z
                first = acted & -acted
                stop = String(0, bit | first) if image.x & first else String(first, bit)
                yield self._turn(image, stop)
            if self._x[qubit] != x:
                yield self._turn(self._x[qubit], x)
            if self._z[qubit] != z and not self._z[qubit].anticommutes(z):
                yield self._turn(self._z[qubit], y)
            if self._z[qubit] != z:
                yield self._turn(self._z[qubit], z)

    def _turn(self, image: String, wanted: String) -> String:
        """Apply before C the quarter turn that changes one image into `wanted`. Return its axis."""
        axis = wanted.times(image, 3)
        for images in (self._x, self._z):
            images[:] = [axis.times(p, 1) if axis.anticommutes(p) else p for p in images]
        return axis
