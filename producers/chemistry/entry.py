"""The entry: every number that is claimed of a stored circuit, whoever made the circuit."""

import numpy as np

from ledger.disk.documents import sha256
from ledger.errors import LedgerError
from ledger.formats.chemistry import codec
from ledger.formats.chemistry.documents import Circuit, Entry, Hamiltonian, Integrals, Molecule
from producers.chemistry.engine.encoding import stored_encoding
from producers.chemistry.engine.measurement import measure, pose, projection
from producers.chemistry.engine.simulation import simulate
from producers.chemistry.resources import count_resources
from producers.chemistry.standing import CERTIFIED_MHA, CHEMICAL_ACCURACY_MHA, Standing

_NO_CORRELATION_HA = 1e-8


def make_entry(
    *,
    molecule: bytes,
    integrals: bytes,
    hamiltonian: bytes,
    circuit: bytes,
    classical: bytes | None = None,
) -> Entry:
    subject, active = codec.load(Molecule, molecule), codec.load(Integrals, integrals)
    mapped, gates = codec.load(Hamiltonian, hamiltonian), codec.load(Circuit, circuit)
    if len(gates.start) != mapped.qubits:
        raise LedgerError(f"the circuit has {len(gates.start)} qubits, not {mapped.qubits}")
    problem = pose(active)
    decoded = stored_encoding(mapped).determinants()
    order = np.argsort(decoded)
    determinants, parts = decoded[order], simulate(gates.start, gates.gates)[:, order]
    measured = measure(problem, determinants, parts)
    standing = Standing(measured.energy, projection(problem, determinants, parts))

    reference, projected = active.reference_ha, standing.projected_energy
    correlation = active.hf_ha - reference
    recovered = active.hf_ha - (reference + standing.counted_energy)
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
        leak=standing.leak,
        particle_leak=measured.particle_leak,
        spin_squared=max(0.0, measured.spin_squared),
        projected_energy_ha=None if projected is None else reference + projected,
        gap_mha=standing.gap_mha,
        margin_mha=CERTIFIED_MHA - standing.gap_mha,
        tier="certified" if standing.within(CERTIFIED_MHA) else "research",
        chemical_accuracy=standing.within(CHEMICAL_ACCURACY_MHA),
        correlation_share=None if correlation < _NO_CORRELATION_HA else recovered / correlation,
        beats_hartree_fock=recovered > _NO_CORRELATION_HA and not standing.leaks,
        resources=count_resources(gates),
    )
