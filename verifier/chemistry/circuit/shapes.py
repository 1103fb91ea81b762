"""Checks what the schemas cannot: that a circuit and its entry fit the documents before them."""

from ledger.formats.chemistry.documents import Circuit, Entry, Hamiltonian, Integrals, Molecule
from verifier.chemistry import policy
from verifier.chemistry.policy import require


def require_circuit_shape(circuit: Circuit, qubits: int) -> None:
    """Require that the circuit has this many qubits, and each gate its own qubits and angles."""
    width = len(circuit.start)
    require(width == qubits, f"the circuit has {width} qubits, and the Hamiltonian {qubits}")
    for position, (name, targets, angles) in enumerate(circuit.gates):
        rotation = name.startswith("r")
        arity = len(name) - 1 if rotation else 2 if name in ("cx", "cz") else 1
        require(
            (len(targets), len(angles)) == (arity, rotation) and max(targets) < qubits,
            f"gate {position} ({name}) has the wrong qubits or angles",
        )


def check_copies(
    entry: Entry,
    molecule: Molecule,
    integrals: Integrals,
    hamiltonian: Hamiltonian,
    circuit: Circuit,
) -> str:
    """Prove that each document names the one before it, and that the entry copies them truly."""
    originals = {
        "molecule_sha256": integrals.molecule_sha256,
        "integrals_sha256": hamiltonian.integrals_sha256,
        "hamiltonian_sha256": circuit.hamiltonian_sha256,
        "molecule": molecule.name,
        "basis": molecule.basis,
        "orbitals": molecule.orbitals,
        "active_electrons": molecule.active_electrons,
        "active_orbitals": molecule.active_orbitals,
        "hf_ha": integrals.hf_ha,
        "reference_ha": integrals.reference_ha,
        "mapping": hamiltonian.mapping,
        "tapered": hamiltonian.tapered,
        "ansatz": circuit.ansatz,
        "used_exact_state": circuit.ansatz == "compact",
        "ansatz_name": circuit.ansatz_name,
        "conventions": circuit.conventions,
    }
    policy.require_fields(entry, originals)
    return "the entry repeats its molecule, integrals, Hamiltonian and circuit"
