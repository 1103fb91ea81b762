"""The Hamiltonian within a list of determinants: its action, a state's price, its lowest state."""

import math
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from itertools import pairwise
from typing import TypeVar

import numpy as np

from ledger.formats.chemistry.documents import Integrals
from ledger.formats.chemistry.state.vectors import Reals, State, Strings
from ledger.output.progress import note, track
from producers.chemistry.state import products, slater_condon
from producers.chemistry.state.slater_condon import Integers, Rows

_Result = TypeVar("_Result")

_SPAN = 20_000
"""A thread takes about this many determinants at a time."""
_LEAST_PRODUCT_SHARE = 0.25
"""A state with this share of all pairs of its strings is priced as a matrix, with zeros."""
_RESIDUAL_HA = 1e-6
_MOST_VECTORS, _MOST_ITERATIONS = 24, 300


@dataclass(frozen=True)
class Tensors:
    """A problem's integrals, unpacked, and the number of threads that may work on them."""

    core_ha: float
    one: Reals
    two: Reals
    electrons: tuple[int, int]
    threads: int = 1

    @property
    def orbitals(self) -> int:
        return len(self.one)

    def diagonal(self, alpha: Strings, beta: Strings) -> Reals:
        """Return each determinant's energy, without the core energy."""
        return slater_condon.diagonal(signed(alpha), signed(beta), self.one, self.two)


def unpack(integrals: Integrals, rotation: Reals | None = None, threads: int = 1) -> Tensors:
    """Unpack the integrals into the orbitals that are the columns of `rotation`."""
    size = integrals.active_orbitals
    one = _symmetric(np.array(integrals.one_body), size)
    by_pairs = _symmetric(np.array(integrals.two_body), len(integrals.one_body))
    two = _symmetric(np.moveaxis(_symmetric(by_pairs, size), 2, 0), size)
    if rotation is not None:
        # One Newton step makes a nearly orthogonal matrix orthogonal to the last digit.
        turn = rotation @ (3 * np.eye(size) - rotation.T @ rotation) / 2
        one = turn.T @ one @ turn
        two = turn.T @ (turn.T @ two @ turn).transpose(2, 3, 0, 1) @ turn
    electrons = (integrals.alpha_electrons, integrals.beta_electrons)
    return Tensors(integrals.core_ha, one, np.ascontiguousarray(two), electrons, threads)


def _symmetric(packed: Reals, size: int) -> Reals:
    """Spread the first axis, a packed lower triangle, over two symmetric axes."""
    whole = np.empty((size, size, *packed.shape[1:]))
    rows, columns = np.tril_indices(size)
    whole[rows, columns] = whole[columns, rows] = packed
    return whole


def signed(strings: Strings) -> Integers:
    """Return a copy of the strings in the one array type for which the loops are compiled."""
    return strings.astype(np.int64)


class Hamiltonian:
    """H without the core energy, within determinants that are sorted by alpha and then by beta."""

    def __init__(self, tensors: Tensors, alpha: Strings, beta: Strings) -> None:
        self.tensors = tensors
        self.diagonal = tensors.diagonal(alpha, beta)
        self._by_alpha = _rows(alpha, beta, np.arange(len(alpha)))
        self._by_beta = _rows(beta, alpha, np.argsort(beta, kind="stable"))
        self._beta_of = np.searchsorted(self._by_beta.strings.view(np.uint64), beta)
        self._singles = [
            slater_condon.list_singles(rows.strings, tensors.orbitals)
            for rows in (self._by_alpha, self._by_beta)
        ]

    def apply(self, vector: Reals) -> tuple[Reals, Reals]:
        """Return Hψ, and what the trades of an alpha and a beta electron in S² make of -ψ."""
        vector, one, two = np.array(vector), self.tensors.one, self.tensors.two
        image, exchanged = self.diagonal * vector, np.zeros_like(vector)
        starts, (alpha_singles, beta_singles) = self._by_alpha.starts, self._singles
        edges = np.append(np.arange(0, len(vector), _SPAN), len(vector))

        def move_beta(low: int, high: int) -> None:
            slater_condon.add_one_spin(self._by_alpha, low, high, one, two, vector, image)

        def move_alpha(low: int, high: int) -> None:
            slater_condon.add_one_spin(self._by_beta, low, high, one, two, vector, image)

        def move_both(low: int, high: int) -> None:
            slater_condon.add_both_spins(
                *(starts, self._beta_of, alpha_singles, beta_singles, low, high),
                *(two, vector, image, exchanged),
            )

        self._share(move_beta, edges)
        self._share(move_alpha, edges)
        self._share(move_both, np.unique(np.searchsorted(starts, edges)))
        return image, exchanged

    def lowest(self, start: Reals | None = None) -> tuple[float, Reals]:
        """Lower the energy by Davidson's method. Even an unconverged vector gives a true bound."""
        if start is None:
            # The small admixture lets a lower state of another symmetry be found.
            start = np.random.default_rng(0).normal(size=len(self.diagonal))
            start *= 0.01 / np.linalg.norm(start)
            start[np.argmin(self.diagonal)] = 1.0
        basis, images = np.empty((2, _MOST_VECTORS, len(start)))
        size, direction = 0, start
        for _ in range(_MOST_ITERATIONS):
            for _ in range(2):  # The second pass removes what rounding left after the first.
                direction = direction - (basis[:size] @ direction) @ basis[:size]
            basis[size] = direction / np.linalg.norm(direction)
            images[size] = self.apply(basis[size])[0]
            size += 1
            energies, mixtures = np.linalg.eigh(basis[:size] @ images[:size].T)
            vector = mixtures[:, 0] @ basis[:size]
            residual = mixtures[:, 0] @ images[:size] - energies[0] * vector
            if np.linalg.norm(residual) < _RESIDUAL_HA:
                break
            if size == _MOST_VECTORS:
                size, kept = 4, mixtures[:, :4].T
                basis[:size], images[:size] = kept @ basis, kept @ images
            direction = residual / np.maximum(self.diagonal - energies[0], 0.05)
        if len(vector) > _SPAN:  # Smaller rounds of a search are too quick to need a sign of life.
            total = self.tensors.core_ha + energies[0]
            note(f"Searching: {total:.6f} Ha with {len(vector):,} determinants.")
        return float(energies[0]), vector * np.sign(vector[np.argmax(np.abs(vector))])

    def _share(self, work: Callable[[int, int], None], edges: Integers) -> None:
        _perform([partial(work, *span) for span in pairwise(edges.tolist())], self.tensors.threads)


def _rows(strings: Strings, others: Strings, order: Integers) -> Rows:
    distinct, starts = np.unique(strings[order], return_index=True)
    return Rows(signed(distinct), np.append(starts, len(order)), signed(others[order]), order)


def price(state: State, tensors: Tensors) -> tuple[float, float]:
    """Return the state's ⟨H⟩ and ⟨S²⟩, each divided by ⟨ψ|ψ⟩.

    S² is Sz (Sz + 1), plus the beta electrons that are alone in an orbital, less the trades.
    """
    alpha, beta = np.unique(state.alpha), np.unique(state.beta)
    if len(state) >= _LEAST_PRODUCT_SHARE * len(alpha) * len(beta):
        energy, traded = _product_sums(state, alpha, beta, tensors)
    else:
        energy, traded = _listed_sums(state, tensors)
    weights = np.sum(state.parts**2, axis=0)
    norm = float(weights.sum())
    spin_squared = float(np.sum(np.bitwise_count(state.beta & ~state.alpha) * weights)) - traded
    projection = (state.electrons[0] - state.electrons[1]) / 2
    spin_squared = projection * (projection + 1) + spin_squared / norm
    return tensors.core_ha + energy / norm, max(0.0, spin_squared)


def _listed_sums(state: State, tensors: Tensors) -> tuple[float, float]:
    """Return ⟨ψ|H|ψ⟩ and the sum of the trades, by visiting each coupling of each determinant."""
    hamiltonian = Hamiltonian(tensors, state.alpha, state.beta)
    energy = traded = 0.0
    for part in state.parts:
        image, exchanged = hamiltonian.apply(part)
        energy += math.fsum(part * image)
        traded += math.fsum(part * exchanged)
    return energy, traded


def _product_sums(
    state: State, alpha: Strings, beta: Strings, tensors: Tensors
) -> tuple[float, float]:
    """Return the same two sums, with the state as a matrix over its distinct strings."""
    strings = signed(alpha), signed(beta)
    of_alpha, of_beta = (slater_condon.list_singles(each, tensors.orbitals) for each in strings)
    places = np.searchsorted(alpha, state.alpha), np.searchsorted(beta, state.beta)
    shares = [(float(np.sum(tensors.diagonal(state.alpha, state.beta) * state.parts**2)), 0.0)]
    for part in state.parts:
        matrix = np.zeros((len(alpha), len(beta)))
        matrix[places] = part
        work = products.tasks(matrix, strings, (of_alpha, of_beta), tensors.one, tensors.two)
        shares += _perform(list(work), tensors.threads)
    energy, traded = map(math.fsum, zip(*shares, strict=True))
    return energy, traded


def _perform(tasks: Sequence[Callable[[], _Result]], threads: int) -> list[_Result]:
    pool = ThreadPoolExecutor(threads)
    try:
        done = pool.map(lambda task: task(), tasks)
        return list(track(done, "Applying the Hamiltonian", len(tasks), after=1))
    finally:
        pool.shutdown(cancel_futures=True)
