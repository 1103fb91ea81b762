"""Checks what the schemas cannot: that a problem's documents fit one another and their name."""

from ledger.errors import LedgerError
from ledger.formats.chemistry import catalogue, codec
from ledger.formats.chemistry.documents import Classical, Integrals, Molecule
from verifier.chemistry import policy
from verifier.chemistry.policy import require


def require_integrals_shape(integrals: Integrals) -> None:
    """Require that the electrons, integrals and symmetries fit the number of active orbitals."""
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
    start, alphas = integrals.start_determinant, int("1" * orbitals, 4)
    require(
        start < 4**orbitals
        and ((start & alphas).bit_count(), (start & ~alphas).bit_count()) == (alpha, beta),
        f"the start determinant does not have {alpha} alpha and {beta} beta electrons",
    )


def require_problem_shape(molecule: Molecule, integrals: Integrals) -> None:
    """Require that the molecule is consistent in itself, and has the integrals' active space."""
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
        molecule.orbitals == "given" and not molecule.own_orbitals,
        molecule.basis == "fcidump",
        not molecule.atoms,
    }
    require(len(signs_of_a_file) == 1, "the molecule is partly a geometry and partly an FCIDUMP")
    require(
        integrals.hf_coefficients or molecule.orbitals == "hf" or not molecule.atoms,
        "the Hartree–Fock orbitals must be stored apart from other orbitals",
    )
    require(
        molecule.orbitals == "given" or not molecule.own_orbitals,
        f"the molecule has orbitals of its own, and calls them {molecule.orbitals}",
    )
    choices = (
        molecule.active_indices,
        molecule.active_irreps,
        molecule.avas,
        molecule.own_orbitals,
    )
    require(sum(map(bool, choices)) <= 1, "the active orbitals are chosen in two ways")
    require(
        integrals.excitation_ha is not None or not (molecule.root or molecule.irrep),
        "the integrals of a chosen state must state its excitation energy",
    )
    require(
        len(integrals.lower_states) <= molecule.root,
        f"root {molecule.root} cannot have {len(integrals.lower_states)} lower states",
    )
    require(
        len(molecule.active_indices) in (0, molecule.active_orbitals),
        f"active_indices does not name {molecule.active_orbitals} orbitals",
    )
    of_atoms = (molecule.element_basis, molecule.core_potentials, molecule.ghosts)
    require(
        molecule.atoms or not (molecule.charge or any(choices) or any(of_atoms)),
        "an FCIDUMP has no charge, no basis and no choice of orbitals",
    )


def check_name(molecule: Molecule) -> str:
    """Prove that the molecule does not borrow or imitate a catalogue molecule's name."""
    if fault := catalogue.name_fault(molecule):
        raise LedgerError(fault)
    if catalogue.listing_of(molecule):
        return "the catalogue's problem"
    if molecule.name in catalogue.listings():
        return "a catalogue molecule, but not in the catalogue's basis and orbitals"
    return "not a catalogue molecule"


def check_classical(data: bytes, molecule: Molecule, molecule_sha256: str) -> str:
    """Prove that the MP2 and coupled-cluster energies name this molecule, and fit the catalogue."""
    classical = codec.load(Classical, data)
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
