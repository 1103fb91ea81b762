"""One attempt at the lowest energy: what it minimises, by which method, and what that has cost."""

from dataclasses import dataclass, field
from functools import partial

import numpy as np

from producers.chemistry.engine.arithmetic import Reals, dot
from producers.chemistry.engine.descent import Objective, Point, adam, bfgs
from producers.chemistry.engine.determinants import Matrix
from producers.chemistry.engine.encoding import Encoding
from producers.chemistry.engine.fermions import Operator
from producers.chemistry.engine.ladder import Ladder
from producers.chemistry.engine.measurement import Problem, projection
from producers.chemistry.engine.rotations import Rotations
from producers.chemistry.search.device import device_objective
from producers.chemistry.search.scipy_methods import minimise_with_scipy
from producers.chemistry.settings import PORTABLE_BACKEND, Search
from producers.chemistry.standing import Standing

Form = Rotations | Ladder
"""An ansatz: angles to a state, and the energy's gradient."""

_BELOW_REFERENCE_HA = -1e-8


@dataclass(frozen=True)
class Setting:
    """What all attempts of one search share."""

    search: Search
    problem: Problem
    hamiltonian: Matrix
    """On every determinant that the ansatz can reach."""
    encoding: Encoding | None
    goal_mha: float
    """The gap at which to stop; zero never stops a search."""

    def standing(self, state: Reals) -> Standing:
        inside = projection(self.problem, self.hamiltonian.space.determinants, state[None])
        return Standing(self.hamiltonian.expectation(state), inside)


@dataclass(frozen=True)
class Found:
    form: Form
    point: Point
    standing: Standing
    energies: list[float]

    @property
    def strayed(self) -> bool:
        """Whether it was drawn to another sector, as only a penalty can prevent."""
        return self.standing.leaks or self.standing.energy < _BELOW_REFERENCE_HA


@dataclass
class Attempt:
    """`operator` and `matrix` are what it minimises: the Hamiltonian, perhaps with a penalty."""

    setting: Setting
    operator: Operator
    matrix: Matrix
    energies: list[float] = field(default_factory=list)
    """The lowest so far, after each evaluation."""
    _latest: tuple[Form, Reals, Reals, Reals] | None = None

    def states(self, form: Form, angles: Reals) -> tuple[Reals, Reals]:
        """The state, and the matrix applied to it. A minimiser mostly ends where it last looked."""
        latest = self._latest
        if latest is None or latest[0] is not form or not np.array_equal(latest[1], angles):
            state = form.state(angles)
            latest = self._latest = form, angles.copy(), state, self.matrix.apply(state)
        return latest[2], latest[3]

    def start(self, form: Form, angles: Reals, inverse_hessian: Reals) -> Point:
        return Point(angles, *self._objective(form)(angles), inverse_hessian)

    def minimise(self, form: Form, point: Point, *, tolerance: float) -> Point:
        search, objective = self.setting.search, self._objective(form)
        if search.optimizer == "bfgs":
            return bfgs(objective, point, tolerance=tolerance, max_iterations=search.max_iter)
        method = (
            partial(adam, learning_rate=search.learning_rate)
            if search.optimizer == "adam"
            else partial(minimise_with_scipy, method=search.optimizer)
        )
        return method(objective, point, tolerance=tolerance, max_iterations=search.max_iter)

    def found(self, form: Form, point: Point) -> Found:
        state, _ = self.states(form, point.angles)
        return Found(form, point, self.setting.standing(state), self.energies)

    def _objective(self, form: Form) -> Objective:
        setting = self.setting
        evaluate: Objective = partial(self._evaluate, form)
        if setting.search.backend != PORTABLE_BACKEND and setting.encoding is not None:
            evaluate = device_objective(
                setting.search.backend,
                self.operator,
                form,
                encoding=setting.encoding,
                start=setting.problem.sector.start,
            )

        def objective(angles: Reals) -> tuple[float, Reals]:
            energy, gradient = evaluate(angles) if len(angles) else self._evaluate(form, angles)
            self.energies.append(min([energy, *self.energies[-1:]]))
            return energy, gradient

        return objective

    def _evaluate(self, form: Form, angles: Reals) -> tuple[float, Reals]:
        state, costate = self.states(form, angles)
        return dot(state, costate), form.gradient(angles, state, costate)
