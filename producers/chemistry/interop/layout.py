"""Turns a circuit's conventions into the determinant and the sign of each of its basis states."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from ledger.errors import LedgerError
from ledger.formats.chemistry.conventions import Conventions, SpinOrder
from ledger.formats.chemistry.documents import Integrals, Term
from producers.chemistry.engine import binary
from producers.chemistry.engine.arithmetic import Masks, Reals
from producers.chemistry.engine.encoding import Encoding
from producers.chemistry.engine.fermions import Operator
from producers.chemistry.engine.paulis import qubit_terms
from producers.chemistry.engine.sector import hamiltonian_operator


@dataclass(frozen=True)
class Layout(Encoding):
    """An encoding whose qubits may hold the spin orbitals in any order."""

    rows: tuple[int, ...]
    """Each qubit holds the parity of the problem's spin orbitals in its row."""
    creation_order: tuple[int, ...]
    """A basis state is the product of its creation operators in this order."""
    flipped: int
    """This is the mask of the spin orbitals that have the opposite sign."""

    def encode(self, modes: int) -> int:
        return binary.multiply(self.rows, modes)

    def signs(self, determinants: Masks) -> Reals:
        """Return the factor ±1 that turns each basis state into the problem's determinant."""
        exchanges = np.bitwise_count(determinants & self.flipped)
        for position, mode in enumerate(self.creation_order):
            if passed := binary.mask(m for m in self.creation_order[:position] if m > mode):
                present = (determinants >> mode & 1).astype(np.uint8)
                exchanges ^= present & np.bitwise_count(determinants & passed)
        return np.where(exchanges & 1, -1.0, 1.0)

    def terms(self, integrals: Integrals) -> tuple[Term, ...]:
        """Return the Hamiltonian on these qubits, as the circuit's own program would write it."""
        order, operator = self.creation_order, hamiltonian_operator(integrals)
        signs = np.array([-1.0 if self.flipped >> mode & 1 else 1.0 for mode in order])
        pairs = np.outer(signs, signs)
        renumbered = Operator(
            operator.constant,
            operator.one[np.ix_(order, order)] * pairs,
            operator.two[np.ix_(order, order, order, order)] * np.multiply.outer(pairs, pairs),
        )
        places = [1 << mode for mode in order]
        in_order = replace(
            self,
            columns=tuple(binary.multiply(places, column) for column in self.columns),
            offset=binary.multiply(places, self.offset),
            rows=tuple(binary.multiply(places, row) for row in self.rows),
        )
        return qubit_terms(renumbered, in_order)


def lay_out(encoding: Encoding, integrals: Integrals, conventions: Conventions) -> Layout:
    """Apply conventions to a Hamiltonian's encoding, or raise if they cannot apply to it."""
    size = integrals.active_orbitals
    orbitals = conventions.orbital_order or range(size)
    _require_applicable(encoding, size, conventions)
    places = [1 << mode for mode in _modes(orbitals, conventions.spin_order)]
    images = [encoding.encode(1 << mode) for mode in range(2 * size)]
    rows = [binary.multiply(images, 1 << qubit) for qubit in range(encoding.qubits)]
    qubits, offset = list(range(encoding.qubits)), encoding.offset
    if conventions.two_qubit_reduction:
        alpha = integrals.alpha_electrons
        for qubit, electrons in (
            (size - 1, alpha),
            (2 * size - 1, alpha + integrals.beta_electrons),
        ):
            qubits.remove(qubit)
            offset ^= encoding.columns[qubit] if electrons % 2 else 0
    if conventions.qubit_order == "reversed":
        qubits.reverse()
    return Layout(
        mapping=encoding.mapping,
        kept_qubits=tuple(encoding.kept_qubits[qubit] for qubit in qubits),
        columns=tuple(binary.combine(places, encoding.columns[qubit]) for qubit in qubits),
        offset=binary.combine(places, offset),
        rows=tuple(binary.combine(places, rows[qubit]) for qubit in qubits),
        creation_order=_modes(orbitals, conventions.operator_order),
        flipped=sum(3 << 2 * orbital for orbital in conventions.flipped_orbitals),
    )


def _modes(orbitals: Sequence[int], order: SpinOrder) -> tuple[int, ...]:
    """List the problem's spin orbitals in the order in which the circuit's program numbers them."""
    if order == "blocked":
        return tuple(2 * orbital + spin for spin in (0, 1) for orbital in orbitals)
    return tuple(2 * orbital + spin for orbital in orbitals for spin in (0, 1))


def _require_applicable(encoding: Encoding, size: int, conventions: Conventions) -> None:
    order, blocked = conventions.orbital_order, conventions.spin_order == "blocked"
    if (order and sorted(order) != list(range(size))) or any(
        orbital >= size for orbital in conventions.flipped_orbitals
    ):
        raise LedgerError(f"the conventions do not fit {size} orbitals")
    if encoding.qubits != 2 * size and not conventions.keeps_modes:
        raise LedgerError("another order of the spin orbitals needs an untapered Hamiltonian")
    if conventions.two_qubit_reduction and not (blocked and encoding.mapping == "parity"):
        raise LedgerError("the two-qubit reduction needs the parity mapping and blocked spins")
