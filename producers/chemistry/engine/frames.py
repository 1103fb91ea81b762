"""What each qubit holds in the middle of a circuit, as CNOT gates change it.

A set of qubits is a bit mask. A CNOT is a pair (control, target).
"""

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import combinations

from ledger.formats.chemistry.documents import Gate
from producers.chemistry.engine import binary
from producers.chemistry.engine.encoding import Encoding

Cnot = tuple[int, int]

_MOST_FRAMES = 3


@dataclass(frozen=True)
class Frame:
    """The qubits of an encoding, after the gates `network`."""

    encoding: Encoding
    network: tuple[Cnot, ...] = ()

    def encode(self, modes: int) -> int:
        """Return a determinant's basis state, or the qubits that flip when these modes do."""
        return moved_state(self.encoding.encode(modes), self.network)

    def reading(self, modes: int) -> int:
        """Return the qubits whose parity is that of these modes' electrons, or its opposite."""
        return moved_reading(binary.multiply(self.encoding.columns, modes), self.network)

    def holding(self, mode: int, qubit: int) -> "Frame":
        """Make one qubit of the mode's reading hold that mode alone."""
        others = binary.bits(self.reading(1 << mode) & ~(1 << qubit))
        return Frame(self.encoding, (*self.network, *((other, qubit) for other in others)))


def occupation_frames(encoding: Encoding, modes: int) -> tuple[Frame, ...]:
    """Return the frames that a circuit of excitations passes through, each qubit holding one mode.

    A mode that was tapered away is the parity of many qubits, and costly to excite. The last frame
    lacks the encoding's own such modes. Each other holds those that the next lacks, in place of
    low ones.
    """
    last = Frame(encoding)
    for qubit in reversed(range(encoding.qubits)):
        last = last.holding(encoding.kept_qubits[qubit], qubit)
    frames, held, taken = [last], list(encoding.kept_qubits), 0
    while len(frames) < _MOST_FRAMES:
        frame = frames[0]
        for mode in sorted(set(range(modes)) - set(held), reverse=True):
            if free := frame.reading(1 << mode) & ~taken:
                qubit = binary.lowest_bit(free)
                frame, held[qubit], taken = frame.holding(mode, qubit), mode, taken | 1 << qubit
        if frame == frames[0]:
            break
        frames.insert(0, frame)
    return tuple(frames)


def untapering(tapered: Encoding, whole: Encoding) -> tuple[int, list[Gate]]:
    """Return a start state and CNOTs that fill in the qubits that tapering removed.

    Each is a parity of the kept qubits, and it may be had in fewer gates from those filled before.
    """
    flips = [whole.encode(column) for column in tapered.columns]
    constants, start = whole.encode(tapered.offset), 0
    filled: dict[int, int] = {}
    gates = []
    for qubit in sorted(set(range(whole.qubits)) - set(tapered.kept_qubits)):
        filled[qubit] = binary.multiply(flips, 1 << qubit)
        options = []
        for count in range(len(filled)):
            for helpers in combinations([each for each in filled if each != qubit], count):
                rest = binary.combine([filled[each] for each in (qubit, *helpers)], -1)
                options.append([*helpers, *(tapered.kept_qubits[q] for q in binary.bits(rest))])
        sources = min(options, key=len)
        start |= binary.parity(constants & binary.mask([qubit, *sources])) << qubit
        gates += [Gate("cx", (source, qubit)) for source in sources]
    return start, gates


def moved_state(state: int, network: Iterable[Cnot]) -> int:
    """Return the basis state that the CNOTs make of a basis state."""
    for control, target in network:
        state ^= (state >> control & 1) << target
    return state


def moved_reading(qubits: int, network: Iterable[Cnot]) -> int:
    """Return the qubits whose parity after the CNOTs is that of `qubits` before them."""
    for control, target in network:
        qubits ^= (qubits >> target & 1) << control
    return qubits
