"""The second half of link 3: the qubit Hamiltonian acts as the integrals do, on every state."""

import numpy as np

from ledger.formats.chemistry.documents import Hamiltonian, Integrals
from verifier.chemistry import policy
from verifier.chemistry.circuit.qubits import PauliSum, random_unit_vector
from verifier.chemistry.problem.determinants import placements


def check(integrals: Integrals, hamiltonian: Hamiltonian, operator: PauliSum, digest: str) -> str:
    """On a random unit vector, the error's norm is about that of the coefficients' errors."""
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
