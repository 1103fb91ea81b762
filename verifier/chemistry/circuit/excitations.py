"""Reads a circuit as a product of whole fermionic excitations, exp(θ (T - T†)).

T moves the electrons of some spin orbitals to as many others. On a determinant with occupations n,
T - T† flips those k spin orbitals, with the weight ±(-1)^(c·n) Σ (-1)^(S·(n ⊕ a)) / 2^(k-1). Here a
is the mask of those that T empties, c that of the spin orbitals that the electrons pass, and the
sum is over the subsets S of the k that have an odd size. The decode map makes each term one Pauli
string. One of these strings alone is no excitation, and does not conserve the electrons.
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import combinations
from typing import NamedTuple

from ledger.errors import LedgerError
from ledger.formats.chemistry.documents import Gate, Hamiltonian, Integrals
from verifier.chemistry.circuit import decoding

_ALPHA_MODES = int("01" * 32, 2)
_SAME_ANGLE = 1e-12


class Excitation(NamedTuple):
    """The masks of the two groups of spin orbitals that T - T† exchanges, the smaller first."""

    low: int
    high: int


def read(gates: Sequence[Gate], hamiltonian: Hamiltonian, ansatz: str) -> Iterator[Excitation]:
    """Yield the single and double excitations whose product the gates are, or raise."""
    position = 0
    while position < len(gates):
        gate = gates[position]
        flips = _masks(gate)[0]
        moved = decoding.decode(hamiltonian, flips) ^ hamiltonian.decode_offset
        for excitation in _excitations_of(moved):
            weights = _strings(excitation, hamiltonian)
            if weights and _is_rotation(gates[position : position + len(weights)], flips, weights):
                yield excitation
                position += len(weights)
                break
        else:
            raise LedgerError(
                f"{gate.name} on qubits {list(gate.qubits)} is no {ansatz} excitation: gate "
                f"{position} does not begin the Pauli rotations of a whole single or double"
            )


def of_determinant(start: int, integrals: Integrals) -> set[Excitation]:
    """Return the singles and doubles of a determinant that keep its spin and its symmetry."""
    modes = [1 << mode for mode in range(2 * integrals.active_orbitals)]
    parities = decoding.conserved_parities(integrals)
    return {
        Excitation(*sorted((emptied, filled)))
        for rank in (1, 2)
        for emptied in map(sum, combinations([mode for mode in modes if mode & start], rank))
        for filled in map(sum, combinations([mode for mode in modes if not mode & start], rank))
        if _keeps_spin(emptied, filled)
        and not any(((emptied | filled) & mask).bit_count() % 2 for mask in parities)
    }


def _excitations_of(moved: int) -> list[Excitation]:
    modes = _bits(moved)
    halves = map(sum, combinations(modes, len(modes) // 2)) if len(modes) in (2, 4) else ()
    return [Excitation(a, moved ^ a) for a in halves if a < moved ^ a and _keeps_spin(a, moved ^ a)]


def _keeps_spin(emptied: int, filled: int) -> bool:
    return (emptied & _ALPHA_MODES).bit_count() == (filled & _ALPHA_MODES).bit_count()


def _strings(excitation: Excitation, hamiltonian: Hamiltonian) -> dict[int, int]:
    """Return the weight of each Z mask in T - T†, up to a common factor."""
    modes, passed = _bits(excitation.low | excitation.high), 0
    for mode in modes:
        passed ^= mode - 1
    passed &= ~sum(modes)
    weights: Counter[int] = Counter()
    for size in range(1, len(modes), 2):
        for subset in map(sum, combinations(modes, size)):
            tested = passed | subset
            z = sum(
                (tested & column).bit_count() % 2 << qubit
                for qubit, column in enumerate(hamiltonian.decode_columns)
            )
            odd = (tested & (hamiltonian.decode_offset ^ excitation.low)).bit_count() % 2
            weights[z] += -1 if odd else 1
    return {z: weight for z, weight in weights.items() if weight}


def _is_rotation(gates: Sequence[Gate], flips: int, weights: dict[int, int]) -> bool:
    """Tell whether the gates turn about exactly these strings, by angles in their proportions."""
    if sorted(map(_masks, gates)) != sorted((flips, z) for z in weights):
        return False
    # Each pair of letters Y gives a string the factor i·i.
    angles = [
        (-1 if gate.name.count("y") & 2 else 1) * gate.angles[0] / weights[_masks(gate)[1]]
        for gate in gates
    ]
    return max(angles) - min(angles) <= _SAME_ANGLE


def _masks(gate: Gate) -> tuple[int, int]:
    """Return the X and Z masks of a rotation. Any other gate has none."""
    axes = list(zip(gate.name[1:], gate.qubits, strict=True)) if gate.angles else []
    x, z = (sum(1 << qubit for axis, qubit in axes if axis != other) for other in "zx")
    return x, z


def _bits(mask: int) -> list[int]:
    return [1 << place for place in range(mask.bit_length()) if mask >> place & 1]
