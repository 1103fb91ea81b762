"""Writes an excitation as a rotation of one qubit whose angle depends on a few others.

CNOTs first bring the excitation's flip onto one qubit, and each parity that it depends on onto
another. With one mode on each qubit, a single excitation then costs 3 two-qubit gates, a double
13, and two coupled doubles with one angle 9. The last two are the counts of CEO-ADAPT-VQE (Ramôa
and others, npj Quantum Information 11, 86, 2025).
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

from ledger.formats.chemistry.documents import Gate
from producers.chemistry.engine import binary
from producers.chemistry.engine.frames import Cnot, moved_reading, moved_state


@dataclass(frozen=True)
class Multiplexer:
    """After `network`, rotate `pivot` by an angle that `controls` choose and `signs` may negate."""

    network: tuple[Cnot, ...]
    pivot: int
    controls: tuple[int, ...]
    signs: tuple[int, ...]
    shared: int | None
    """The CNOT at this place in the network also does the work of the last CZ."""

    @cached_property
    def qubits(self) -> int:
        """Return the qubits that it acts on, as a mask."""
        ends = (qubit for cnot in self.network for qubit in cnot)
        return binary.mask({self.pivot, *self.controls, *self.signs, *ends})

    @cached_property
    def outer(self) -> frozenset[Cnot]:
        """Return the CNOTs that both open and close it, which a neighbour's may cancel."""
        return frozenset(
            cnot
            for place, cnot in enumerate(self.network)
            if place != self.shared and all(set(cnot).isdisjoint(c) for c in self.network[:place])
        )

    def cost_between(self, before: frozenset[Cnot], after: frozenset[Cnot]) -> int:
        """Return the gates that it adds between circuits that end and begin with these CNOTs."""
        cancelled = len(self.outer & before) + len(self.outer & after)
        parted = sum(bool(self.qubits & binary.mask(cnot)) for cnot in before & after)
        return self.cost - 2 * (cancelled - parted)

    @cached_property
    def cost(self) -> int:
        """Return the number of two-qubit gates."""
        choosing = 1 << len(self.controls) if self.controls else 0
        return 2 * (len(self.network) + len(self.signs)) + choosing - (self.shared is not None)

    def gates(self, turns: Iterable[tuple[int, float]]) -> Iterator[Gate]:
        """Yield the gates. Each turn is a basis state, and its angle towards its flipped partner.

        The states with the same controls turn with it, and all others stay as they are.
        """
        angles = {}
        for state, angle in turns:
            state = moved_state(state, self.network)
            setting = binary.multiply([1 << control for control in self.controls], state)
            backwards = binary.parity(state & binary.mask((self.pivot, *self.signs)))
            angles[setting] = -angle if backwards else angle
        signs = [Gate("cz", (qubit, self.pivot)) for qubit in self.signs]
        yield from (Gate("cx", cnot) for cnot in self.network)
        yield from signs
        yield from self._rotations(angles)
        yield from signs
        for place, (control, target) in reversed(list(enumerate(self.network))):
            if place == self.shared:  # CZ and then CNOT are a controlled -iY.
                yield Gate("sdg", (target,))
                yield Gate("cx", (control, target))
                yield from (Gate("s", (target,)), Gate("sdg", (control,)))
            else:
                yield Gate("cx", (control, target))

    def _rotations(self, angles: dict[int, float]) -> Iterator[Gate]:
        """Visit the parities of the controls in Gray's order, with the angles' Walsh transform."""
        count = 1 << len(self.controls)
        for step in range(count):
            total = 0.0
            for setting, angle in angles.items():
                total += -angle if binary.parity(setting & (step ^ step >> 1)) else angle
            yield Gate("ry", (self.pivot,), (2.0 * total / count,))
            if step + 1 < count:
                yield Gate("cz", (self.controls[binary.lowest_bit(step + 1)], self.pivot))
        if self.controls and self.shared is None:
            yield Gate("cz", (self.controls[-1], self.pivot))


def multiplexer(flip: int, conditions: Sequence[int], direction: int) -> Multiplexer:
    """Plan a rotation between basis states that differ by `flip`.

    Its angle depends on the parities `conditions`, which the flip keeps, and changes sign with the
    parity `direction`, which the flip changes. Each argument is a set of qubits.
    """
    network: list[Cnot] = []
    controls: list[int] = []
    for index in range(len(conditions)):
        own, *later = (moved_reading(each, network) for each in (*conditions[index:], direction))
        flipped = moved_state(flip, network)
        if qubits := binary.bits(own & ~binary.mask(controls)):
            # A sum costs least on a flipped qubit, and on one that no other parity needs.
            burdens = [(~flipped >> q & 1, later[-1] >> q & 1, _uses(later, q), q) for q in qubits]
            controls.append(min(burdens)[-1])
            network += [(qubit, controls[-1]) for qubit in qubits if qubit != controls[-1]]
    flipped = moved_state(flip, network)
    pivot = binary.lowest_bit(flipped & moved_reading(direction, network))
    network += [(pivot, qubit) for qubit in binary.bits(flipped) if qubit != pivot]
    signs = binary.bits(moved_reading(direction, network) & ~binary.mask([pivot, *controls]))
    shared = _shared(network, pivot, controls)
    if shared is not None:
        controls.sort(key=lambda control: control == network[shared][1])
    return Multiplexer(tuple(network), pivot, tuple(controls), tuple(signs), shared)


def _uses(parities: Sequence[int], qubit: int) -> int:
    return sum(parity >> qubit & 1 for parity in parities)


def _shared(network: Sequence[Cnot], pivot: int, controls: Sequence[int]) -> int | None:
    """Find a CNOT from the pivot to a control, after which neither of them is a target again."""
    changed: set[int] = set()
    for place, (control, target) in reversed(list(enumerate(network))):
        if control == pivot and target in controls and not changed & {control, target}:
            return place
        changed.add(target)
    return None
