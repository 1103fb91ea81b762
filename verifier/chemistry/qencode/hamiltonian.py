"""Holds a file's qubit Hamiltonian against our own Hamiltonian of the molecule that it names.

The file has no orbitals and no decode map, so only what does not depend on them can be compared. A
tapered Hamiltonian is the molecule's on one symmetry sector: it has some of the molecule's levels,
and among them every level that the start determinant overlaps.
"""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from ledger.disk.packaged import MANIFESTS
from ledger.errors import LedgerError
from ledger.formats.chemistry.catalogue import KnownMolecule
from ledger.formats.chemistry.documents import Integrals, Molecule, Term
from verifier.chemistry.circuit.qubits import PauliSum
from verifier.chemistry.policy import require, require_close
from verifier.chemistry.problem.determinants import Block
from verifier.chemistry.problem.vectors import Array, one_body, two_body
from verifier.chemistry.qencode.spectrum import dense_matrix

LEVEL_HA = {"hf": 1e-4, "casscf": 1e-3}
"""Only the lowest level is stationary, so the others move with the orbitals' convergence."""

_MOST_DENSE_ORBITALS = 6
_MOST_SPATIAL_PARITIES = 3  # Those of D2h.
_OVERLAPS = 1e-6


@dataclass(frozen=True)
class _Spectrum:
    """Our Hamiltonian on the states with any number of electrons."""

    levels: Array
    levels_of_start: Array
    determinants: Array
    """Each determinant d has a row with ⟨d|H|d⟩ and the norm of its couplings to the others."""


def catalogue_integrals(listing: KnownMolecule) -> Integrals:
    """Return the proven integrals of a catalogue problem, which ship without their orbitals."""
    stored = json.loads((MANIFESTS / "catalogue-integrals.json").read_bytes())[
        listing.molecule.name
    ]
    return bare_integrals(
        listing.molecule, stored["core_ha"], stored["one_body"], stored["two_body"], listing.hf_ha
    )


def bare_integrals(
    molecule: Molecule, core_ha: float, one: Sequence[float], two: Sequence[float], hf_ha: float
) -> Integrals:
    """Return packed integrals as a document that has no orbitals, symmetries or reference."""
    return Integrals(
        molecule_sha256="",
        active_orbitals=molecule.active_orbitals,
        alpha_electrons=(molecule.active_electrons + molecule.spin) // 2,
        beta_electrons=(molecule.active_electrons - molecule.spin) // 2,
        coefficients=(),
        hf_coefficients=(),
        core_ha=core_ha,
        one_body=tuple(one),
        two_body=tuple(two),
        symmetries=(),
        hf_ha=hf_ha,
        reference_ha=np.inf,
    )


def check(terms: Sequence[Term], width: int, molecule: Molecule, integrals: Integrals) -> str:
    """Prove that the terms have the width and the levels of a sector of the molecule."""
    size, tolerance = integrals.active_orbitals, LEVEL_HA[molecule.orbitals]
    least = 2 * size - 2 - min(_MOST_SPATIAL_PARITIES, size - 1)
    require(
        least <= width <= 2 * size,
        f"it has a width of {width}, but {size} orbitals need {least} to {2 * size} qubits",
    )
    if size > _MOST_DENSE_ORBITALS:
        _require_moments(terms, integrals, tolerance)
        return "its width and the mean and spread of its levels are the molecule's"
    ours, levels = _spectrum(integrals), np.linalg.eigvalsh(_matrix(terms, width))
    if (stray := _unmatched(levels, ours.levels, tolerance)) is not None:
        raise LedgerError(f"its level at {stray:.6f} Ha is not one of the molecule's")
    distances = np.abs(ours.levels_of_start[:, None] - levels).min(axis=1)
    lacking = ours.levels_of_start[distances.argmax()]
    require(distances.max() <= tolerance, f"it lacks the molecule's level at {lacking:.6f} Ha")
    return f"its {levels.size} levels are the molecule's"


def has_our_determinants(terms: Sequence[Term], width: int, integrals: Integrals) -> bool:
    """Tell whether each basis state b has the ⟨b|H|b⟩ and ‖Hb‖ of one of our determinants.

    Levels alone do not fix what a circuit costs, since a change of basis can do its work for it.
    """
    if integrals.active_orbitals > _MOST_DENSE_ORBITALS:
        return False
    theirs, ours = _basis_states(_matrix(terms, width)), _spectrum(integrals).determinants
    tolerance = LEVEL_HA["hf"]
    return _unmatched(np.sort(theirs[:, 0]), np.sort(ours[:, 0]), tolerance) is None and all(
        np.abs(ours - state).max(axis=1).min() <= tolerance for state in theirs
    )


def _matrix(terms: Sequence[Term], width: int) -> Array:
    return dense_matrix(PauliSum(terms, width), width)


@lru_cache(maxsize=1)
def _spectrum(integrals: Integrals) -> _Spectrum:
    levels, determinants, levels_of_start = [], [], np.empty(0)
    for alpha, beta in np.ndindex((integrals.active_orbitals + 1,) * 2):
        block = Block(integrals, (alpha, beta))
        matrix = np.array(
            [block.apply(row) + integrals.core_ha * row for row in np.eye(block.size)]
        )
        values, vectors = np.linalg.eigh(matrix)
        levels.append(values)
        determinants.append(_basis_states(matrix))
        if (alpha, beta) == (integrals.alpha_electrons, integrals.beta_electrons):
            levels_of_start = values[vectors[0] ** 2 > _OVERLAPS]
    return _Spectrum(np.sort(np.concatenate(levels)), levels_of_start, np.concatenate(determinants))


def _basis_states(matrix: Array) -> Array:
    energies = np.diag(matrix).real
    return np.column_stack([energies, np.linalg.norm(matrix - np.diag(energies), axis=0)])


def _unmatched(some: Array, whole: Array, tolerance: float) -> float | None:
    """Pair each of some sorted values with another of the whole. Return the first that has none."""
    place = 0
    for value in some:
        place = max(place, int(np.searchsorted(whole, value - tolerance)))
        if place == whole.size or whole[place] > value + tolerance:
            return float(value)
        place += 1
    return None


def _require_moments(terms: Sequence[Term], integrals: Integrals, tolerance: float) -> None:
    """Compare Tr H and Tr H², which are the constant term and the sum of the others' squares."""
    coefficients: dict[str, float] = {}
    for paulis, coefficient in terms:
        coefficients[paulis] = coefficients.get(paulis, 0.0) + coefficient
    mean = coefficients.pop("I" * len(terms[0].paulis), 0.0)
    h, g = one_body(integrals), two_body(integrals)
    coulomb, exchange = np.einsum("pqrr->pq", g), np.einsum("prrq->pq", g)
    own_mean = integrals.core_ha + np.trace(h + coulomb / 2 - exchange / 4)
    own_variance = (
        np.sum((h + coulomb - exchange / 2) ** 2) / 2
        + np.sum((g - g.transpose(0, 3, 2, 1)) ** 2) / 32
        + np.sum(g**2) / 16
    )
    spread = float(np.linalg.norm(list(coefficients.values())))
    require_close("the mean of its levels", mean, own_mean, tolerance)
    require_close("the spread of its levels", spread, np.sqrt(own_variance), tolerance)
