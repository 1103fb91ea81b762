"""Checks the reference energy, and which state has it.

The target sector is the states of the wanted spin and of the start determinant's symmetry, less
any stored lower states.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from ledger.formats.chemistry import catalogue
from ledger.formats.chemistry.documents import Integrals, Molecule
from ledger.formats.chemistry.identity import multiplicity
from verifier.chemistry import policy
from verifier.chemistry.findings import Caution
from verifier.chemistry.policy import require
from verifier.chemistry.problem import eigensolver
from verifier.chemistry.problem.determinants import Block, target_block
from verifier.chemistry.problem.vectors import Array, Irrep, one_body, random_unit_vector, two_body

_PURE = 1e-12


@dataclass(frozen=True)
class Reference:
    """This is the lowest state of the target sector, as the verifier found it."""

    energy_ha: float
    state: Array
    lowest_ha: float
    """The lowest energy of any spin and symmetry, with this number of electrons."""
    ground_ha: float
    """The lowest energy of the problem's own spin, in any symmetry."""
    digest: str


def solve(integrals: Integrals, digest: str) -> Reference:
    """Find the lowest state of the target sector, from a start that `digest` seeds."""
    _require_symmetries(integrals)
    block = target_block(integrals)
    _require_eigenstates(block)
    start = random_unit_vector(block.size, digest)
    lowest, state = eigensolver.lowest(block.apply, block.diagonal(), start)
    energy = ground = lowest
    if np.linalg.norm(block.in_target_sector(state) - state) ** 2 > _PURE:
        free = state
        energy, state = _lowest_in(block, start, block.in_target_sector)
        _require_own_state(block, state, free, energy - lowest)
        if not integrals.symmetries and not integrals.lower_states:
            ground = energy
        elif energy - lowest > policy.REFERENCE_HA:
            ground, _ = _lowest_in(block, start, block.with_least_spin)
    alpha, beta = block.electrons
    if alpha - beta > 1:  # Lower spins have no component in the target's block.
        block = Block(integrals, ((alpha + beta + 1) // 2, (alpha + beta) // 2))
        start = random_unit_vector(block.size, digest)
        lowest, _ = eigensolver.lowest(block.apply, block.diagonal(), start)
    core = integrals.core_ha
    return Reference(core + energy, state, core + lowest, core + ground, digest)


def check(
    molecule: Molecule, integrals: Integrals, reference: Reference, irrep: Irrep | None = None
) -> str:
    """Prove that `reference_ha` is the minimum of ⟨ψ|H|ψ⟩ over the target sector.

    Prove also that this is the state which the molecule names, and whether it is an excited one.
    """
    what = "the target sector's lowest energy"
    policy.require_close(what, integrals.reference_ha, reference.energy_ha, policy.REFERENCE_HA)
    excitation = reference.energy_ha - reference.ground_ha
    excited, stated = excitation > policy.EXCITED_HA, integrals.excitation_ha
    if stated is not None:
        policy.require_close("the excitation energy", stated, excitation, policy.REFERENCE_HA)
    spin = multiplicity(molecule.spin)
    shown, cautions = f"the lowest {spin} state", []
    if irrep or molecule.root:
        _require_root(integrals, reference, molecule.root, irrep)
        shown = f"root {molecule.root} of the {spin} states" if molecule.root else shown
        shown += f" of the irrep {molecule.irrep}" if irrep else ""
        if excited:
            shown += f", an excited state, {1000 * excitation:.6g} mHa above the lowest {spin}"
    elif excited:
        lower = f"a {spin} of another symmetry lies {1000 * excitation:.6g} mHa lower"
        require(
            stated is None and not catalogue.listing_of(molecule),
            f"the molecule asks for the lowest {spin} state, but {lower}",
        )
        shown = "the lowest state of its own symmetry"
        cautions.append(f"it is an excited state: {lower}")
    if listing := catalogue.listing_of(molecule):
        for what, claimed, listed in (
            ("the catalogue's reference", integrals.reference_ha, listing.casci_ha),
            ("the catalogue's Hartree–Fock energy", integrals.hf_ha, listing.hf_ha),
        ):
            policy.require_close(what, claimed, listed, policy.CATALOGUE_HA)
        shown += ", and the catalogue's value"
    if reference.ground_ha - reference.lowest_ha > policy.REFERENCE_HA:
        depth = reference.energy_ha - reference.lowest_ha
        cautions.append(f"a state of another spin lies {1000 * depth:.6g} mHa lower")
    if cautions:
        return Caution(f"the reference is {shown}, but {', and '.join(cautions)}")
    return shown


def _require_root(
    integrals: Integrals, reference: Reference, root: int, irrep: Irrep | None
) -> None:
    """Require that the reference has the irrep, and the energy of that root, counted from 0."""
    block = target_block(integrals)
    allowed = np.ones(block.size, dtype=bool)
    if irrep:
        for bit in range(3):
            mask = sum((number >> bit & 1) << p for p, number in enumerate(irrep.orbitals))
            _require_symmetries(replace(integrals, symmetries=(mask,)))
        allowed = block.irreps(irrep.orbitals) == irrep.state
        outside = reference.state[~allowed]
        fault = "the reference does not have the irrep that the molecule names"
        policy.require_small(outside @ outside, policy.IRREP, fault)
    found = np.empty((0, block.size))

    def project(vector: Array) -> Array:
        vector = block.with_least_spin(np.where(allowed, vector, 0))
        return np.asarray(vector - found @ vector @ found)

    for number in range(root + 1):
        start = random_unit_vector(block.size, f"{reference.digest}{number:x}")
        energy, state = _lowest_in(block, start, project)
        found = np.vstack([found, state])
    what = f"the energy of root {root}"
    policy.require_close(
        what, integrals.reference_ha, integrals.core_ha + energy, policy.REFERENCE_HA
    )


def _lowest_in(
    block: Block, start: Array, project: Callable[[Array], Array]
) -> tuple[float, Array]:
    require(np.linalg.norm(project(start)) ** 2 > _PURE, "the active space has no such state")
    return eigensolver.lowest(block.apply, block.diagonal(), start, project)


def _require_eigenstates(block: Block) -> None:
    """Require that the stored lower states are orthonormal eigenstates of the problem's spin.

    What is left of the sector without them is then spanned by eigenstates too, so the energy of a
    state projected on it bounds the reference from above.
    """
    states = block.lower_states
    error = np.abs(states @ states.T - np.eye(len(states))).max(initial=0)
    policy.require_small(error, policy.ORTHONORMAL, "the lower states are not orthonormal")
    for state in states:
        image = block.with_start_symmetry(block.apply(state))
        errors = (image - (state @ image) * state, block.with_least_spin(state) - state)
        fault = "a stored lower state is no eigenstate of the problem's spin"
        policy.require_small(float(np.linalg.norm(errors)), policy.EIGENSTATE_HA, fault)


def _require_symmetries(integrals: Integrals) -> None:
    for mask in integrals.symmetries:
        odd = mask >> np.arange(integrals.active_orbitals) & 1
        pairs = odd[:, None] != odd
        breaking = [
            one_body(integrals)[pairs],
            two_body(integrals)[pairs[..., None, None] != pairs],
        ]
        policy.require_small(
            np.abs(np.concatenate(breaking)).max(initial=0),
            policy.SYMMETRY_BREAKING_HA,
            f"the integrals do not have the symmetry {mask:#b}",
        )


def _require_own_state(block: Block, state: Array, free: Array, depth: float) -> None:
    """Require that a nearly exact symmetry has not raised the reference."""
    fault = "the stated symmetries do not keep the reference"
    if abs(state @ free) ** 2 > 0.5:
        policy.require_small(depth, policy.REFERENCE_HA, fault)
    else:  # The second-order shift, were the other sectors 1 Ha away.
        image = block.apply(state)
        coupling = image - block.with_start_symmetry(image)
        policy.require_small(coupling @ coupling, policy.REFERENCE_HA, fault)
