"""Searches a small register for the fewest blocks, of one CZ each, that reach a target.

The circuit first grows backwards from the exact state, so as to bring that state to |0…0⟩. Counting
the ones that remain rewards each gate, even the first of several that only together change the
energy. Then blocks are removed while the energy allows it, and moved when it does not.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from itertools import compress, islice

import numpy as np

from producers.chemistry.engine.arithmetic import Reals, dot, uniform
from producers.chemistry.engine.descent import Objective, Point
from producers.chemistry.engine.reflections import Reflections
from producers.chemistry.search import block_edits as edits
from producers.chemistry.search.block_edits import Cost, Draft
from producers.chemistry.search.target import Effort, Target

_HEATS = ((8, 12), (3, 30), (1, 80))
"""In each heat of a race, this many drafts descend for this many iterations."""
_WORK_OF_A_START = 1_500_000_000
_MOST_WORK_TO_GROW = 80_000_000_000
_LARGE = 400_000  # From this many blocks times amplitudes, a circuit grows by batches.
_BATCH = 24  # A batch has a pair of blocks for each this many in the circuit.
_PATIENCE = 8  # After this many moves that gain less than 1%, a circuit is left as it is.
_NEAR = 4.0  # A growing circuit is fitted to the energy once that is within this many goals.
_UPHILL = 1.05  # A move may raise the energy by this factor, to leave a local minimum.
_FITTING, _POLISHING = 200, 1000


@dataclass(frozen=True)
class Fit:
    """A circuit, at the point to which a cost has been minimised."""

    form: Reflections
    point: Point

    @property
    def draft(self) -> Draft:
        return Draft(self.form, self.point.angles, self.point.inverse_hessian)


@dataclass
class BlockSearch:
    """One problem's search. `start` is the basis state of the start determinant."""

    target: Target
    qubits: int
    start: int
    seed: int
    effort: Effort = field(default_factory=Effort)
    _draws: int = 0

    def run(self, *, most_blocks: int, starts: int) -> Fit | None:
        """Return the shortest circuit, or None if `most_blocks` did not reach the target."""
        fits: list[tuple[Fit, list[float]]] = []
        for attempt in range(starts):
            self.effort.energies = []
            if grown := self._grow(most_blocks, varied=attempt > 0):
                allowed = self.effort.work + _WORK_OF_A_START
                fits.append((self._shrink(grown, allowed), self.effort.energies))
            if self.effort.work > starts * _WORK_OF_A_START or (grown and not grown.form.blocks):
                break
        if not fits:
            return None
        best, self.effort.energies = min(fits, key=lambda f: (f[0].form.blocks, f[0].point.energy))
        if best.form.blocks << self.qubits >= _LARGE:
            return best
        polished = self._descend(self._energy, best, _POLISHING)
        return polished if self._arrived(polished) else best

    def state(self, fit: Fit) -> Reals:
        """Return the state that a circuit makes."""
        return fit.form.apply(fit.point.angles, self._energy.source, backwards=False)

    @property
    def _energy(self) -> Cost:
        return Cost(np.eye(1, 1 << self.qubits)[0], self.target.operator, backwards=False)

    def _grow(self, most_blocks: int, *, varied: bool) -> Fit | None:
        ones = np.bitwise_count(np.arange(1 << self.qubits)).astype(float)
        energy = self._energy
        counting = Cost(self.target.exact, lambda state: ones * state, backwards=True)
        allowed = self.effort.work + _MOST_WORK_TO_GROW
        fit = self._race(counting, [edits.product_state(self.qubits, self.start)])
        while True:
            judged = self._begin(energy, fit.draft)
            near = judged.point.energy < _NEAR * self.target.goal_ha
            if near:
                judged = self._descend(energy, judged, _FITTING)
            self.effort.energies.append(judged.point.energy)
            if self._arrived(judged):
                return judged
            if fit.form.blocks >= most_blocks or self.effort.work > allowed or self.qubits < 2:
                return None
            if fit.form.blocks << self.qubits < _LARGE:
                fit = self._one_step_longer(fit, counting, varied=varied)
            elif near:
                count = 1 + fit.form.blocks // (2 * _BATCH)
                longer = edits.many_cancelling_blocks(judged.draft, energy, count=count)
                fit = self._begin(energy, longer)
            else:
                count = 1 + fit.form.blocks // _BATCH
                longer = edits.many_cancelling_blocks(fit.draft, counting, count=count)
                fit = self._race(counting, [longer], _HEATS[2:])

    def _one_step_longer(self, fit: Fit, counting: Cost, *, varied: bool) -> Fit:
        """Add one block at the start, or two anywhere, whichever gains more for each."""
        one, two = (
            self._race(counting, self._some(drafts) if varied else drafts, _HEATS[1:])
            for drafts in (
                edits.opening_blocks(fit.draft, counting),
                edits.cancelling_blocks(fit.draft, counting),
            )
        )
        gains = [fit.point.energy - each.point.energy for each in (one, two)]
        return one if 2.0 * gains[0] > gains[1] else two

    def _shrink(self, best: Fit, allowed: int) -> Fit:
        """Remove a block from the best circuit, and move others until the target is met again."""
        while best.form.blocks and self.effort.work <= allowed:
            fit = self._race(self._energy, edits.fewer_blocks(best.draft, self._energy))
            failures = 0
            while not self._arrived(fit):
                if failures == min(_PATIENCE, fit.form.blocks) or self.effort.work > allowed:
                    return best
                moved = self._moved(fit)
                failures = 0 if moved.point.energy < 0.99 * fit.point.energy else failures + 1
                if moved.point.energy < _UPHILL * fit.point.energy:
                    fit = moved
            best = fit
            self.effort.energies.append(best.point.energy)
        return best

    def _moved(self, fit: Fit) -> Fit:
        """Add two blocks where they gain most, and remove the two that are then needed least."""
        for edit in (edits.cancelling_blocks, edits.fewer_blocks, edits.fewer_blocks):
            fit = self._race(self._energy, self._some(edit(fit.draft, self._energy)))
        return fit

    def _some(self, drafts: Iterable[Draft]) -> list[Draft]:
        """Pass over half the drafts, by the seed, so that a repeated search takes another path."""
        self._draws += 1
        kept = uniform(2 * _HEATS[0][0], seed=self.seed, stream=self._draws) > 0.0
        leading = list(islice(drafts, len(kept)))
        return list(compress(leading, kept)) or leading

    def _race(
        self, cost: Cost, drafts: Iterable[Draft], heats: Sequence[tuple[int, int]] = _HEATS
    ) -> Fit:
        """Minimise several drafts a little, and the leaders further. Return the winner."""
        fits = [self._begin(cost, draft) for draft in islice(drafts, heats[0][0])]
        for runners, iterations in heats:
            fits = [self._descend(cost, fit, iterations) for fit in fits[:runners]]
            fits.sort(key=lambda fit: fit.point.energy)
        return fits[0]

    def _begin(self, cost: Cost, draft: Draft) -> Fit:
        value, gradient = self._objective(cost, draft.form)(draft.angles)
        return Fit(draft.form, Point(draft.angles, value, gradient, draft.inverse_hessian))

    def _descend(self, cost: Cost, fit: Fit, iterations: int) -> Fit:
        objective = self._objective(cost, fit.form)
        return Fit(fit.form, self.effort.descend(objective, fit.point, iterations))

    def _objective(self, cost: Cost, form: Reflections) -> Objective:
        def evaluate(angles: Reals) -> tuple[float, Reals]:
            state, costate = cost.states(form, angles)
            gradient = form.gradient(angles, state, costate, backwards=cost.backwards)
            return dot(state, costate), gradient

        return self.effort.counted(evaluate, len(form.wires) << self.qubits)

    def _arrived(self, fit: Fit) -> bool:
        return self.target.slack(self.state(fit), fit.point.energy) > 0.0
