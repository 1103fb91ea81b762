"""Searches the known conventions for those under which a circuit's energy is best.

The circuit is simulated once. Each order of the qubits and spins that puts the right numbers of
electrons in its state gives one pair of density matrices, γ and Γ. The energy for orbital signs s
is then Σ s_p s_q h_pq γ_pq + ½ Σ s_p s_q s_r s_t (pq|rt) Γ_pqrt, which is evaluated for every s.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import combinations, islice, product

import numpy as np

from ledger.formats.chemistry.conventions import Conventions, QubitOrder, SpinOrder
from ledger.formats.chemistry.documents import Integrals, MappingName
from ledger.formats.chemistry.ids import MAPPING_CODES
from producers.chemistry.engine.arithmetic import Reals
from producers.chemistry.engine.encoding import build_encoding
from producers.chemistry.engine.sector import target_sector, unpacked
from producers.chemistry.interop.layout import Layout, lay_out

_LEAST_WEIGHT = 0.9
_SAME_HA = 1e-9
_DEGENERATE_HA = 1e-5
_MOST_ORBITAL_ORDERS = 64


@dataclass(frozen=True)
class Interpretation:
    """One way to read a circuit's qubits: a qubit Hamiltonian, and conventions on top of it."""

    mapping: MappingName
    tapered: bool
    conventions: Conventions

    def layout(self, integrals: Integrals) -> Layout:
        encoding = build_encoding(self.mapping, target_sector(integrals), self.tapered)
        return lay_out(encoding, integrals, self.conventions)


def interpretations(
    integrals: Integrals, qubits: int, orders: Sequence[QubitOrder] = ("given", "reversed")
) -> Iterator[Interpretation]:
    """Yield each mapping and order of qubits and spins that has this width, the plainest first."""
    spins: list[tuple[SpinOrder, SpinOrder]] = [("interleaved",) * 2, ("blocked",) * 2]
    relabelled: list[tuple[SpinOrder, SpinOrder]] = [
        ("interleaved", "blocked"),
        ("blocked", "interleaved"),
    ]
    for order, mapping in product(orders, MAPPING_CODES):
        # Only under Jordan-Wigner can someone change the order by relabelling the qubits.
        untapered = [
            Conventions(qubit_order=order, spin_order=spin, operator_order=operators)
            for spin, operators in (spins + relabelled if mapping == "jordan_wigner" else spins)
        ]
        if mapping == "parity":
            untapered.append(replace(untapered[1], two_qubit_reduction=True))
        found = [Interpretation(mapping, False, conventions) for conventions in untapered]
        found.append(Interpretation(mapping, True, untapered[0]))
        yield from (each for each in found if each.layout(integrals).qubits == qubits)


def best_interpretations(
    parts: Reals, integrals: Integrals, candidates: Sequence[Interpretation]
) -> list[tuple[float, Interpretation]]:
    """Give each candidate its best orbital signs, and sort them by the estimate of their gap in Ha.

    The estimate leaves out what lies outside the right electron numbers. A candidate that puts
    much of the state there is dropped. Of equally good ones, the earlier comes first.
    """
    one_body, two_body = unpacked(integrals)
    size = integrals.active_orbitals
    flips = np.array(sorted(range(1 << size), key=int.bit_count))
    pairs = (1 << np.arange(size))[:, None] ^ 1 << np.arange(size)
    masks, members = np.unique(
        np.append(pairs, pairs[..., None, None] ^ pairs), return_inverse=True
    )
    signs = 1.0 - 2.0 * (np.bitwise_count(flips[:, None] & masks) & 1)
    found = []
    for candidate in candidates:
        if (densities := _densities(parts, integrals, candidate)) is None:
            continue
        for order in _orbital_orders(integrals, candidate):
            terms = np.append(
                one_body[np.ix_(order, order)] * densities[0],
                0.5 * two_body[np.ix_(order, order, order, order)] * densities[1],
            )
            energies = integrals.core_ha + signs @ np.bincount(members, terms)
            gaps = np.abs(energies - integrals.reference_ha)
            best = int(np.argmax(gaps <= gaps.min() + _SAME_HA))
            conventions = replace(
                candidate.conventions,
                orbital_order=() if order == sorted(order) else tuple(order),
                flipped_orbitals=tuple(
                    sorted(p for i, p in enumerate(order) if flips[best] >> i & 1)
                ),
            )
            found.append((float(gaps[best]), replace(candidate, conventions=conventions)))
    least = min((gap for gap, _ in found), default=0.0)
    return sorted(found, key=lambda each: max(each[0], least + _SAME_HA))


def degenerate_pairs(integrals: Integrals) -> list[tuple[int, int]]:
    """Return the pairs of orbitals that look alike, which another program may swap or mix."""
    one_body, two_body = unpacked(integrals)
    return [
        (p, q)
        for p, q in combinations(range(integrals.active_orbitals), 2)
        if abs(one_body[p, p] - one_body[q, q]) < _DEGENERATE_HA
        and abs(two_body[p, p, p, p] - two_body[q, q, q, q]) < _DEGENERATE_HA
    ]


def _orbital_orders(integrals: Integrals, candidate: Interpretation) -> Iterator[list[int]]:
    """Yield the candidate's order of the orbitals, and then those with degenerate ones swapped."""
    swappable = [] if candidate.tapered else degenerate_pairs(integrals)
    for chosen in islice(product((False, True), repeat=len(swappable)), _MOST_ORBITAL_ORDERS):
        order = list(candidate.conventions.orbital_order or range(integrals.active_orbitals))
        for (p, q), swapped in zip(swappable, chosen, strict=True):
            order = [{p: q, q: p}.get(orbital, orbital) for orbital in order] if swapped else order
        yield order


def _densities(
    parts: Reals, integrals: Integrals, candidate: Interpretation
) -> tuple[Reals, Reals] | None:
    """Return γ and Γ over the circuit's own orbitals, or None if the state has other electrons."""
    from pyscf.fci import cistring, direct_spin1

    size, electrons = (
        integrals.active_orbitals,
        (integrals.alpha_electrons, integrals.beta_electrons),
    )
    own = replace(candidate.conventions, orbital_order=(), flipped_orbitals=())
    layout = replace(candidate, conventions=own).layout(integrals)
    determinants, up = layout.determinants(), int("01" * size, 2)
    inside = np.flatnonzero(
        (np.bitwise_count(determinants & up) == electrons[0])
        & (np.bitwise_count(determinants & up << 1) == electrons[1])
    )
    weight = float(np.sum(parts[:, inside] ** 2))
    if weight < _LEAST_WEIGHT:
        return None
    determinants = determinants[inside]
    # PySCF puts every α operator first, which is the blocked order.
    blocked = replace(layout, creation_order=(*range(0, 2 * size, 2), *range(1, 2 * size, 2)))
    signs = layout.signs(determinants) * blocked.signs(determinants)
    rows, columns = (
        np.searchsorted(
            cistring.make_strings(range(size), count),
            sum((determinants >> 2 * p + spin & 1) << p for p in range(size)),
        )
        for spin, count in enumerate(electrons)
    )
    one, two = np.zeros((size,) * 2), np.zeros((size,) * 4)
    for part in parts:
        vector = np.zeros([cistring.num_strings(size, count) for count in electrons])
        vector[rows, columns] = signs * part[inside]
        more = direct_spin1.make_rdm12(vector, size, electrons)
        one, two = one + more[0] / weight, two + more[1] / weight
    return one, two
