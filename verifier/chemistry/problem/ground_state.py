"""Finds the lowest energy of a problem's spin, in any symmetry, without PySCF.

Integrals that do not state `excitation_ha` get their label from this, and tables must be derived
on machines that have no PySCF. A state is a matrix C of alpha strings by beta strings.
"""

from itertools import combinations, product
from typing import Any

import numpy as np
from scipy import sparse

from ledger.formats.chemistry.documents import Integrals
from verifier.chemistry.problem import eigensolver
from verifier.chemistry.problem.shapes import require_integrals_shape
from verifier.chemistry.problem.vectors import Array, one_body, random_unit_vector, two_body

_RESIDUAL_HA = 1e-7


def energy_ha(integrals: Integrals, digest: str) -> float:
    """Return the minimum of ⟨ψ|H|ψ⟩ over all states with the problem's electrons and total spin."""
    require_integrals_shape(integrals)
    size, alpha, beta = (
        integrals.active_orbitals,
        integrals.alpha_electrons,
        integrals.beta_electrons,
    )
    up, down = _excitations(size, alpha), _excitations(size, beta)
    repulsion = two_body(integrals)
    hopping = one_body(integrals) - np.einsum("prrq->pq", repulsion) / 2
    pairs = list(product(range(size), range(size)))
    fields = [{pq: _weighted(repulsion[pq], spin) for pq in pairs} for spin in (up, down)]
    own_up, own_down = (
        _weighted(hopping, spin) + sum(spin[pq] @ field[pq] for pq in pairs) / 2
        for spin, field in zip((up, down), fields, strict=True)
    )
    shape = (own_up.shape[0], own_down.shape[0])
    # E_pq reads only the strings that hold orbital q, and writes only those that hold p.
    moves = {pq: up[pq].tocoo() for pq in pairs}

    def mixed(state: Array, on_down: dict[tuple[int, int], Any]) -> Array:
        image = np.zeros(shape)
        for pq, move in moves.items():
            image[move.row] += move.data[:, None] * (on_down[pq] @ state[move.col].T).T
        return image

    def apply(vector: Array) -> Array:
        state = vector.reshape(shape)
        return np.ravel(own_up @ state + (own_down @ state.T).T + mixed(state, fields[1]))

    def project(vector: Array) -> Array:
        """Remove each higher spin by Löwdin's method, where S₋S₊ = Nβ - Σ Eα_pq Eβ_qp."""
        state = vector.reshape(shape)
        for flips in range(min(beta, size - alpha), 0, -1):
            excess = beta * state - mixed(state, {(p, q): down[q, p] for p, q in pairs})
            state = state - excess / (flips * (alpha - beta + flips + 1))
        return state.ravel()

    filled_up, filled_down = (
        np.array([spin[p, p].diagonal() for p in range(size)]) for spin in (up, down)
    )
    diagonal = own_up.diagonal()[:, None] + own_down.diagonal()
    diagonal += filled_up.T @ np.einsum("ppqq->pq", repulsion) @ filled_down
    start = random_unit_vector(diagonal.size, digest)
    lowest, _ = eigensolver.lowest(apply, diagonal.ravel(), start, project, tolerance=_RESIDUAL_HA)
    return integrals.core_ha + lowest


def _excitations(orbitals: int, electrons: int) -> dict[tuple[int, int], Any]:
    """Return the sparse matrix of each E_pq = a†_p a_q on the strings of one spin."""
    strings = np.sort([sum(1 << i for i in c) for c in combinations(range(orbitals), electrons)])
    matrices = {}
    for p, q in product(range(orbitals), repeat=2):
        emptied = strings ^ 1 << q
        sources = np.flatnonzero((strings >> q & 1) & ~(emptied >> p) & 1)
        crossed = np.bitwise_count(emptied[sources] & (((1 << p) - 1) ^ ((1 << q) - 1)))
        targets = np.searchsorted(strings, emptied[sources] | 1 << p)
        entries = (1.0 - 2.0 * (crossed & 1), (targets, sources))
        matrices[p, q] = sparse.csr_array(entries, shape=(strings.size, strings.size))
    return matrices


def _weighted(weights: Array, matrices: dict[tuple[int, int], Any]) -> Any:
    """Return Σ w_pq E_pq."""
    terms = (weights[pq] * matrix for pq, matrix in matrices.items() if weights[pq])
    return sum(terms, start=0 * matrices[0, 0])
