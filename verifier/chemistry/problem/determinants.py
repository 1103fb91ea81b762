"""The stored integrals as an operator on determinants, through PySCF's FCI code.

A block holds the amplitudes of one (N alpha, N beta), alpha strings by beta strings.
"""

import numpy as np
from pyscf.fci import cistring, direct_spin1, spin_op

from ledger.formats.chemistry.documents import Integrals
from verifier.chemistry.problem.vectors import Array, one_body, two_body

Electrons = tuple[int, int]


class Block:
    """The Hamiltonian, less `core_ha`, and the spin, on flat vectors of one block."""

    def __init__(self, integrals: Integrals, electrons: Electrons) -> None:
        self.electrons = electrons
        self.orbitals = orbitals = integrals.active_orbitals
        self.strings = [cistring.make_strings(range(orbitals), count) for count in electrons]
        self.shape = (len(self.strings[0]), len(self.strings[1]))
        self.size = self.shape[0] * self.shape[1]
        self._symmetries = integrals.symmetries
        self._integrals = one_body(integrals), two_body(integrals)
        self._operator = direct_spin1.absorb_h1e(*self._integrals, orbitals, electrons, 0.5)
        self._links = tuple(
            cistring.gen_linkstr_index_trilidx(range(orbitals), n) for n in electrons
        )

    def apply(self, vector: Array) -> Array:
        """Return Hψ, without the constant `core_ha`."""
        if np.iscomplexobj(vector):
            return self.apply(vector.real) + 1j * self.apply(vector.imag)
        image = direct_spin1.contract_2e(
            self._operator, np.ascontiguousarray(vector), self.orbitals, self.electrons, self._links
        )
        return np.asarray(image).ravel()

    def diagonal(self) -> Array:
        """Return each determinant's energy, without the constant `core_ha`."""
        values = direct_spin1.make_hdiag(*self._integrals, self.orbitals, self.electrons)
        return np.asarray(values).ravel()

    def apply_spin_squared(self, vector: Array) -> Array:
        """Return S²ψ."""
        if np.iscomplexobj(vector):
            return self.apply_spin_squared(vector.real) + 1j * self.apply_spin_squared(vector.imag)
        image = spin_op.contract_ss(np.ascontiguousarray(vector), self.orbitals, self.electrons)
        return np.asarray(image).ravel()

    def with_start_symmetry(self, vector: Array) -> Array:
        """Keep the determinants whose parities are the start determinant's, which comes first."""
        singly_occupied = (self.strings[0][:, None] ^ self.strings[1]).ravel()
        changed = singly_occupied ^ singly_occupied[0]
        for mask in self._symmetries:
            vector = np.where(np.bitwise_count(changed & mask) & 1, 0, vector)
        return vector

    def in_target_sector(self, vector: Array) -> Array:
        """Project on the start symmetry and on S = (N alpha - N beta) / 2, by Löwdin's method."""
        alpha, beta = self.electrons
        spin = (alpha - beta) / 2
        vector = self.with_start_symmetry(vector)
        for flips in range(min(beta, self.orbitals - alpha), 0, -1):
            unwanted = (spin + flips) * (spin + flips + 1)
            vector = (unwanted * vector - self.apply_spin_squared(vector)) / (
                unwanted - spin * (spin + 1)
            )
        return vector


def target_block(integrals: Integrals) -> Block:
    """Return the block with the problem's own numbers of alpha and beta electrons."""
    return Block(integrals, (integrals.alpha_electrons, integrals.beta_electrons))
