"""Selected CI and SQD, against PySCF and against qiskit-addon-sqd's own eigensolver."""

import numpy as np
import pytest
from support.states import Model, chain, random_model, sampled_counts

from producers.chemistry.state import selected_ci, slater_condon, sqd
from producers.chemistry.state.hamiltonian import Hamiltonian, price, signed, unpack


@pytest.mark.parametrize("spin", [0, 2])
def test_selected_ci_falls_to_the_exact_energy(spin):
    model = chain(6, spin=spin)
    tensors, (exact, vector) = unpack(model.integrals), model.ground_state()
    states = [selected_ci.select(tensors, size) for size in (1, 10, 100, 10_000)]
    energies = [price(state, tensors)[0] for state in states]
    assert [len(state) for state in states[:3]] == [1, 10, 100]
    assert energies == sorted(energies, reverse=True)
    largest = np.abs(vector) >= np.sort(np.abs(vector).ravel())[-100]
    assert energies[2] <= model.fci_values(vector * largest)[0], (
        "it beats the exact state's best 100"
    )
    assert energies[3] == pytest.approx(exact, abs=1e-9)


def test_the_start_is_found_when_the_orbitals_are_not_in_order_of_energy():
    model, order = chain(6), [5, 0, 3, 1, 4, 2]
    mixed = Model(model.one[np.ix_(order, order)], model.two[np.ix_(*[order] * 4)], 0.0, (3, 3))
    assert selected_ci.lowest_determinant(unpack(mixed.integrals)) == (0b101010, 0b101010)


@pytest.mark.parametrize("threshold", [0.0, 0.08])
def test_the_screened_couplings_are_the_large_elements_of_a_column_of_h(threshold):
    model = random_model(6, (3, 2))
    tensors, (alpha, beta) = unpack(model.integrals), model.strings()
    alpha, beta = np.repeat(alpha, len(beta)), np.tile(beta, len(alpha))
    unit = np.eye(len(alpha))[137]
    column = Hamiltonian(tensors, alpha.astype(np.uint64), beta.astype(np.uint64)).apply(unit)[0]
    large = [i for i, value in enumerate(column) if abs(value) > threshold and i != 137]
    start = signed(alpha[137:138]), signed(beta[137:138]), np.ones(1)
    largest = np.abs(tensors.two).max(axis=(2, 3))
    found = slater_condon.strong_couplings(*start, tensors.one, tensors.two, largest, threshold)
    expected = [(alpha[i], beta[i], column[i]) for i in large]
    assert np.allclose(sorted(zip(*found, strict=True)), expected)


def test_the_lowest_state_of_a_subspace_is_the_one_that_the_library_finds():
    fermion = pytest.importorskip("qiskit_addon_sqd.fermion")
    model = chain(6)
    tensors = unpack(model.integrals)
    counts = sampled_counts(model, model.ground_state()[1], 400, flips=0.02)
    alpha, beta = sqd.find_subspace(tensors, counts, sqd.Recovery(most_strings=(8, 8)))
    theirs = fermion.solve_sci((signed(alpha), signed(beta)), model.one, model.two, 6, (3, 3))
    energy, state = sqd.diagonalise(tensors, alpha, beta)
    assert (len(state), energy) == (64, pytest.approx(theirs.energy, abs=1e-8))


def test_uniform_samples_are_even_and_repeatable():
    counts = sqd.uniform_counts(3, 8000, seed=1)
    assert counts == sqd.uniform_counts(3, 8000, seed=1) != sqd.uniform_counts(3, 8000, seed=2)
    assert list(counts) == [f"{value:03b}" for value in range(8)]
    assert all(abs(number - 1000) < 120 for number in counts.values())
