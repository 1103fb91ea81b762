"""Carries the state of a circuit with conventions of its own over to the Hamiltonian's qubits.

Whatever conventions are stated, this is an isometry, so the energy that follows is that of a true
state. Conventions cannot lower a gap that the circuit has not earned under them.
"""

import numpy as np

from ledger.formats.chemistry.conventions import Conventions, SpinOrder
from ledger.formats.chemistry.documents import Circuit, Hamiltonian, Integrals
from verifier.chemistry.circuit import decoding
from verifier.chemistry.circuit.mapping import basis_occupations
from verifier.chemistry.policy import require
from verifier.chemistry.problem.vectors import Array


def width(circuit: Circuit, hamiltonian: Hamiltonian) -> int:
    """Return the number of qubits that the circuit must have."""
    reduced = circuit.conventions is not None and circuit.conventions.two_qubit_reduction
    return hamiltonian.qubits - 2 if reduced else hamiltonian.qubits


def check(integrals: Integrals, hamiltonian: Hamiltonian, circuit: Circuit) -> str:
    """Prove that the conventions give each basis state of the circuit a determinant of its own."""
    stated, orbitals = circuit.conventions or Conventions(), range(integrals.active_orbitals)
    require(circuit.ansatz == "submitted", "only a submitted circuit has conventions of its own")
    require(
        sorted(stated.orbital_order or orbitals) == list(orbitals)
        and set(stated.flipped_orbitals) <= set(orbitals),
        f"the conventions do not fit {len(orbitals)} orbitals",
    )
    require(
        stated.keeps_modes or not hamiltonian.tapered,
        "another order of the spin orbitals needs an untapered Hamiltonian",
    )
    require(
        not stated.two_qubit_reduction
        or (hamiltonian.mapping, stated.spin_order) == ("parity", "blocked"),
        "the two-qubit reduction needs the parity mapping and blocked spins",
    )
    return f"the energy is that of the stored gates, read with {stated}"


def translate(
    integrals: Integrals, hamiltonian: Hamiltonian, stated: Conventions, state: Array
) -> Array:
    """Return the same state of the electrons, on the Hamiltonian's qubits. `check` must hold."""
    size, ours = integrals.active_orbitals, basis_occupations(hamiltonian)
    theirs, created, exchanges = np.zeros((3, ours.size), np.int32)
    order = list(stated.orbital_order or range(size))
    for mode in range(2 * size):
        orbital, spin = divmod(mode, 2)
        present, own = ours >> mode & 1, order.index(orbital)
        theirs |= present << _place(own, spin, size, stated.spin_order)
        # This operator moves left past those already created that the circuit's order puts later.
        place = _place(own, spin, size, stated.operator_order)
        exchanges += present * (
            np.bitwise_count(created >> place) + (orbital in stated.flipped_orbitals)
        )
        created |= present << place
    bits = {
        qubit: np.bitwise_count(theirs & decoding.held_by(hamiltonian.mapping, qubit)) & 1
        for qubit in hamiltonian.kept_qubits
    }
    factors = 1.0 - 2.0 * (exchanges & 1)
    if stated.two_qubit_reduction:
        alpha, beta = integrals.alpha_electrons, integrals.beta_electrons
        factors *= (bits.pop(size - 1) == alpha % 2) & (
            bits.pop(2 * size - 1) == (alpha + beta) % 2
        )
    index = np.zeros(ours.size, np.int32)
    for position, qubit in enumerate(sorted(bits, reverse=stated.qubit_order == "reversed")):
        index |= bits[qubit].astype(np.int32) << position
    translated: Array = factors * state[index]
    return translated


def _place(orbital: int, spin: int, size: int, order: SpinOrder) -> int:
    return orbital + spin * size if order == "blocked" else 2 * orbital + spin
