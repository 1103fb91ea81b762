"""Each fast kernel against a plain version."""

import math

import numpy as np
import pytest
from scipy.linalg import expm
from support.chemistry import stored

from ledger.formats.chemistry import codec
from ledger.formats.chemistry.documents import Integrals
from producers.chemistry.engine import kernels
from producers.chemistry.engine.arithmetic import cosines_and_sines, uniform
from producers.chemistry.engine.binary import echelon, null_space, parity
from producers.chemistry.engine.descent import Point, adam, bfgs
from producers.chemistry.engine.determinants import build_matrix, build_space
from producers.chemistry.engine.fermions import (
    electronic_hamiltonian,
    sector_penalty,
    spin_excess,
)
from producers.chemistry.engine.ladder import Ladder
from producers.chemistry.engine.rotations import Rotations, pool_gradients
from producers.chemistry.engine.sector import pose

MODES = 6
EVERYTHING = np.arange(1 << MODES)


@pytest.fixture(autouse=True, params=[0, math.inf], ids=["compiled", "interpreted"])
def both_ways(request, monkeypatch):
    monkeypatch.setattr(kernels, "_allowance", request.param)
    monkeypatch.setattr(kernels, "_LARGEST_INTERPRETED_CALL", request.param)


def annihilator(mode):
    matrix = np.zeros((1 << MODES,) * 2)
    for state in EVERYTHING[EVERYTHING >> mode & 1 == 1].tolist():
        matrix[state ^ 1 << mode, state] = (-1) ** parity(state & (1 << mode) - 1)
    return matrix


A = np.array([annihilator(mode) for mode in range(MODES)])


def dense(operator):
    matrix = build_matrix(operator, build_space(EVERYTHING, modes=MODES, symmetries=()))
    return np.array([matrix.apply(row) for row in np.eye(1 << MODES)])


def random_operator():
    rng = np.random.default_rng(1)
    one, two = rng.normal(size=(3, 3)), rng.normal(size=(3,) * 4)
    for axes in [(1, 0, 2, 3), (0, 1, 3, 2), (2, 3, 0, 1)]:
        two = two + two.transpose(axes)
    return one + one.T, two


def slopes_by_difference(form, matrix, angles):
    def energy(at):
        return matrix.expectation(form.state(at))

    moves = 1e-5 * np.eye(len(angles))
    return [(energy(angles + move) - energy(angles - move)) / 2e-5 for move in moves]


def test_sines_and_cosines_match_libm():
    angles = np.concatenate([1e4 * uniform(5000, seed=1, stream=0), np.arange(-8, 9) * np.pi / 4])
    cosines, sines = cosines_and_sines(angles)
    assert np.abs(cosines - np.cos(angles)).max() < 4e-16
    assert np.abs(sines - np.sin(angles)).max() < 4e-16


def test_null_space_is_every_vector_of_even_overlap():
    rng = np.random.default_rng(2)
    for count in range(7):
        rows = rng.integers(64, size=count).tolist()
        even = [v for v in range(64) if not any(parity(v & row) for row in rows)]
        assert echelon(null_space(rows, 6)) == echelon(even)


def test_the_hamiltonian_matches_second_quantisation():
    one, two = random_operator()
    e = np.array(
        [[sum(A[2 * p + s].T @ A[2 * q + s] for s in (0, 1)) for q in range(3)] for p in range(3)]
    )
    plain = 0.7 * np.eye(64) + np.einsum("pq,pqij->ij", one - 0.5 * np.einsum("prrq->pq", two), e)
    plain += 0.5 * np.einsum("pqrs,pqij,rsjk->ik", two, e, e, optimize=True)
    assert dense(electronic_hamiltonian(0.7, one, two)) == pytest.approx(plain, abs=1e-12)


def test_the_spin_operator_and_the_penalty_match_their_definitions():
    raising = sum(A[2 * p].T @ A[2 * p + 1] for p in range(3))
    ups, downs = (sum(a.T @ a for a in A[spin::2]) for spin in (0, 1))
    counts = (ups - 2 * np.eye(64)) ** 2 + (downs - np.eye(64)) ** 2
    assert dense(spin_excess(3)) == pytest.approx(raising.T @ raising)
    assert dense(sector_penalty(3, 2, 1)) == pytest.approx(raising.T @ raising + counts)


def test_rotations_match_matrix_exponentials():
    space = build_space(EVERYTHING, modes=MODES, symmetries=())
    form = Rotations(space, 0b000111, np.arange(len(space.excitations)))
    angles = uniform(len(form.chosen), seed=3, stream=0)
    plain = space.basis_state(form.start)
    for excitation, angle in zip(form.excitations, angles, strict=True):
        factors = [A[m].T for m in excitation.created] + [
            A[m] for m in excitation.annihilated[::-1]
        ]
        t = np.linalg.multi_dot(factors)
        plain = expm(angle * (t - t.T)) @ plain
    assert form.state(angles) == pytest.approx(plain, abs=1e-13)


def test_adjoint_gradients_match_finite_differences():
    space = build_space(EVERYTHING, modes=MODES, symmetries=())
    matrix = build_matrix(electronic_hamiltonian(0.0, *random_operator()), space)
    rotations = Rotations(space, 0b000111, np.arange(len(space.excitations)))
    ladder = Ladder(MODES, 2, 0b000111, np.random.default_rng(0).permutation(64))
    for form, count in [(rotations, len(rotations.chosen)), (ladder, 3 * MODES)]:
        angles = uniform(count, seed=4, stream=0)
        state = form.state(angles)
        found = form.gradient(angles, state, matrix.apply(state))
        assert found == pytest.approx(slopes_by_difference(form, matrix, angles), abs=1e-7)


def test_pool_gradients_are_the_slopes_of_appended_rotations():
    problem = pose(codec.load(Integrals, stored("LiH")["integrals.json"]))
    matrix, space = problem.hamiltonian, problem.hamiltonian.space
    pool = np.arange(len(space.excitations))
    angles = uniform(len(pool), seed=5, stream=0)
    state = Rotations(space, problem.sector.start, pool).state(angles)
    twice = Rotations(space, problem.sector.start, np.tile(pool, 2))
    plain = slopes_by_difference(twice, matrix, np.append(angles, 0 * angles))[len(pool) :]
    assert pool_gradients(space, state, matrix.apply(state)) == pytest.approx(plain, abs=1e-8)


@pytest.mark.parametrize("reps", range(4))
def test_neutral_ladder_angles_give_the_start_state(reps):
    for start in range(16):
        ladder = Ladder(4, reps, start, np.arange(16))
        assert abs(ladder.state(ladder.neutral_angles())[start]) == pytest.approx(1)


def test_the_spin_projector_keeps_exactly_the_singlets():
    problem = pose(codec.load(Integrals, stored("LiH")["integrals.json"]))
    rows = np.eye(len(problem.excess.diagonal))
    values, vectors = np.linalg.eigh([problem.excess.apply(row) for row in rows])
    singlets = vectors[:, values < 1e-9]
    assert np.array([problem.project(row) for row in rows]) == pytest.approx(singlets @ singlets.T)


def test_the_minimisers_find_rosenbrocks_minimum():
    from scipy.optimize import rosen, rosen_der

    def objective(x):
        return rosen(x), rosen_der(x)

    start = np.array([-1.2, 1.0])
    point = Point(start, *objective(start), np.eye(2))
    assert bfgs(objective, point, tolerance=1e-7, max_iterations=200).angles == pytest.approx(1)
    found = adam(objective, point, tolerance=1e-5, max_iterations=5000, learning_rate=0.1)
    assert found.angles == pytest.approx(1, abs=1e-3)
