"""Checks the reference energy. Its target sector is the states of the wanted spin and symmetry."""

from dataclasses import dataclass

import numpy as np

from ledger.formats.chemistry import catalogue
from ledger.formats.chemistry.documents import Integrals, Molecule
from verifier.chemistry import policy
from verifier.chemistry.findings import Caution
from verifier.chemistry.problem import eigensolver
from verifier.chemistry.problem.determinants import Block, target_block
from verifier.chemistry.problem.vectors import Array, one_body, random_unit_vector, two_body

_PURE = 1e-12


@dataclass(frozen=True)
class Reference:
    """This is the lowest state of the target sector, as the verifier found it."""

    energy_ha: float
    state: Array
    lowest_ha: float
    """The lowest energy of any spin and symmetry, with this number of electrons."""


def solve(integrals: Integrals, digest: str) -> Reference:
    """Find the lowest state of the target sector, from a start that `digest` seeds."""
    _require_symmetries(integrals)
    block = target_block(integrals)
    start = random_unit_vector(block.size, digest)
    lowest, state = eigensolver.lowest(block.apply, block.diagonal(), start)
    energy = lowest
    if np.linalg.norm(block.in_target_sector(state) - state) ** 2 > _PURE:
        free = state
        energy, state = eigensolver.lowest(
            block.apply, block.diagonal(), start, block.in_target_sector
        )
        _require_own_state(block, state, free, energy - lowest)
    alpha, beta = block.electrons
    if alpha - beta > 1:  # Lower spins have no component in the target's block.
        block = Block(integrals, ((alpha + beta + 1) // 2, (alpha + beta) // 2))
        start = random_unit_vector(block.size, digest)
        lowest, _ = eigensolver.lowest(block.apply, block.diagonal(), start)
    return Reference(integrals.core_ha + energy, state, integrals.core_ha + lowest)


def check(molecule: Molecule, integrals: Integrals, reference: Reference) -> str:
    """Prove that `reference_ha` is the minimum of ⟨ψ|H|ψ⟩ over the target sector."""
    what = "the target sector's lowest energy"
    policy.require_close(what, integrals.reference_ha, reference.energy_ha, policy.REFERENCE_HA)
    shown = "the lowest state of the target sector"
    if listing := catalogue.listing_of(molecule):
        for what, stated, listed in (
            ("the catalogue's reference", integrals.reference_ha, listing.casci_ha),
            ("the catalogue's Hartree–Fock energy", integrals.hf_ha, listing.hf_ha),
        ):
            policy.require_close(what, stated, listed, policy.CATALOGUE_HA)
        shown += ", and the catalogue's value"
    depth = reference.energy_ha - reference.lowest_ha
    if depth > policy.REFERENCE_HA:
        lower = f"a state of another spin or symmetry lies {1000 * depth:.6g} mHa lower"
        return Caution(f"the reference is {shown}, but {lower}")
    return shown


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
