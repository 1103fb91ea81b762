"""The stored integrals as an operator on determinants, through PySCF's FCI code.

A block holds the amplitudes of one (N alpha, N beta), alpha strings by beta strings.
"""

from collections.abc import Sequence
from functools import cached_property

import numpy as np
from pyscf.fci import cistring, direct_spin1, spin_op

from ledger.formats.chemistry.documents import Integrals
from verifier.chemistry.policy import require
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
        self._problem = integrals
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

    def occupations(self) -> Array:
        """Return each determinant as a mask of interleaved spin orbitals."""
        alpha, beta = (
            sum((strings >> orbital & 1) << 2 * orbital for orbital in range(self.orbitals))
            for strings in self.strings
        )
        return np.ravel(np.bitwise_or.outer(alpha, beta << 1))

    def irreps(self, of_orbitals: Sequence[int]) -> Array:
        """Return each determinant's irrep, the XOR of those of its singly occupied orbitals."""
        singly_occupied = (self.strings[0][:, None] ^ self.strings[1]).ravel()
        found = np.zeros_like(singly_occupied)
        for orbital, irrep in enumerate(of_orbitals):
            found ^= irrep * (singly_occupied >> orbital & 1)
        return np.asarray(found)

    @cached_property
    def _like_start(self) -> Array:
        """Say which determinants have the start determinant's parity under every symmetry."""
        changed = self.occupations() ^ self._problem.start_determinant
        alike = np.ones(self.size, dtype=bool)
        for mask in self._problem.symmetries:
            alike &= np.bitwise_count(changed & 3 * int(f"{mask:b}", 4)) & 1 == 0
        return alike

    @cached_property
    def lower_states(self) -> Array:
        """Return the stored lower states as rows, in this block's order and signs."""
        stored = self._problem.lower_states
        states = np.zeros((len(stored), self.size))
        if stored:
            occupations, inside = self.occupations(), np.flatnonzero(self._like_start)
            fault = f"a lower state does not have {inside.size} amplitudes"
            require(all(len(state) == inside.size for state in stored), fault)
            states[:, inside[np.argsort(occupations[inside])]] = stored
            betas = occupations & 2 * int("1" * self.orbitals, 4)
            for mode in range(0, 2 * self.orbitals, 2):  # Move each alpha before the lower betas.
                swaps = (occupations >> mode & 1) * np.bitwise_count(betas & (1 << mode) - 1)
                states *= 1 - 2 * (swaps & 1)
        return states

    def with_start_symmetry(self, vector: Array) -> Array:
        """Keep the determinants whose parities are the start determinant's."""
        return np.where(self._like_start, vector, 0)

    def in_target_sector(self, vector: Array) -> Array:
        """Project on the start symmetry and the spin, and then remove the stored lower states."""
        vector = self.with_least_spin(self.with_start_symmetry(vector))
        return np.asarray(vector - self.lower_states @ vector @ self.lower_states)

    def with_least_spin(self, vector: Array) -> Array:
        """Project on S = (N alpha - N beta) / 2, by Löwdin's method."""
        alpha, beta = self.electrons
        spin = (alpha - beta) / 2
        for flips in range(min(beta, self.orbitals - alpha), 0, -1):
            unwanted = (spin + flips) * (spin + flips + 1)
            vector = (unwanted * vector - self.apply_spin_squared(vector)) / (
                unwanted - spin * (spin + 1)
            )
        return vector


def target_block(integrals: Integrals) -> Block:
    """Return the block with the problem's own numbers of alpha and beta electrons."""
    return Block(integrals, (integrals.alpha_electrons, integrals.beta_electrons))
