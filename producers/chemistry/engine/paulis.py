"""Writes fermion operators and excitations as sums of Pauli strings.

Here a string is the pair of masks (x, z) of the real matrix X^x Z^z = (-i)^|x & z| P. With the
Jordan-Wigner signs, a†_j and a_j are X_j Z_0 ... Z_(j-1) (1 ± Z_j) / 2.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import combinations, combinations_with_replacement

from ledger.formats.chemistry.documents import Gate, Term
from producers.chemistry.engine.binary import combine, multiply, parity
from producers.chemistry.engine.encoding import Encoding
from producers.chemistry.engine.fermions import Excitation, Operator

_NEGLIGIBLE = 1e-12  # Terms that cancel, or that symmetry forbids, leave fewer hartrees than this.

_Strings = dict[tuple[int, int], float]


def qubit_terms(operator: Operator, encoding: Encoding) -> tuple[Term, ...]:
    """Return the Pauli terms of an operator, on the determinants that the encoding can hold."""
    strings: _Strings = defaultdict(float, {(0, 0): operator.constant})
    for excitation, weight in _hermitian_halves(operator):
        for x, z, coefficient in _ladder_product(excitation):
            if not parity(x & z):  # The other strings cancel against those of the adjoint.
                strings[x, z] += weight * coefficient
    terms = _on_qubits(strings, encoding)
    return tuple(term for term in terms if abs(term.coefficient) > _NEGLIGIBLE)


def unit_rotations(excitation: Excitation, encoding: Encoding) -> list[Gate]:
    """Return exp(T - T†) as commuting Pauli rotations. For exp(θ (T - T†)), scale them by θ."""
    # T - T† is twice T's imaginary strings, and a gate's exponent is -i P / 2.
    strings = {(x, z): 4.0 * c for x, z, c in _ladder_product(excitation) if parity(x & z)}
    return [
        Gate(
            "r" + paulis.replace("I", "").lower(),
            tuple(qubit for qubit, letter in enumerate(paulis) if letter != "I"),
            (angle,),
        )
        for paulis, angle in _on_qubits(strings, encoding)
        if angle != 0.0
    ]


def _hermitian_halves(operator: Operator) -> Iterator[tuple[Excitation, float]]:
    """Yield one of each product and its adjoint, with the weight of both together."""
    for rank, tensor in ((1, operator.one), (2, operator.two)):
        groups = combinations(range(operator.modes), rank)
        for created, annihilated in combinations_with_replacement(groups, 2):
            if element := float(tensor[created + annihilated]):
                weight = element if created == annihilated else 2.0 * element
                yield Excitation(created, annihilated), weight


def _ladder_product(excitation: Excitation) -> Iterable[tuple[int, int, float]]:
    factors = [(mode, 0.5) for mode in excitation.created]
    factors += [(mode, -0.5) for mode in reversed(excitation.annihilated)]
    x, strings = 0, [(0, 1.0)]
    for mode, half in factors:
        bit = 1 << mode
        x ^= bit
        crossed = [(z ^ (bit - 1), -c if z & bit else c) for z, c in strings]
        strings = [(z, 0.5 * c) for z, c in crossed] + [(z ^ bit, half * c) for z, c in crossed]
    return ((x, z, c) for z, c in strings)


def _on_qubits(strings: _Strings, encoding: Encoding) -> list[Term]:
    """Encode strings as terms. An imaginary string gives the coefficient of -iP, not of P."""
    flips = {x: encoding.encode(x) for x in {x for x, _ in strings}}
    inside = {x for x, flip in flips.items() if combine(encoding.columns, flip) == x}
    merged: _Strings = defaultdict(float)
    for (x, z), coefficient in strings.items():
        if x in inside:
            sign = -1.0 if parity(z & encoding.offset) else 1.0
            merged[flips[x], multiply(encoding.columns, z)] += sign * coefficient
    return sorted(
        Term(
            "".join("IXZY"[(x >> q & 1) + 2 * (z >> q & 1)] for q in range(encoding.qubits)),
            -coefficient if (x & z).bit_count() & 2 else coefficient,
        )
        for (x, z), coefficient in merged.items()
    )
