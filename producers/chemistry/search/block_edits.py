"""The changes that a search may make to a circuit of reflections, the most promising first."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import combinations, permutations

import numpy as np

from producers.chemistry.engine.arithmetic import PI, Reals, cosines_and_sines
from producers.chemistry.engine.reflections import Reflections, transitions

_FIRST_STEP = 0.25  # This is the inverse curvature that a new angle is assumed to have.
_GRID: Reals = np.arange(16, dtype=np.float64) * (PI / 16)
_RAREST_BRANCH = 0.01
_TYPICAL_EXCITATION_HA = 1.0
_SAMPLE = 800

_Insertion = tuple[int, tuple[int, int], tuple[float, float]]
"""The row before which a block goes, its qubits, and its angles."""


@dataclass(frozen=True)
class Draft:
    """A circuit, with its angles and what is known of the cost's curvature in them."""

    form: Reflections
    angles: Reals
    inverse_hessian: Reals


@dataclass(frozen=True)
class Cost:
    """⟨φ|A|φ⟩, where φ is what the circuit makes of `source`, or what its inverse does."""

    source: Reals
    operator: Callable[[Reals], Reals]
    backwards: bool

    def states(self, form: Reflections, angles: Reals) -> tuple[Reals, Reals]:
        """Return φ and Aφ."""
        state = form.apply(angles, self.source, backwards=self.backwards)
        return state, self.operator(state)

    def trails(self, draft: Draft) -> tuple[Reals, Reals]:
        """Return φ and Aφ as they stand at every place in the circuit."""
        state, costate = self.states(draft.form, draft.angles)
        return (
            draft.form.trail(draft.angles, state, backwards=self.backwards),
            draft.form.trail(draft.angles, costate, backwards=self.backwards),
        )


def product_state(qubits: int, bits: int) -> Draft:
    """Return the circuit without blocks that makes a basis state."""
    wires = np.arange(qubits, dtype=np.int64).repeat(2).reshape(qubits, 2)
    angles = np.zeros(2 * qubits)
    angles[::2] = [0.25 * PI * (bits >> qubit & 1) for qubit in range(qubits)]
    return Draft(Reflections(qubits, wires), angles, _FIRST_STEP * np.eye(2 * qubits))


def opening_blocks(draft: Draft, cost: Cost) -> Iterator[Draft]:
    """Yield the circuit with a new first block, for a cost that counts the ones in U†ψ.

    Where its control is 1, such a block turns its target towards 0. The gain is the fall in the
    probability that both are 1.
    """
    qubits = draft.form.qubits
    state = cost.states(draft.form, draft.angles)[0][None]
    sites = np.array([(0, a, b) for a, b in permutations(range(qubits), 2)], dtype=np.int64)
    branch = transitions(state, state, sites)[:, 1, :, 1, :]
    gains = branch[:, 1, 1, None] - _on_grid(branch)
    for index in np.argsort(-gains.max(axis=1), kind="stable"):
        _, control, target = sites[index]
        # The reflection about half this angle swaps the direction of least weight with |1⟩.
        turn = 0.5 * _GRID[np.argmax(gains[index])]
        angles = (2.0 * draft.angles[2 * control], 2.0 * draft.angles[2 * target] - turn)
        yield _with_blocks(draft, qubits, (control, target), angles)


def cancelling_blocks(draft: Draft, cost: Cost) -> Iterator[Draft]:
    """Yield the circuit with two equal blocks more, which leave its state as it is."""
    for row, wires, angles in _cancelling(draft, cost, slice(None)):
        yield _with_blocks(draft, row, wires * 2, angles * 2)


def many_cancelling_blocks(draft: Draft, cost: Cost, *, count: int) -> Draft:
    """Return the circuit with up to `count` such pairs more, each on other qubits.

    Only a sample of the places is rated, and it changes as the circuit grows.
    """
    stride = 1 + draft.form.blocks * draft.form.qubits // _SAMPLE
    best: dict[tuple[int, int], _Insertion] = {}
    for insertion in _cancelling(draft, cost, slice(draft.form.blocks % stride, None, stride)):
        best.setdefault(insertion[1], insertion)
        if len(best) == count:
            break
    for row, wires, angles in sorted(best.values(), reverse=True):
        draft = _with_blocks(draft, row, wires * 2, angles * 2)
    return draft


def _cancelling(draft: Draft, cost: Cost, sample: slice) -> Iterator[_Insertion]:
    """Yield the places for two equal blocks, the best first.

    Moved apart, they rotate each qubit under the control of the other. The expected gain is the
    square of the slope, over the probability of the control.
    """
    form = draft.form
    places = [(form.qubits, a, b) for a, b in combinations(range(form.qubits), 2)]
    for row in range(form.qubits, len(form.wires)):
        own = set(form.wires[row].tolist())
        places += [(row + 1, a, b) for a, b in combinations(range(form.qubits), 2) if {a, b} & own]
    sites = np.array(places[sample], dtype=np.int64)
    states, costates = cost.trails(draft)
    mixed, pure = transitions(costates, states, sites), transitions(states, states, sites)
    swap = (0, 2, 1, 4, 3)
    by_second = _controlled_gains(mixed, pure)
    by_first = _controlled_gains(mixed.transpose(swap), pure.transpose(swap))
    for index in np.argsort(-(by_first.max(axis=1) + by_second.max(axis=1)), kind="stable"):
        angles = (_GRID[np.argmax(by_first[index])], _GRID[np.argmax(by_second[index])])
        place, a, b = sites[index].tolist()
        yield place, (a, b), angles


def fewer_blocks(draft: Draft, cost: Cost) -> Iterator[Draft]:
    """Yield the circuit with one block less.

    If the state has no part w in one of the block's four product vectors, the block acts as
    reflections of single qubits, which its predecessors absorb. Otherwise the cost rises by about
    4 (Ē ⟨φ|w⟩⟨w|φ⟩ + ⟨Aφ|w⟩⟨w|φ⟩), for a typical excitation energy Ē.
    """
    form = draft.form
    rows = np.arange(form.qubits, len(form.wires))
    states, costates = cost.trails(draft)
    sites = np.column_stack([rows, form.wires[rows]])
    damage = transitions(_TYPICAL_EXCITATION_HA * states - costates, states, sites)
    losses = []
    for turn_first, turn_second in ((0, 0), (0, 1), (1, 0), (1, 1)):
        first = cosines_and_sines(draft.angles[2 * rows] + 0.5 * PI * turn_first)
        second = cosines_and_sines(draft.angles[2 * rows + 1] + 0.5 * PI * turn_second)
        losses.append(_along(_along(damage.transpose(1, 3, 2, 4, 0), *first), *second))
    for index in np.argsort(np.array(losses).T.ravel(), kind="stable"):
        block, variant = divmod(int(index), 4)
        yield _without_block(draft, form.qubits + block, (variant & 1, variant >> 1))


def _controlled_gains(mixed: Reals, pure: Reals) -> Reals:
    """Rate a rotation of each site's first qubit, for each direction of control by its second."""
    slopes = _on_grid(mixed[:, 1, :, 0, :] - mixed[:, 0, :, 1, :])
    weights = _on_grid(pure[:, 0, :, 0, :] + pure[:, 1, :, 1, :])
    return slopes * slopes / (weights + _RAREST_BRANCH)


def _on_grid(matrices: Reals) -> Reals:
    """Return ⟨u|M|u⟩ for each 2 × 2 matrix M, and each direction u of the grid."""
    return _along(matrices.transpose(1, 2, 0)[..., None], *cosines_and_sines(_GRID))


def _along(matrix: Reals, cosines: Reals, sines: Reals) -> Reals:
    """Return ⟨u|M|u⟩ over the first two axes of M, for u = (-sine, cosine)."""
    crossed = sines * cosines * (matrix[0, 1] + matrix[1, 0])
    return np.asarray(sines * sines * matrix[0, 0] - crossed + cosines * cosines * matrix[1, 1])


def _with_blocks(draft: Draft, row: int, wires: Sequence[int], angles: Sequence[float]) -> Draft:
    form, places = draft.form, [2 * row] * len(angles)
    inverse = np.insert(np.insert(draft.inverse_hessian, places, 0.0, 0), places, 0.0, 1)
    new = np.arange(2 * row, 2 * row + len(angles))
    inverse[new, new] = _FIRST_STEP
    grown = Reflections(form.qubits, np.insert(form.wires, places, wires).reshape(-1, 2))
    return Draft(grown, np.insert(draft.angles, places, angles), np.ascontiguousarray(inverse))


def _without_block(draft: Draft, row: int, mirrored: tuple[int, int]) -> Draft:
    """Remove a block. Where `mirrored`, keep its reflection of that qubit, in earlier angles."""
    form, angles = draft.form, draft.angles.copy()
    signs = np.ones(len(angles))
    for side in np.flatnonzero(mirrored):
        qubit, mirror = form.wires[row, side], angles[2 * row + side]
        opening, _, *later = np.flatnonzero(form.wires[:row] == qubit)
        angles[opening] = mirror - angles[opening]
        angles[later] = 2.0 * mirror - angles[later]
        signs[[opening, *later]] = -1.0
    kept = np.delete(np.arange(len(angles)), [2 * row, 2 * row + 1])
    inverse = (signs[:, None] * draft.inverse_hessian * signs)[np.ix_(kept, kept)]
    return Draft(Reflections(form.qubits, np.delete(form.wires, row, 0)), angles[kept], inverse)
