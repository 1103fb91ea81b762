"""Both routes to a state's energy and spin, against PySCF's FCI and selected CI."""

import subprocess
import sys
from unittest.mock import patch

import numpy as np
import pytest
from pyscf.tools import fcidump
from support.states import Model, as_state, random_model, random_rotation

from ledger.formats.chemistry.state.vectors import State
from producers.chemistry.state.hamiltonian import price, unpack
from verifier.chemistry.state import densities
from verifier.chemistry.state.energy import expectations

RANDOM = np.random.default_rng(7)


def assert_both_routes(state, model, expected, rotation=None, threads=1):
    integrals = model.integrals
    verifier = expectations(state, integrals, rotation, threads=threads)
    assert tuple(verifier) == pytest.approx(expected, abs=1e-10)
    tensors = unpack(integrals, rotation, threads)
    for least_share in (0, 2):  # The producer prices it as a matrix, and then as a list.
        with patch("producers.chemistry.state.hamiltonian._LEAST_PRODUCT_SHARE", least_share):
            assert price(state, tensors) == pytest.approx(expected, abs=1e-10)


def sparse_matrix(model, share=0.6):
    shape = [len(strings) for strings in model.strings()]
    matrix = RANDOM.normal(size=shape) * (RANDOM.random(shape) < share)
    matrix[0, 0] = 1
    return matrix


@pytest.mark.parametrize(
    ("size", "electrons"),
    [
        *[(1, (1, 0)), (1, (1, 1)), (4, (2, 2)), (6, (3, 0)), (7, (3, 2)), (11, (3, 1))],
        *[(5, (4, 1)), (6, (2, 4)), (7, (5, 4)), (5, (5, 2)), (4, (4, 4))],
    ],
)
def test_electrons_and_holes_of_each_spin_agree_with_fci(size, electrons):
    model = random_model(size, electrons)
    matrix = sparse_matrix(model)
    assert_both_routes(as_state(*model.strings(), matrix), model, model.fci_values(matrix))


def test_a_complex_state_in_rotated_orbitals():
    model, turn = random_model(6, (4, 2)), random_rotation(6)
    matrix = sparse_matrix(model) + 1j * sparse_matrix(model)
    expected = model.rotated(turn).fci_values(matrix)
    assert_both_routes(as_state(*model.strings(), matrix), model, expected, turn)


def test_a_tolerated_error_in_the_rotation_gains_no_energy():
    model, turn = random_model(6, (3, 3)), random_rotation(6)
    matrix = sparse_matrix(model)
    expected = model.rotated(turn).fci_values(matrix)
    assert_both_routes(as_state(*model.strings(), matrix), model, expected, turn * (1 + 4e-9))


@pytest.mark.parametrize("electrons", [(4, 3), (12, 11), (11, 2)])
def test_a_product_of_strings_agrees_with_selected_ci(electrons):
    model = random_model(14, electrons)
    alpha, beta = (np.sort(RANDOM.choice(each, 60, replace=False)) for each in model.strings())
    matrix = RANDOM.normal(size=(60, 60))
    expected = model.selected_values(alpha, beta, matrix)
    assert_both_routes(as_state(alpha, beta, matrix), model, expected)


@pytest.mark.parametrize("electrons", [(3, 3), (4, 0), (6, 2)])
def test_splitting_the_work_changes_nothing(electrons, monkeypatch):
    monkeypatch.setattr(densities, "TASK_ENTRIES", 300)
    monkeypatch.setattr(densities, "MOST_ENTRIES", 60)
    monkeypatch.setattr("producers.chemistry.state.hamiltonian._SPAN", 7)
    monkeypatch.setattr("producers.chemistry.state.products._ROWS", 3)
    model = random_model(7, electrons)
    matrix = sparse_matrix(model, 0.2 if electrons[1] else 0.9)
    state = as_state(*model.strings(), matrix)
    assert_both_routes(state, model, model.fci_values(matrix), threads=3)


@pytest.mark.slow
def test_the_last_of_64_orbitals():
    """A problem is spread over some of 64 orbitals, in order, which changes no sign."""
    small, places = random_model(10, (4, 3)), [0, 9, 17, 31, 32, 40, 52, 61, 62, 63]
    one, two = np.zeros((64,) * 2), np.zeros((64,) * 4)
    one[np.ix_(places, places)], two[np.ix_(*[places] * 4)] = small.one, small.two
    alpha, beta = (
        np.array([sum(1 << p for i, p in enumerate(places) if s >> i & 1) for s in each], np.uint64)
        for each in small.strings()
    )
    matrix = sparse_matrix(small)
    large = Model(one, two, small.core, small.electrons)
    assert_both_routes(as_state(alpha, beta, matrix), large, small.fci_values(matrix))


@pytest.mark.slow
def test_the_published_impurity_model(reference_data):
    from pyscf import ao2mo

    read = fcidump.read(str(reference_data / "bounds/anderson_4i_28b_32e.fcidump"), verbose=False)
    model = Model(read["H1"], ao2mo.restore(1, read["H2"], 32), read["ECORE"], (16, 16))
    moves = [(0, 0), *((p, q) for p in (13, 14, 15) for q in (16, 17, 18, 19))]
    strings = np.array(sorted((2**16 - 1) ^ (1 << p) ^ (1 << q) for p, q in moves))
    matrix = RANDOM.normal(size=(13, 13))
    expected = model.selected_values(strings, strings, matrix)
    assert_both_routes(as_state(strings, strings, matrix), model, expected)


def test_one_determinant_of_three_unpaired_electrons_is_a_mixture_of_spins():
    state = State(np.array([0b011], np.uint64), np.array([0b100], np.uint64), np.ones((1, 1)))
    found = expectations(state, random_model(3, (2, 1)).integrals)
    assert found.spin_squared == pytest.approx(1.75)


def test_the_verifiers_route_loads_neither_pyscf_nor_a_producer():
    script = "import sys, verifier.chemistry.state.audit; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert [name for name in loaded if name.startswith(("pyscf", "numba", "producers"))] == []
