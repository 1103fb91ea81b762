"""The energies of a QEncode entry, computed from its Hamiltonian, geometry and angles.

Its `bk_constant_correction_ha` is never read: a discrepancy is an error, not a correction.
"""

import re
from collections import Counter

from pyscf import ao2mo, lib, mcscf, scf

from ledger.disk import documents
from ledger.errors import UnavailableError
from ledger.formats.chemistry import catalogue, codec
from ledger.formats.chemistry.documents import Integrals, Molecule
from ledger.formats.chemistry.identity import formula
from verifier.chemistry import tiers
from verifier.chemistry.circuit import qubits, resources
from verifier.chemistry.findings import Caution
from verifier.chemistry.policy import require, require_close
from verifier.chemistry.problem import atoms, reference
from verifier.chemistry.qencode import hamiltonian
from verifier.chemistry.qencode.entry import ForeignEntry

Solved = dict[bytes, tuple[Integrals, list[float]]]
"""Our own solutions, by the molecule's stored bytes."""

TOLERANCE_HA = 1e-6
CASSCF_START_HA = 0.01
"""A determinant of CASSCF orbitals lies a few mHa above Hartree–Fock."""


def check_hamiltonian(entry: ForeignEntry, ground_ha: float, solved: Solved | None) -> str:
    """Prove that the stored Hamiltonian's lowest level is the reference, and the rest are ours.

    `solved` is None if the stated molecule has not given the reference, and so has no known levels.
    """
    excess = ground_ha - entry.reference_ha
    require(
        abs(excess) <= TOLERANCE_HA,
        f"its ground energy minus the stated reference is {excess:.3e} Ha",
    )
    if solved is None:
        return "its ground energy is the stated reference"
    molecule = entry.molecule()
    integrals, _ = own_problem(molecule, solved)
    compared = hamiltonian.check(entry.terms(), len(entry.start), molecule, integrals)
    return f"its ground energy is the stated reference, and {compared}"


def is_tied(entry: ForeignEntry, solved: Solved) -> bool:
    """Tell whether the qubits of a Hamiltonian that has passed stand for our own determinants."""
    integrals, _ = own_problem(entry.molecule(), solved)
    return hamiltonian.has_our_determinants(entry.terms(), len(entry.start), integrals)


def check_start(entry: ForeignEntry, operator: qubits.PauliSum) -> str:
    """Warn unless the start state s has the Hartree–Fock energy: ⟨s|H|s⟩ = E_HF."""
    excess = operator.expectation(qubits.simulate(entry.start, ())) - entry.hf_ha
    allowed = CASSCF_START_HA if entry.molecule().orbitals == "casscf" else TOLERANCE_HA
    if -TOLERANCE_HA <= excess <= allowed:
        return "its energy is that of Hartree–Fock"
    return Caution(f"its energy minus that of Hartree–Fock is {excess:.3e} Ha")


def check_circuit(entry: ForeignEntry, operator: qubits.PauliSum) -> str:
    """Prove that the circuit's state ψ has the claimed energy, ⟨ψ|H|ψ⟩ = E, and its gate count."""
    circuit = entry.circuit()
    excess = operator.expectation(qubits.simulate(circuit.start, circuit.gates)) - entry.energy_ha
    require(abs(excess) <= TOLERANCE_HA, f"its energy minus the claimed one is {excess:.3e} Ha")
    stated = entry.document.get("circuit_stats", {}).get("ansatz_num_2q_gates")
    found = resources.count(circuit).two_qubit_gates
    require(stated in (None, found), f"it has {found} two-qubit gates, not {stated}")
    return "it gives the claimed energy"


def check_tier(entry: ForeignEntry) -> str:
    """Prove that E is not below the reference, and that |E − E_ref| earns the stated level."""
    depth = entry.reference_ha - entry.energy_ha
    require(depth <= TOLERANCE_HA, f"the claimed energy is {depth:.3e} Ha below the reference")
    stated = entry.document["results"]["quality"]["abs_vqe_exact_gap"]
    require_close("the gap", stated, entry.gap_mha / 1000, TOLERANCE_HA)
    require(
        entry.tier == "research" or tiers.tier(entry.gap_mha) == "certified",
        f"a gap of {entry.gap_mha:.4f} mHa does not earn the level certified",
    )
    return "the gap and level follow from the stated energies"


def check_reference(entry: ForeignEntry, solved: Solved) -> str:
    """Prove that the stated energies are the molecule's. `solved` remembers PySCF's answers."""
    molecule = entry.molecule()
    doubt = _check_name(entry.document["problem"]["name"], molecule)
    listing = catalogue.listing_of(molecule)
    source = "the catalogue's" if listing else "PySCF's, on the stated geometry"
    integrals, references = own_problem(molecule, solved)
    require_close("the Hartree–Fock energy", entry.hf_ha, integrals.hf_ha, TOLERANCE_HA)
    nearest = min(references, key=lambda energy: abs(energy - entry.reference_ha))
    if (
        not listing
        and molecule.orbitals == "casscf"
        and abs(nearest - entry.reference_ha) > TOLERANCE_HA
    ):
        raise UnavailableError(
            f"CASSCF ends at {nearest:.7f} Ha here, not at {entry.reference_ha:.7f}; "
            "it has many solutions, and the file holds no orbitals"
        )
    require_close("the reference", entry.reference_ha, nearest, TOLERANCE_HA)
    own = formula(molecule.atoms, 0)
    return doubt or f"the reference and Hartree–Fock energies of {own} are {source}"


def _check_name(name: str, molecule: Molecule) -> Caution | None:
    """Prove that a catalogue's name goes with that molecule's atoms.

    A name such as N2_stretched may mean a complex or a fragment, so it gives only a warning, and
    only if the atoms do not include that molecule's.
    """
    plain, doubt = name.strip().casefold(), None
    own = Counter(atom.symbol for atom in molecule.atoms)
    fault = f"the problem is named {name}, but its atoms are {formula(molecule.atoms, 0)}"
    for known in (listing.molecule for listing in catalogue.listings().values()):
        theirs = Counter(atom.symbol for atom in known.atoms)
        if plain == known.name.casefold():
            require(theirs == own, fault)
        elif re.split(r"[\W_]", plain)[0] == known.name.casefold() and not theirs <= own:
            doubt = Caution(fault)
    return doubt


def own_problem(molecule: Molecule, solved: Solved) -> tuple[Integrals, list[float]]:
    """Return our own integrals of a molecule, and the energies that its reference may have."""
    key = codec.dump(molecule)
    if key not in solved and (listing := catalogue.listing_of(molecule)):
        solved[key] = hamiltonian.catalogue_integrals(listing), [listing.casci_ha]
    elif key not in solved:
        solved[key] = _solve(molecule)
    return solved[key]


def _solve(molecule: Molecule) -> tuple[Integrals, list[float]]:
    """Give the integrals, and the lowest energies of the stated spin and of any spin."""
    built = atoms.build(molecule.atoms, molecule.basis, molecule.charge, molecule.spin)
    size, inactive = molecule.active_orbitals, built.nelectron - molecule.active_electrons
    alpha, beta = (count - inactive // 2 for count in built.nelec)
    require(
        inactive >= 0
        and inactive % 2 == 0
        and beta >= 0
        and alpha <= size <= built.nao - inactive // 2,
        "the active space does not fit the molecule",
    )
    field = scf.RHF(built).run(conv_tol=1e-11, chkfile=None)
    space = mcscf.CASCI(field, size, (alpha, beta))
    if molecule.orbitals == "casscf":
        space = mcscf.CASSCF(field, size, (alpha, beta)).run(conv_tol=1e-10, chkfile=None)
    if not field.converged or (molecule.orbitals == "casscf" and not space.converged):
        raise UnavailableError("PySCF does not converge on the stated geometry")
    one_body, core_ha = space.get_h1eff()
    packed = lib.pack_tril(one_body), ao2mo.restore(8, space.get_h2eff(), size)
    integrals = hamiltonian.bare_integrals(molecule, float(core_ha), *packed, float(field.e_tot))
    found = reference.solve(integrals, documents.sha256(codec.dump(molecule)))
    return integrals, [found.energy_ha, found.lowest_ha]
