"""Sample-based quantum diagonalisation, through qiskit-addon-sqd.

The library recovers configurations and draws the subspaces. It is given our own eigensolver,
which is many times faster than its default one when there are many orbitals.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from ledger.errors import import_extra
from ledger.formats.chemistry.state.vectors import Reals, State, Strings, require_within_limit
from producers.chemistry.state.hamiltonian import Hamiltonian, Tensors
from producers.chemistry.state.selected_ci import lowest_determinant

DISTRIBUTION, EXTRA = "qiskit-addon-sqd", "sqd"
_MOST_SHOTS = 10**7
"""The library takes one row for each shot, so larger counts are scaled down to this total."""


@dataclass(frozen=True)
class Recovery:
    """The settings of the search for a subspace, which are the parameters of its step."""

    samples_per_batch: int = 300
    batches: int = 3
    iterations: int = 5
    most_strings: tuple[int, int] | None = None
    seed: int = 0


def library() -> Any:
    """Import the library, or say which extra brings it."""
    import_extra("qiskit_addon_sqd", EXTRA)
    return import_extra("qiskit_addon_sqd.fermion", EXTRA)


def find_subspace(
    tensors: Tensors, counts: Mapping[str, int], recovery: Recovery
) -> tuple[Strings, Strings]:
    """Return the alpha and beta strings of the subspace that gave the lowest energy."""
    fermion, size = library(), tensors.orbitals

    def solve(subspaces: Sequence[tuple[Any, Any]], *_: object) -> list[Any]:
        results = []
        for strings in subspaces:
            alpha, beta = (np.unique(each) for each in strings)
            energy, state = diagonalise(tensors, alpha.astype(np.uint64), beta.astype(np.uint64))
            amplitudes = state.parts.reshape(len(alpha), len(beta))
            filled = (
                (amplitudes**2).sum(axis=1) @ _occupations(alpha, size),
                (amplitudes**2).sum(axis=0) @ _occupations(beta, size),
            )
            found = fermion.SCIState(amplitudes, alpha, beta, size, tensors.electrons)
            results.append(fermion.SCIResult(energy, found, filled))
        return results

    most = recovery.most_strings
    symmetric = tensors.electrons[0] == tensors.electrons[1] and (not most or most[0] == most[1])
    # Recovery starts from the lowest determinant, so samples need not hold one valid string.
    start = _occupations(np.array(lowest_determinant(tensors), np.uint64), size)
    best = fermion.diagonalize_fermionic_hamiltonian(
        *(tensors.one, tensors.two, _bit_array(counts, 2 * size), recovery.samples_per_batch),
        *(size, tensors.electrons),
        num_batches=recovery.batches,
        max_iterations=recovery.iterations,
        sci_solver=solve,
        symmetrize_spin=symmetric,
        max_dim=most,
        initial_occupancies=tuple(start),
        seed=recovery.seed,
    ).sci_state
    return best.ci_strs_a.astype(np.uint64), best.ci_strs_b.astype(np.uint64)


def diagonalise(tensors: Tensors, alpha: Strings, beta: Strings) -> tuple[float, State]:
    """Return the lowest state among all pairs of the sorted strings, and its electronic energy."""
    require_within_limit(len(alpha) * len(beta), "the subspace")
    alpha, beta = np.repeat(alpha, len(beta)), np.tile(beta, len(alpha))
    energy, vector = Hamiltonian(tensors, alpha, beta).lowest()
    return energy, State(alpha, beta, vector[None])


def uniform_counts(bits: int, shots: int, seed: int) -> dict[str, int]:
    """Draw every bit at random, as a device would that is nothing but noise."""
    drawn = np.random.default_rng(seed).integers(ord("0"), ord("2"), (shots, bits), dtype=np.uint8)
    strings, numbers = np.unique(drawn.view(f"S{bits}"), return_counts=True)
    return dict(zip(strings.astype(str).tolist(), numbers.tolist(), strict=True))


def _occupations(strings: Any, orbitals: int) -> Reals:
    bits = strings.astype(np.uint64)[:, None] >> np.arange(orbitals, dtype=np.uint64)
    return np.asarray(bits & np.uint64(1), dtype=float)


def _bit_array(counts: Mapping[str, int], bits: int) -> Any:
    share = min(1.0, _MOST_SHOTS / sum(counts.values()))
    scaled = {string: max(1, round(share * counts[string])) for string in sorted(counts)}
    return import_extra("qiskit.primitives", EXTRA).BitArray.from_counts(scaled, bits)
