"""The verifier's route to ⟨H⟩ and ⟨S²⟩: density matrices, contracted with the integrals.

With E_pq = a†_p a_q for one spin, and with real integrals in chemists' order,

    H = core + Σ_spins [Σ h_pq E_pq + Σ_(p<q, r<s) ((pr|qs) - (ps|qr)) a†_p a†_q a_s a_r]
             + Σ (pr|qs) Eα_pr Eβ_qs
    S² = Sz (Sz + 1) + Nβ - Σ Eα_pq Eβ_qp

A spin that fills more than half of the orbitals is counted in holes, by E_pq = δ_pq - a_q a†_p.
Both operators are real, so the real and imaginary parts of a state contribute separately.
"""

from collections import deque
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from threadpoolctl import threadpool_limits

from ledger.formats.chemistry.documents import Integrals
from ledger.formats.chemistry.state.vectors import Reals, State
from ledger.output.progress import track
from verifier.chemistry.state import densities
from verifier.chemistry.state.densities import Rows, Spin, Task


class Expectations(NamedTuple):
    energy_ha: float
    spin_squared: float


@dataclass(frozen=True)
class _Term:
    """One density matrix, with its weights in H and, if it has any, in S²."""

    alpha_is_first: bool
    first: Spin
    second: Spin
    weights: tuple[NDArray[Any], ...]


def expectations(
    state: State, integrals: Integrals, rotation: Reals | None = None, *, threads: int = 1
) -> Expectations:
    """Return ⟨ψ|H|ψ⟩ / ⟨ψ|ψ⟩ and ⟨ψ|S²|ψ⟩ / ⟨ψ|ψ⟩. The rotation's columns are ψ's orbitals."""
    with threadpool_limits(1):  # The work is shared out by task.
        constants, terms = _terms(integrals, state.electrons, *_tensors(integrals, rotation))
        entries = sum(densities.count_entries(state.parts.size, t.first, t.second) for t in terms)
        results = _in_order(_tasks(state, terms), threads)
        sums = np.zeros(2)
        for found in track(results, "Checking a state", entries // densities.TASK_ENTRIES, after=1):
            sums[: len(found)] += found
    return Expectations(*map(float, constants + sums / np.sum(state.parts**2)))


def _tensors(integrals: Integrals, rotation: Reals | None) -> tuple[Reals, Reals]:
    """Return h_pq and (pq|rs), unpacked, in the state's orbitals."""
    pair = _packed_positions(integrals.active_orbitals)
    by_pairs = np.array(integrals.two_body)[_packed_positions(len(integrals.one_body))]
    one, two = np.array(integrals.one_body)[pair], by_pairs[pair][:, :, pair]
    if rotation is not None:
        # The nearest exactly orthogonal matrix is applied, so a tolerated error gains no energy.
        left, _, right = np.linalg.svd(rotation)
        orthogonal = left @ right
        one = orthogonal.T @ one @ orthogonal
        for _ in range(4):
            two = np.tensordot(two, orthogonal, (0, 0))
    return one, two


def _packed_positions(size: int) -> NDArray[np.intp]:
    """Return where each element of a symmetric matrix lies in its packed lower triangle."""
    index = np.arange(size)
    high, low = np.maximum.outer(index, index), np.minimum.outer(index, index)
    positions: NDArray[np.intp] = high * (high + 1) // 2 + low
    return positions


def _terms(
    integrals: Integrals, electrons: tuple[int, int], one: Reals, two: Reals
) -> tuple[Reals, list[_Term]]:
    """Write H and S² as two constants, and the weights of five density matrices."""
    size = integrals.active_orbitals
    alpha, beta = (Spin(size, min(n, size - n), 2 * n > size, 1) for n in electrons)
    coulomb, exchange = np.einsum("pqii->pq", two), np.einsum("piiq->pq", two)
    mixed = np.ascontiguousarray(two.transpose(0, 2, 1, 3)).reshape(size**2, size**2)
    q, p = np.tril_indices(size, -1)
    same = mixed[np.ix_(p * size + q, p * size + q)] - mixed[np.ix_(p * size + q, q * size + p)]

    projection = (electrons[0] - electrons[1]) / 2
    energy, spin_squared = integrals.core_ha, projection * (projection + 1) + electrons[1]
    if alpha.are_holes and beta.are_holes:
        energy += np.trace(coulomb)
        spin_squared -= size
    terms = []
    for own, other, alpha_is_first in ((alpha, beta, False), (beta, alpha, True)):
        field = one + coulomb if other.are_holes else one
        if own.are_holes:
            energy += np.trace(one) + np.trace(coulomb - exchange) / 2
            field = -(field + coulomb - exchange)
        if other.are_holes:
            spin_squared += own.particles if own.are_holes else -own.particles
        untouched = replace(other, taken=0)
        terms.append(_Term(alpha_is_first, untouched, own, (field,)))
        terms.append(_Term(alpha_is_first, untouched, replace(own, taken=2), (same,)))

    unit = np.eye(size, dtype=np.int8)
    if alpha.are_holes == beta.are_holes:
        flips = -np.einsum("ps,qr->pqrs", unit, unit)
    else:
        flips, mixed = np.einsum("pq,rs->pqrs", unit, unit), -mixed
    terms.append(_Term(True, alpha, beta, (mixed, flips.reshape(mixed.shape))))
    return np.array([energy, spin_squared]), terms


def _tasks(state: State, terms: list[_Term]) -> Iterator[Task]:
    for values in state.parts:
        for alpha_is_first in (True, False):
            if alpha_is_first:
                rows = Rows.of(state.alpha, state.beta, values)
            else:
                order = np.argsort(state.beta, kind="stable")
                rows = Rows.of(state.beta[order], state.alpha[order], values[order])
            for term in terms:
                if term.alpha_is_first == alpha_is_first:
                    yield from densities.tasks(rows, term.first, term.second, term.weights)


def _in_order(tasks: Iterator[Task], threads: int) -> Iterator[Reals]:
    """Run tasks on threads, which share the state's memory. NumPy and SciPy release the lock."""
    with ThreadPoolExecutor(threads) as pool:
        running: deque[Future[Reals]] = deque()
        for task in tasks:
            running.append(pool.submit(task))
            if len(running) > 2 * threads:
                yield running.popleft().result()
        yield from (future.result() for future in running)
