"""Makes the entry, which holds every number claimed of a stored circuit, whoever made it."""

from ledger.disk.documents import sha256
from ledger.formats.chemistry import codec
from ledger.formats.chemistry.documents import Circuit, Entry, Hamiltonian, Integrals, Molecule
from producers.chemistry.engine.measurement import measure
from producers.chemistry.engine.sector import pose
from producers.chemistry.interop.state import circuit_state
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
    gate_by_gate: bool = False,
) -> Entry:
    """Simulate the circuit, and return its energy, tier and gate counts."""
    subject, active = codec.load(Molecule, molecule), codec.load(Integrals, integrals)
    mapped, gates = codec.load(Hamiltonian, hamiltonian), codec.load(Circuit, circuit)
    determinants, parts = circuit_state(gates, mapped, active, gate_by_gate=gate_by_gate)
    problem = pose(active)
    measured = measure(problem, determinants, parts)
    grade = grade_state(problem, determinants, parts, measured.energy)

    reference, projected = active.reference_ha, grade.projected_energy
    correlation = active.hf_ha - reference
    recovered = active.hf_ha - (reference + grade.counted_energy)
    # With no empty orbital a small gap means nothing. Older integrals keep their older rule.
    correlated = active.alpha_electrons < active.active_orbitals or active.excitation_ha is None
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
        chemical_accuracy=correlated and grade.within(CHEMICAL_ACCURACY_MHA),
        correlation_share=None if correlation < _NO_CORRELATION_HA else recovered / correlation,
        beats_hartree_fock=recovered > _NO_CORRELATION_HA and not grade.leaks,
        resources=count_resources(gates),
        used_exact_state=gates.ansatz == "compact",
        ansatz_name=gates.ansatz_name,
        conventions=gates.conventions,
    )
