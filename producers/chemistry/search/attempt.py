"""One attempt at the lowest energy: what it minimises, by which method, and what that has cost."""

from dataclasses import dataclass, field
from functools import partial

import numpy as np

from producers.chemistry.engine.arithmetic import Reals, dot
from producers.chemistry.engine.descent import Objective, Point, adam, bfgs
from producers.chemistry.engine.determinants import Matrix
from producers.chemistry.engine.encoding import Encoding
from producers.chemistry.engine.exchanges import Exchanges
from producers.chemistry.engine.fermions import Operator
from producers.chemistry.engine.ladder import Ladder
from producers.chemistry.engine.rotations import Rotations
from producers.chemistry.engine.sector import SectorProblem
from producers.chemistry.search.device import device_objective
from producers.chemistry.search.scipy_methods import minimise_with_scipy
from producers.chemistry.settings import PORTABLE_BACKEND, Search
from producers.chemistry.tiers import Grade, grade_state

Form = Rotations | Ladder | Exchanges
"""A variational form turns angles into a state, and gives the gradient of its energy."""

_BELOW_REFERENCE_HA = -1e-8


@dataclass(frozen=True)
class SearchContext:
    """The values that all attempts of one search share."""

    search: Search
    problem: SectorProblem
    hamiltonian: Matrix
    """This is H on every determinant that the ansatz can reach."""
    encoding: Encoding | None
    goal_mha: float
    """This is the gap that the search aims to come below."""

    @property
    def stop_mha(self) -> float:
        """Return the gap below which the search stops, which is zero if it never stops early."""
        return self.goal_mha if self.search.early_stop else 0.0


@dataclass(frozen=True)
class Found:
    """The end of one attempt, with the lowest energy so far after each of its evaluations."""

    form: Form
    point: Point
    grade: Grade
    energies: list[float]

    @property
    def strayed(self) -> bool:
        """Say whether the state was drawn to another sector, which only a penalty prevents."""
        return self.grade.leaks or self.grade.energy < _BELOW_REFERENCE_HA


@dataclass
class Attempt:
    """One minimisation of `operator`, which is H or H plus a penalty. `matrix` is its matrix."""

    context: SearchContext
    operator: Operator
    matrix: Matrix
    energies: list[float] = field(default_factory=list)
    """Each evaluation appends the lowest energy that has been seen so far."""
    _latest: tuple[Form, Reals, Reals, Reals] | None = None

    def states(self, form: Form, angles: Reals) -> tuple[Reals, Reals]:
        """Return ψ and Hψ. The latest are kept, since a minimiser often ends where it last was."""
        latest = self._latest
        if latest is None or latest[0] is not form or not np.array_equal(latest[1], angles):
            state = form.state(angles)
            latest = self._latest = form, angles.copy(), state, self.matrix.apply(state)
        return latest[2], latest[3]

    def start(self, form: Form, angles: Reals, inverse_hessian: Reals) -> Point:
        """Evaluate the first angles, and return the point from which to minimise."""
        return Point(angles, *self._objective(form)(angles), inverse_hessian)

    def minimise(self, form: Form, point: Point, *, tolerance: float) -> Point:
        """Run the search's optimiser until no slope exceeds `tolerance`, or to its limit."""
        search, objective = self.context.search, self._objective(form)
        if search.optimizer == "bfgs":
            return bfgs(objective, point, tolerance, search.max_iter)
        if search.optimizer == "adam":
            return adam(objective, point, tolerance, search.max_iter, search.learning_rate)
        return minimise_with_scipy(objective, point, tolerance, search.max_iter, search.optimizer)

    def found(self, form: Form, point: Point) -> Found:
        """Grade the state at a point by its true energy, without any penalty."""
        state, _ = self.states(form, point.angles)
        problem, hamiltonian = self.context.problem, self.context.hamiltonian
        energy = hamiltonian.expectation(state)
        grade = grade_state(problem, hamiltonian.space.determinants, state[None], energy)
        return Found(form, point, grade, self.energies)

    def _objective(self, form: Form) -> Objective:
        context = self.context
        evaluate: Objective = partial(self._evaluate, form)
        if context.search.backend != PORTABLE_BACKEND and context.encoding is not None:
            assert not isinstance(form, Exchanges)
            backend, start = context.search.backend, context.problem.sector.start
            evaluate = device_objective(backend, self.operator, form, context.encoding, start)

        def objective(angles: Reals) -> tuple[float, Reals]:
            energy, gradient = evaluate(angles) if len(angles) else self._evaluate(form, angles)
            self.energies.append(min([energy, *self.energies[-1:]]))
            return energy, gradient

        return objective

    def _evaluate(self, form: Form, angles: Reals) -> tuple[float, Reals]:
        state, costate = self.states(form, angles)
        return dot(state, costate), form.gradient(angles, state, costate)
