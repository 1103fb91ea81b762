"""What a search for a short circuit aims at, and the account that it keeps of its work."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial

import numpy as np

from producers.chemistry.engine.arithmetic import Masks, Reals, dot
from producers.chemistry.engine.descent import Objective, Point, bfgs
from producers.chemistry.engine.determinants import Matrix
from producers.chemistry.engine.exact import Linear, has_lower_state
from producers.chemistry.engine.sector import SectorProblem
from producers.chemistry.tiers import Grade, grade_state

_FLAT = 1e-7  # Ha per radian
_TOLERATED_INFIDELITY = 0.04
_STRONGEST_PULL_HA = 1.0
_PENALTIES_HA = (0.0, 0.03125, 0.125, 0.5, 2.0, 8.0, 32.0, 128.0)
_WORTH_GRADING = 4.0  # A state is graded only once the operator gives less than this many goals.
_SAFETY = 0.999999  # The entry simulates the gates, and rounds otherwise than the search does.
_OVERHEAD = 20_000  # The interpreter's share of one evaluation, in updates of an amplitude.


@dataclass(frozen=True)
class Target:
    """The exact state, and an operator to minimise, whose least value is 0 at that state."""

    exact: Reals
    operator: Linear
    grade: Callable[[Reals], Grade]
    goal_ha: float

    def slack(self, state: Reals, value: float) -> float:
        """Return the hartrees by which a state is within the goal; 0 if it is not, or if it leaks.

        `value` is the operator's expectation in the state.
        """
        if value > _WORTH_GRADING * self.goal_ha:
            return 0.0
        grade = self.grade(state)
        return 0.0 if grade.leaks else max(0.0, _SAFETY * self.goal_ha - 0.001 * grade.gap_mha)


def aim(
    problem: SectorProblem, exact: Reals, hamiltonian: Matrix, order: Masks, *, goal_mha: float
) -> Target:
    """Return the target for vectors v of which v[order] lists the determinants of `hamiltonian`.

    The operator is H + λ (1 - |ψ⟩⟨ψ|) + μ (1 - P). The pull λ towards the exact state ψ holds the
    leak down where other states lie close. P projects on the target sector, and the penalty μ is
    the least that leaves no lower state outside it: for most molecules, none.
    """
    determinants, places = hamiltonian.space.determinants, np.argsort(order)
    inside = order[np.searchsorted(determinants, problem.hamiltonian.space.determinants)]
    spread = np.zeros(len(order))
    spread[inside] = exact
    pull = min(_STRONGEST_PULL_HA, 0.001 * goal_mha / _TOLERATED_INFIDELITY)

    def operator(penalty: float, state: Reals) -> Reals:
        result = hamiltonian.apply(state[order])[places] + (pull + penalty) * state
        if penalty:
            result[inside] -= penalty * problem.project(state[inside])
        return result - pull * dot(spread, state) * spread

    def grade(state: Reals) -> Grade:
        listed = state[order]
        return grade_state(problem, determinants, listed[None], hamiltonian.expectation(listed))

    for penalty in _PENALTIES_HA:
        if not has_lower_state(partial(operator, penalty), len(order)):
            break
    return Target(spread, partial(operator, penalty), grade, 0.001 * goal_mha)


@dataclass
class Effort:
    """A search counts its work and does not time it, so that it ends alike on every machine."""

    work: int = 0
    """This is in updates of an amplitude, of which a core makes some 300 million a second."""
    evaluations: int = 0
    iterations: int = 0
    energies: list[float] = field(default_factory=list)
    """The minimised operator's value after each change to the circuit."""

    def counted(self, objective: Objective, work: int) -> Objective:
        """Return an objective that charges this much work for each of its evaluations."""

        def charged(angles: Reals) -> tuple[float, Reals]:
            self.evaluations += 1
            self.work += work + _OVERHEAD
            return objective(angles)

        return charged

    def descend(self, objective: Objective, point: Point, iterations: int) -> Point:
        """Run BFGS for at most this many iterations."""
        lower = bfgs(objective, point, _FLAT, iterations)
        self.iterations += lower.iterations - point.iterations
        return lower
