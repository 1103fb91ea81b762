"""Makes the entry, which holds every number claimed of a stored circuit, whoever made it."""

import numpy as np

from ledger.disk.documents import sha256
from ledger.errors import LedgerError
from ledger.formats.chemistry import codec
from ledger.formats.chemistry.documents import Circuit, Entry, Hamiltonian, Integrals, Molecule
from producers.chemistry.engine.encoding import stored_encoding
from producers.chemistry.engine.measurement import measure
from producers.chemistry.engine.sector import pose
from producers.chemistry.engine.simulation import simulate
from producers.chemistry.resources import count_resources
from producers.chemistry.tiers import CERTIFIED_MHA, CHEMICAL_ACCURACY_MHA, grade_state

_NO_CORRELATION_HA = 1e-8


def make_entry(
    *,
    molecule: bytes,
    integrals: bytes,
    hamiltonian: bytes,
    circuit: bytes,
    classical: bytes | None = None,
) -> Entry:
    """Simulate the circuit, and return its energy, tier and gate counts."""
    subject, active = codec.load(Molecule, molecule), codec.load(Integrals, integrals)
    mapped, gates = codec.load(Hamiltonian, hamiltonian), codec.load(Circuit, circuit)
    if len(gates.start) != mapped.qubits:
        raise LedgerError(f"the circuit has {len(gates.start)} qubits, but needs {mapped.qubits}")
    problem = pose(active)
    decoded = stored_encoding(mapped).determinants()
    order = np.argsort(decoded)
    determinants, parts = decoded[order], simulate(gates.start, gates.gates)[:, order]
    measured = measure(problem, determinants, parts)
    grade = grade_state(problem, determinants, parts, measured.energy)

    reference, projected = active.reference_ha, grade.projected_energy
    correlation = active.hf_ha - reference
    recovered = active.hf_ha - (reference + grade.counted_energy)
    return Entry(
        molecule_sha256=sha256(molecule),
        integrals_sha256=sha256(integrals),
        hamiltonian_sha256=sha256(hamiltonian),
        circuit_sha256=sha256(circuit),
        classical_sha256=None if classical is None else sha256(classical),
        molecule=subject.name,
        basis=subject.basis,
        orbitals=subject.orbitals,
        active_electrons=subject.active_electrons,
        active_orbitals=subject.active_orbitals,
        mapping=mapped.mapping,
        tapered=mapped.tapered,
        ansatz=gates.ansatz,
        hf_ha=active.hf_ha,
        reference_ha=reference,
        energy_ha=reference + measured.energy,
        leak=grade.leak,
        particle_leak=measured.particle_leak,
        spin_squared=max(0.0, measured.spin_squared),
        projected_energy_ha=None if projected is None else reference + projected,
        gap_mha=grade.gap_mha,
        margin_mha=CERTIFIED_MHA - grade.gap_mha,
        tier="certified" if grade.within(CERTIFIED_MHA) else "research",
        chemical_accuracy=grade.within(CHEMICAL_ACCURACY_MHA),
        correlation_share=None if correlation < _NO_CORRELATION_HA else recovered / correlation,
        beats_hartree_fock=recovered > _NO_CORRELATION_HA and not grade.leaks,
        resources=count_resources(gates),
        used_exact_state=gates.ansatz == "compact",
        ansatz_name=gates.ansatz_name,
        conventions=gates.conventions,
    )
