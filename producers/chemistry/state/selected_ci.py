"""Selected configuration interaction: the classical way to choose a state's determinants.

The list doubles in each round. Candidates are screened by |H_ai c_i|, as in heat-bath CI, and
ranked by their first-order coefficient |Σ_i H_ai c_i| / (H_aa - E), as in CIPSI.
"""

import numpy as np

from ledger.formats.chemistry.state.vectors import Reals, State, Strings
from producers.chemistry.state import slater_condon
from producers.chemistry.state.hamiltonian import Hamiltonian, Tensors, signed

_OVERSHOOT = 1.5
"""The list grows this far past the wanted size, and then keeps its largest coefficients."""
_CANDIDATES_PER_PLACE = 4
_FIRST_THRESHOLD_HA, _LAST_THRESHOLD_HA = 0.01, 1e-12


def lowest_determinant(tensors: Tensors) -> tuple[int, int]:
    """Find a determinant that no move of one electron lowers, from two natural starts."""
    found = []
    for order in (range(tensors.orbitals), np.argsort(np.diag(tensors.one), kind="stable")):
        alpha, beta = (sum(1 << int(p) for p in order[:count]) for count in tensors.electrons)
        while True:
            rivals = [(alpha, beta)]
            rivals += [(moved, beta) for moved in _moves(alpha, tensors.orbitals)]
            rivals += [(alpha, moved) for moved in _moves(beta, tensors.orbitals)]
            energies = tensors.diagonal(*np.array(rivals, dtype=np.uint64).T).round(9)
            if not energies.argmin():
                break
            alpha, beta = rivals[energies.argmin()]
        found.append((energies[0], alpha, beta))
    return min(found)[1:]


def _moves(string: int, orbitals: int) -> list[int]:
    filled = [1 << p for p in range(orbitals) if string >> p & 1]
    empty = [1 << q for q in range(orbitals) if not string >> q & 1]
    return [string - source + target for source in filled for target in empty]


def select(tensors: Tensors, determinants: int) -> State:
    """Return the lowest state found in this many determinants, or in fewer if no more couple."""
    alpha, beta = (np.array([string], np.uint64) for string in lowest_determinant(tensors))
    energy, state = _solved(tensors, alpha, beta, np.ones(1))
    sizes = [int(_OVERSHOOT * determinants)]
    while sizes[0] > 2:
        sizes.insert(0, (sizes[0] + 1) // 2)
    threshold = _FIRST_THRESHOLD_HA
    for size in sizes:
        while (room := size - len(state)) > 0:
            alpha, beta, couplings = _candidates(tensors, state, threshold)
            while len(alpha) < _CANDIDATES_PER_PLACE * room and threshold > _LAST_THRESHOLD_HA:
                threshold /= 2
                alpha, beta, couplings = _candidates(tensors, state, threshold)
            if not len(alpha):
                break
            guesses = -couplings / np.maximum(tensors.diagonal(alpha, beta) - energy, 0.01)
            best = _largest(guesses, room)
            energy, state = _solved(
                tensors,
                np.append(state.alpha, alpha[best]),
                np.append(state.beta, beta[best]),
                np.append(state.parts[0], guesses[best]),
            )
    kept = _largest(state.parts[0], determinants)
    return _solved(tensors, state.alpha[kept], state.beta[kept], state.parts[0, kept])[1]


def _largest(values: Reals, count: int) -> slater_condon.Integers:
    """Rank in single precision, so that rounding errors do not decide between symmetric twins."""
    return np.argsort(-np.abs(values).astype(np.float32), kind="stable")[:count]


def _solved(tensors: Tensors, alpha: Strings, beta: Strings, guess: Reals) -> tuple[float, State]:
    order = np.lexsort((beta, alpha))
    alpha, beta = alpha[order], beta[order]
    energy, vector = Hamiltonian(tensors, alpha, beta).lowest(guess[order])
    return energy, State(alpha, beta, vector[None])


def _candidates(tensors: Tensors, state: State, threshold: float) -> tuple[Strings, Strings, Reals]:
    """Return the determinants outside the state that couple to it, each with Σ_i H_ai c_i."""
    one, two, largest = tensors.one, tensors.two, np.abs(tensors.two).max(axis=(2, 3))
    *strings, values = slater_condon.strong_couplings(
        signed(state.alpha), signed(state.beta), state.parts[0], one, two, largest, threshold
    )
    alpha = np.append(state.alpha, strings[0].view(np.uint64))
    beta = np.append(state.beta, strings[1].view(np.uint64))
    order = np.lexsort((beta, alpha))  # It is stable, so a determinant of the state comes first.
    alpha, beta = alpha[order], beta[order]
    starts = np.flatnonzero(np.append(True, (alpha[1:] != alpha[:-1]) | (beta[1:] != beta[:-1])))
    sums = np.add.reduceat(np.append(np.zeros(len(state)), values)[order], starts)
    is_new = order[starts] >= len(state)
    return alpha[starts[is_new]], beta[starts[is_new]], sums[is_new]
