"""What the schemas cannot say: that the parts of a document, and of a chain, fit one another."""

from ledger.formats.chemistry import catalogue
from ledger.formats.chemistry.documents import (
    Circuit,
    Classical,
    Entry,
    Hamiltonian,
    Integrals,
    Molecule,
)
from verifier.chemistry import policy
from verifier.chemistry.policy import require


def check_name(molecule: Molecule) -> str:
    fault = catalogue.name_fault(molecule)
    require(fault is None, fault or "")
    if catalogue.listing_of(molecule):
        return "the catalogue's problem"
    if molecule.name in catalogue.listings():
        return "a catalogue molecule, but not in the catalogue's basis and orbitals"
    return "not a catalogue molecule"


def require_integrals_shape(integrals: Integrals) -> None:
    orbitals = integrals.active_orbitals
    alpha, beta = integrals.alpha_electrons, integrals.beta_electrons
    require(
        beta <= alpha <= orbitals,
        f"{alpha} alpha and {beta} beta electrons do not fit {orbitals} orbitals",
    )
    pairs = orbitals * (orbitals + 1) // 2
    require(
        (len(integrals.one_body), len(integrals.two_body)) == (pairs, pairs * (pairs + 1) // 2),
        f"the number of integrals is not that of {orbitals} orbitals",
    )
    require(
        all(mask < 2**orbitals for mask in integrals.symmetries),
        "a symmetry names an orbital outside the active space",
    )


def require_problem_shape(molecule: Molecule, integrals: Integrals) -> None:
    require_integrals_shape(integrals)
    alpha, beta = integrals.alpha_electrons, integrals.beta_electrons
    stated = (molecule.active_electrons, molecule.active_orbitals, molecule.spin)
    found = (alpha + beta, integrals.active_orbitals, alpha - beta)
    require(
        stated == found,
        f"(electrons, orbitals, spin) are {stated} in the molecule but {found} in the integrals",
    )
    signs_of_a_file = {
        molecule.fcidump_sha256 is not None,
        molecule.orbitals == "given",
        molecule.basis == "fcidump",
        not molecule.atoms,
        not integrals.coefficients,
    }
    require(len(signs_of_a_file) == 1, "the molecule is partly a geometry and partly an FCIDUMP")
    require(
        bool(integrals.hf_coefficients) == (molecule.orbitals == "casscf"),
        "Hartree–Fock orbitals are stored apart for CASSCF, and only for CASSCF",
    )
    require(
        len(molecule.active_indices) in (0, molecule.active_orbitals),
        f"active_indices does not name {molecule.active_orbitals} orbitals",
    )
    require(
        molecule.atoms or not (molecule.charge or molecule.active_indices),
        "an FCIDUMP has no charge and no choice of orbitals",
    )


def require_circuit_shape(circuit: Circuit, qubits: int) -> None:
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
    """The chain is one chain, and the entry repeats it faithfully."""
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
    }
    faults = [
        f"{field} is {getattr(entry, field)} in the entry but {original} in its chain"
        for field, original in originals.items()
        if getattr(entry, field) != original
    ]
    require(not faults, "; ".join(faults))
    return "the entry repeats its molecule, integrals, Hamiltonian and circuit"


def check_classical(classical: Classical, molecule: Molecule, molecule_sha256: str) -> str:
    require(classical.molecule_sha256 == molecule_sha256, "they are another molecule's energies")
    listing = catalogue.listing_of(molecule)
    if listing is None:
        return "they name this molecule; their values are recorded only"
    for method, stated, listed in (
        ("MP2", classical.mp2, listing.mp2_ha),
        ("CCSD", classical.ccsd, listing.ccsd_ha),
        ("CCSD(T)", classical.ccsd_t, listing.ccsd_t_ha),
    ):
        if stated.energy_ha is not None and listed is not None:
            what = f"the catalogue's {method} energy"
            policy.require_close(what, stated.energy_ha, listed, policy.CATALOGUE_CLASSICAL_HA)
    return "they name this molecule, and none contradicts the catalogue"
