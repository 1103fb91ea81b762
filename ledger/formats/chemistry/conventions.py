"""How the qubits of a circuit that was made elsewhere stand for electrons.

docs/vqe-format.md specifies each field. A circuit without conventions is on the qubits of its
Hamiltonian as they are.
"""

from dataclasses import dataclass
from typing import Literal

QubitOrder = Literal["given", "reversed"]
SpinOrder = Literal["interleaved", "blocked"]


@dataclass(frozen=True, kw_only=True)
class Conventions:
    """The ways in which a circuit's qubits differ from its Hamiltonian's. By default, none."""

    qubit_order: QubitOrder = "given"
    spin_order: SpinOrder = "interleaved"
    """The order of the spin orbitals that the mapping turns into qubits."""
    operator_order: SpinOrder = "interleaved"
    """The order of a determinant's creation operators, which fixes its sign."""
    two_qubit_reduction: bool = False
    """Whether the two parity qubits that only count the electrons of each spin are left out."""
    orbital_order: tuple[int, ...] = ()
    """The circuit's orbital i is the problem's `orbital_order[i]`. Empty if they agree."""
    flipped_orbitals: tuple[int, ...] = ()
    """The problem's orbitals to which the circuit gives the opposite sign."""

    @classmethod
    def blocked(cls, *, two_qubit_reduction: bool = False) -> "Conventions":
        """Return Qiskit Nature's conventions, in which every α spin orbital comes first."""
        return cls(
            spin_order="blocked", operator_order="blocked", two_qubit_reduction=two_qubit_reduction
        )

    @property
    def keeps_modes(self) -> bool:
        """Say whether the same spin orbitals go into the mapping, so that it may be tapered."""
        return self.spin_order == "interleaved" and not self.orbital_order

    def __str__(self) -> str:
        flipped = ", ".join(map(str, self.flipped_orbitals))
        plural = "s" if len(self.flipped_orbitals) > 1 else ""
        mixed = self.operator_order != self.spin_order
        phrases = {
            "its qubits reversed": self.qubit_order == "reversed",
            "blocked spins (all α, then all β)": self.spin_order == "blocked",
            f"the fermionic signs of {self.operator_order} spins": mixed,
            "the two-qubit reduction": self.two_qubit_reduction,
            f"the orbitals in the order {', '.join(map(str, self.orbital_order))}": (
                self.orbital_order
            ),
            f"the opposite sign on orbital{plural} {flipped}": flipped,
        }
        named = [phrase for phrase, applies in phrases.items() if applies]
        return " and ".join(named) or "the problem's own conventions"
