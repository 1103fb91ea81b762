"""Checks a circuit's energy twice: on qubits, and on the determinants that they decode to."""

from dataclasses import dataclass

import numpy as np

from ledger.formats.chemistry.documents import Entry, Hamiltonian, Integrals
from verifier.chemistry import policy
from verifier.chemistry.circuit.mapping import placements
from verifier.chemistry.circuit.qubits import PauliSum
from verifier.chemistry.problem.vectors import Array

_EMPTY = 1e-24  # The probability in a block that holds only rounding errors.


@dataclass(frozen=True)
class Measurement:
    """These are a state's properties, under the names that an entry gives them."""

    energy_ha: float
    spin_squared: float
    particle_leak: float
    leak: float
    projected_energy_ha: float


def measure(integrals: Integrals, hamiltonian: Hamiltonian, state: Array) -> Measurement:
    """Measure a state on determinants. The projected energy is NaN if all of it has leaked."""
    target = (integrals.alpha_electrons, integrals.beta_electrons)
    energy = spin_squared = particle_leak = weight = 0.0
    projected_energy = np.nan
    for placement in placements(integrals, hamiltonian):
        block, vector = placement.block, placement.to_block(state)
        probability = _overlap(vector, vector)
        if probability < _EMPTY:
            continue
        energy += _overlap(vector, block.apply(vector))
        spin_squared += _overlap(vector, block.apply_spin_squared(vector))
        if sum(block.electrons) != sum(target):
            particle_leak += probability
        if block.electrons == target:
            projected = block.in_target_sector(vector)
            weight = _overlap(projected, projected)
            if weight >= _EMPTY:
                projected_energy = _overlap(projected, block.apply(projected)) / weight
    core = integrals.core_ha
    return Measurement(
        core + energy, spin_squared, particle_leak, 1 - weight, core + projected_energy
    )


def check_energy(entry: Entry, operator: PauliSum, state: Array) -> str:
    """Prove that `energy_ha` is ⟨ψ|H|ψ⟩, where H is the stored sum of Pauli strings."""
    policy.require_close("energy_ha", entry.energy_ha, operator.expectation(state), policy.STATE)
    return f"the circuit gives {entry.energy_ha:.9f} Ha under the qubit Hamiltonian"


def check(entry: Entry, integrals: Integrals, hamiltonian: Hamiltonian, state: Array) -> str:
    """Prove the entry's energy, ⟨S²⟩ and leaks from the integrals, without the Pauli strings.

    If P projects on the target sector, the leak is 1 - ⟨P⟩ and the projected energy ⟨PHP⟩ / ⟨P⟩.
    """
    found = measure(integrals, hamiltonian, state)
    for field in ("particle_leak", "leak", "energy_ha", "spin_squared"):
        policy.require_close(field, getattr(entry, field), getattr(found, field), policy.STATE)
    policy.require(
        (entry.projected_energy_ha is None) == (entry.leak > policy.UNPROJECTABLE_LEAK),
        f"projected_energy_ha must be null if, and only if, leak > {policy.UNPROJECTABLE_LEAK}",
    )
    if (stated := entry.projected_energy_ha) is not None:
        policy.require_close("projected_energy_ha", stated, found.projected_energy_ha, policy.STATE)
        depth = max(entry.reference_ha - found.projected_energy_ha, 0)
        fault = "the projected energy is below the reference"
        policy.require_small(depth, policy.REFERENCE_HA, fault)
    return "energy, leak and ⟨S²⟩ hold on determinants, without the qubit Hamiltonian"


def _overlap(left: Array, right: Array) -> float:
    return float(np.vdot(left, right).real)
