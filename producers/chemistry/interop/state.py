"""The state that a stored circuit prepares, as amplitudes of the problem's determinants."""

from functools import lru_cache

import numpy as np

from ledger.errors import LedgerError
from ledger.formats.chemistry.conventions import Conventions
from ledger.formats.chemistry.documents import Circuit, Gate, Hamiltonian, Integrals
from producers.chemistry.engine.arithmetic import Masks, Reals
from producers.chemistry.engine.encoding import stored_encoding
from producers.chemistry.engine.simulation import simulate
from producers.chemistry.interop.deep_circuits import simulate_gate_by_gate
from producers.chemistry.interop.layout import lay_out


def circuit_state(
    circuit: Circuit, hamiltonian: Hamiltonian, integrals: Integrals, *, gate_by_gate: bool = False
) -> tuple[Masks, Reals]:
    """Return determinants in ascending order, and the real and imaginary rows of their amplitudes.

    The two simulators round differently, so an entry's record says which one made it.
    """
    conventions = circuit.conventions or Conventions()
    layout = lay_out(stored_encoding(hamiltonian), integrals, conventions)
    if len(circuit.start) != layout.qubits:
        raise LedgerError(f"the circuit has {len(circuit.start)} qubits, but needs {layout.qubits}")
    decoded = layout.determinants()
    order = np.argsort(decoded)
    parts = qubit_state(circuit.start, circuit.gates, gate_by_gate)[:, order]
    return decoded[order], parts * layout.signs(decoded[order])


@lru_cache(maxsize=1)
def qubit_state(start: str, gates: tuple[Gate, ...], gate_by_gate: bool) -> Reals:
    """Simulate a circuit. The result is cached for its other conventions, so do not change it."""
    return (simulate_gate_by_gate if gate_by_gate else simulate)(start, gates)
