"""Places qubit states among determinants, and checks the qubit Hamiltonian against them."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from ledger.formats.chemistry.documents import Hamiltonian, Integrals
from verifier.chemistry import policy
from verifier.chemistry.circuit.qubits import PauliSum
from verifier.chemistry.problem.determinants import Block
from verifier.chemistry.problem.vectors import Array, random_unit_vector


def check(integrals: Integrals, hamiltonian: Hamiltonian, operator: PauliSum, digest: str) -> str:
    """Prove that the Pauli sum is the integrals' Hamiltonian H: ‖(Σ cP - H)v‖ ≈ 0.

    For a random unit vector v, that norm is about the norm of the errors in the coefficients c.
    """
    terms = hamiltonian.terms
    policy.require(len({term.paulis for term in terms}) == len(terms), "a Pauli string is repeated")
    probe = random_unit_vector(2**hamiltonian.qubits, digest)
    difference = operator.apply(probe) - integrals.core_ha * probe
    for placement in placements(integrals, hamiltonian):
        image = placement.block.apply(placement.to_block(probe))
        difference[placement.states] -= placement.from_block(image)
    error = float(np.linalg.norm(difference))
    fault = "the qubit Hamiltonian does not act as the integrals do"
    policy.require_small(error, policy.HAMILTONIAN_HA, fault)
    return f"its {len(terms):,} terms act as the integrals do"


@dataclass(frozen=True)
class Placement:
    """Says where some qubit basis states lie in a block of determinants, and with which signs."""

    block: Block
    states: Array
    addresses: Array
    signs: Array

    def to_block(self, state: Array) -> Array:
        """Return the part of a qubit state that lies in the block."""
        vector = np.zeros(self.block.size, state.dtype)
        vector[self.addresses] = self.signs * state[self.states]
        return vector

    def from_block(self, vector: Array) -> Array:
        """Return a block vector's amplitudes on the qubit basis states `states`."""
        amplitudes: Array = self.signs * vector[self.addresses]
        return amplitudes


def basis_occupations(hamiltonian: Hamiltonian) -> Array:
    """Return the occupied spin orbitals of every qubit basis state, as masks."""
    occupations = np.array([hamiltonian.decode_offset], np.int32)
    for column in hamiltonian.decode_columns:
        occupations = np.concatenate([occupations, occupations ^ column])
    return occupations


def placements(integrals: Integrals, hamiltonian: Hamiltonian) -> Iterator[Placement]:
    """Place every qubit basis state, block by block. The decode map must have been checked."""
    occupations = basis_occupations(hamiltonian)
    alpha, beta, swaps = np.zeros((3, occupations.size), np.int32)
    for orbital in range(integrals.active_orbitals):
        has_alpha = occupations >> 2 * orbital & 1
        swaps += has_alpha * np.bitwise_count(beta)  # To PySCF's order: all alpha, then all beta.
        alpha |= has_alpha << orbital
        beta |= (occupations >> 2 * orbital + 1 & 1) << orbital
    alphas, betas = np.bitwise_count(alpha), np.bitwise_count(beta)
    for electrons in np.ndindex(int(alphas.max()) + 1, int(betas.max()) + 1):
        states = np.flatnonzero((alphas == electrons[0]) & (betas == electrons[1]))
        if states.size:
            block = Block(integrals, (electrons[0], electrons[1]))
            rows = np.searchsorted(block.strings[0], alpha[states])
            columns = np.searchsorted(block.strings[1], beta[states])
            signs = 1.0 - 2.0 * (swaps[states] & 1)
            yield Placement(block, states, rows * block.shape[1] + columns, signs)
