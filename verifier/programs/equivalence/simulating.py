"""Applies steps to states. A state has one axis for each qubit, and a last axis for its columns."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import cast

import numpy as np

from ledger.formats.programs.meaning import Step, walk
from verifier.programs.equivalence import amplitudes
from verifier.programs.equivalence.gates import Matrix, UndecidedError, matrix

TOLERANCE = 1e-8
"""Two matrices are equal if no entries differ by more. Rounding errors stay far below it."""
EXACT_QUBITS = 7
SAMPLED_QUBITS = 20
MAX_WORK = 2**30
MAX_STEPS = 20_000
"""A comparison may update this many amplitudes, in this many steps, which takes seconds."""

_MAX_AMPLITUDES = 2**22
_MAX_BRANCHES = 4096
_FUSED_QUBITS = 5
_NEGLIGIBLE = 1e-24
_SLOW_QUBITS = 15

Branch = tuple[frozenset[int], Matrix]
"""The clbits that are 1, and the state, whose squared norm is the branch's probability."""


def can_simulate(qubits: int, steps: int) -> bool:
    """Say whether that many steps on that many qubits are within the limits."""
    small = qubits <= SAMPLED_QUBITS and steps <= MAX_STEPS
    return small and (steps * _columns(qubits)) << qubits <= MAX_WORK


def same_unitary(first: Sequence[Step], second: Sequence[Step], qubits: Sequence[int]) -> bool:
    """Test U·S = exp(iφ)·V·S for one φ.

    Up to EXACT_QUBITS, S is the identity, so that the whole unitaries are compared. Beyond that, S
    is a seeded Gaussian vector with entries of size 1, on which unequal unitaries agree with
    probability 0. A large state is spared if one amplitude already shows a difference.
    """
    if len(qubits) > _SLOW_QUBITS and amplitudes.differ(first, second, qubits):
        return False
    size, axes = 1 << len(qubits), {qubit: axis for axis, qubit in enumerate(qubits)}
    if len(qubits) <= EXACT_QUBITS:
        start = np.eye(size, dtype=complex)
    else:
        start = np.random.RandomState(0).standard_normal(2 * size).view(complex)
    ends = []
    for steps in (first, second):
        state = start.reshape(*[2] * len(qubits), -1)
        for gate, wires in _fused(steps) if len(qubits) > 2 * _FUSED_QUBITS else map(_gate, steps):
            state = _apply(gate, wires, state, axes)
        ends.append(state.ravel())
    overlap = np.vdot(ends[1], ends[0])
    return bool(overlap and np.abs(ends[0] - overlap / abs(overlap) * ends[1]).max() <= TOLERANCE)


def same_outcomes(first: Sequence[Step], second: Sequence[Step]) -> bool:
    """Test p(c)·ρ(c) = p′(c)·ρ′(c) for every value c of the clbits, starting from |0…0⟩.

    p(c) is the probability of the outcome c, and ρ(c) is the state that is left with it.
    """
    qubits = sorted({qubit for step in walk([*first, *second]) for qubit in step.qubits})
    if len(qubits) > SAMPLED_QUBITS:
        raise UndecidedError(f"it resets or branches, on over {SAMPLED_QUBITS} qubits")
    start = np.zeros((*[2] * len(qubits), 1), dtype=complex)
    start.flat[0] = 1
    runner = _Runner({qubit: axis for axis, qubit in enumerate(qubits)})
    outcomes: dict[frozenset[int], list[tuple[int, Matrix]]] = {}
    for sign, steps in ((1, first), (-1, second)):
        for ones, state in runner.run(steps, [(frozenset(), start)]):
            outcomes.setdefault(ones, []).append((sign, state.ravel()))
    for signed in outcomes.values():
        # With the states as columns of Q·R, the difference of the two mixtures is Q·R·D·R†·Q†.
        small = np.array(np.linalg.qr(np.stack([state for _, state in signed], axis=1), mode="r"))
        if np.abs((small * [sign for sign, _ in signed]) @ small.conj().T).max() > TOLERANCE:
            return False
    return True


class _Runner:
    """Follows every outcome of every measurement, within the limits on work and memory."""

    def __init__(self, axes: Mapping[int, int]) -> None:
        self._axes, self._work = axes, 0

    def run(self, steps: Iterable[Step], branches: list[Branch]) -> list[Branch]:
        size = 1 << len(self._axes)
        for step in steps:
            self._work += len(branches) * max(size, 2**13)  # A small state still costs a call.
            branches = [new for branch in branches for new in self._step(step, *branch)]
            if self._work > MAX_WORK or len(branches) > min(_MAX_BRANCHES, _MAX_AMPLITUDES // size):
                raise UndecidedError("its measurements have too many outcomes to follow")
        return branches

    def _step(self, step: Step, ones: frozenset[int], state: Matrix) -> list[Branch]:
        if step.name == "if":
            value = sum(1 << place for place, bit in enumerate(step.clbits) if bit in ones)
            return self.run(
                step.then if (value,) == step.values else step.otherwise, [(ones, state)]
            )
        if step.name not in ("measure", "reset"):
            return [(ones, _apply(*_gate(step), state, self._axes))]
        axis, found = self._axes[step.qubits[0]], []
        for value in (0, 1):
            part = state.swapaxes(0, axis)[value]
            if np.vdot(part, part).real > _NEGLIGIBLE:
                left = np.zeros_like(state)
                left.swapaxes(0, axis)[value if step.name == "measure" else 0] = part
                found.append((ones.union(step.clbits) if value else ones - {*step.clbits}, left))
        return found


def _columns(qubits: int) -> int:
    return 1 << qubits if qubits <= EXACT_QUBITS else 1


def _gate(step: Step) -> tuple[Matrix, Sequence[int]]:
    return matrix(step.name, len(step.qubits), cast(tuple[float, ...], step.values)), step.qubits


def _fused(steps: Sequence[Step]) -> Iterator[tuple[Matrix, Sequence[int]]]:
    """Multiply gates into blocks on a few qubits, since each pass over a large state is slow."""
    while steps:
        wires, blocked, block, later = set(steps[0].qubits), set[int](), list[Step](), list[Step]()
        for step in steps:
            fits = len(wires.union(step.qubits)) <= max(_FUSED_QUBITS, len(wires))
            if fits and blocked.isdisjoint(step.qubits):
                wires.update(step.qubits)
                block.append(step)
            else:
                blocked.update(step.qubits)
                later.append(step)
        axes = {qubit: axis for axis, qubit in enumerate(wires)}
        product = np.eye(1 << len(axes), dtype=complex).reshape(*[2] * len(axes), -1)
        for step in block:
            product = _apply(*_gate(step), product, axes)
        yield product.reshape(1 << len(axes), -1), list(reversed(axes))
        steps = later


def _apply(gate: Matrix, qubits: Sequence[int], state: Matrix, axes: Mapping[int, int]) -> Matrix:
    order = [axes[qubit] for qubit in reversed(qubits)]
    order += [axis for axis in range(state.ndim) if axis not in order]
    moved = (gate @ state.transpose(order).reshape(len(gate), -1)).reshape(state.shape)
    return moved.transpose(sorted(range(state.ndim), key=order.__getitem__))
