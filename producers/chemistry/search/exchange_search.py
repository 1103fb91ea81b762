"""Searches a register of any size for the cheapest product of exchanges that reaches a target.

Each round inserts the exchanges that gain most for each gate, and removes those that have come to
be worth less. At the target it goes on, by turns adding a few and pruning back to the target.
"""

import math
from dataclasses import dataclass, field

import numpy as np

from producers.chemistry.engine.arithmetic import Reals, dot
from producers.chemistry.engine.descent import Point
from producers.chemistry.engine.exchanges import Exchanges
from producers.chemistry.search.exchange_edits import Draft, Market, pruned, reframed, with_offers
from producers.chemistry.search.target import Effort, Target

Fit = tuple[Exchanges, Point]

_ITERATIONS = 12
_GROWTH = 6  # A round adds one exchange, and one more for each this many in the circuit.
_REGROWTH = 5  # The same, for a round at the target.
_KEEP = 0.7  # While a circuit grows, it keeps what is worth this share of the last addition.
_SIGNED = 10.0
"""Above this many goals, exchanges keep their fermionic signs. A large one without them is as good
at first, and cheaper, but its products with later ones are wrong, and cost more to mend."""
_PATIENCE = 12
_PROGRESS = 0.999
_MOST_EXCHANGES = 2000
_WORK_TO_SHORTEN = 70_000_000_000
_MOST_WORK = 300_000_000_000


@dataclass
class ExchangeSearch:
    """One problem's search. `start` is the start determinant."""

    target: Target
    market: Market
    start: int
    effort: Effort = field(default_factory=Effort)
    _rounds: int = 0

    def run(self) -> Fit:
        """Return the cheapest circuit found within the target, or else the closest one."""
        empty = Exchanges(self.market.pool, self.start), np.empty(0), np.empty((0, 0))
        fit = self._grow(self._fitted(empty))
        return self._shorten(fit) if fit[0].placed and self.slack(fit) else fit

    def slack(self, fit: Fit) -> float:
        """Return the hartrees by which a circuit is within the target, or 0."""
        form, point = fit
        return self.target.slack(form.state(point.angles), point.energy)

    def _grow(self, fit: Fit) -> Fit:
        lowest, idle = math.inf, 0
        while self.market.pool.exchanges and not self.slack(fit):
            form, point = fit
            lowest, idle = (
                (point.energy, 0) if point.energy < _PROGRESS * lowest else (lowest, idle + 1)
            )
            if (
                idle == _PATIENCE
                or len(form.placed) > _MOST_EXCHANGES
                or self.effort.work > _MOST_WORK
            ):
                break
            fit, worth = self._extended(fit, _GROWTH)
            # Pruning gives back at most half of the round's gain, so that no round undoes itself.
            gain = point.energy - fit[1].energy
            fit = self._pruned(fit, allowance=0.5 * gain, most_worth=_KEEP * worth)
        return fit

    def _shorten(self, best: Fit) -> Fit:
        fit, idle, allowed = best, 0, self.effort.work + _WORK_TO_SHORTEN
        recorded = len(self.effort.energies)
        while idle < _PATIENCE and self.effort.work < allowed:
            slack = self.slack(fit)
            if slack and fit[0].cost < best[0].cost:
                best, idle, recorded = fit, 0, len(self.effort.energies)
            shorter = self._pruned(fit, allowance=slack, most_worth=math.inf)
            if shorter is fit:
                (fit, _), idle = self._extended(fit, _REGROWTH), idle + 1
            else:
                fit = shorter
        del self.effort.energies[recorded:]
        return best

    def _extended(self, fit: Fit, growth: int) -> tuple[Fit, float]:
        """Return the circuit with a round's exchanges more, and the worth of the last of them."""
        form, point = reframed(fit[0]), fit[1]
        self._rounds += 1
        state, count = form.state(point.angles), 1 + len(form.placed) // growth
        offers = self.market.offers(
            form,
            point.angles,
            state,
            self.target.operator(state),
            turn=self._rounds,
            count=count,
            signed=point.energy > _SIGNED * self.target.goal_ha,
        )
        return self._fitted(with_offers(form, point, offers)), offers[-1].worth

    def _pruned(self, fit: Fit, *, allowance: float, most_worth: float) -> Fit:
        draft = pruned(*fit, allowance=allowance, most_worth=most_worth)
        return fit if draft[0] is fit[0] else self._fitted(draft)

    def _fitted(self, draft: Draft) -> Fit:
        form, angles, inverse_hessian = draft

        def evaluate(angles: Reals) -> tuple[float, Reals]:
            state = form.state(angles)
            costate = self.target.operator(state)
            return dot(state, costate), form.gradient(angles, state, costate)

        work = len(form.pool.space.pairs.sign) + 2 * len(form.rotations.space.pairs.sign)
        objective = self.effort.counted(evaluate, work + len(angles) * len(angles))
        point = Point(angles, *objective(angles), inverse_hessian)
        point = self.effort.descend(objective, point, _ITERATIONS)
        self.effort.energies.append(point.energy)
        return form, point
