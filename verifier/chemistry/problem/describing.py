"""Describes a problem's active orbitals for a reader, from the stored orbitals and integrals."""

from dataclasses import dataclass

import numpy as np
from pyscf.fci import direct_spin1

from ledger.formats.chemistry.documents import Integrals, Molecule
from ledger.formats.chemistry.fcidump import read_fcidump
from verifier.chemistry.problem import eigensolver, orbitals, shapes
from verifier.chemistry.problem.determinants import target_block
from verifier.chemistry.problem.vectors import random_unit_vector

MOST_DETERMINANTS = 100_000
_RESIDUAL_HA = 1e-5


@dataclass(frozen=True)
class ActiveOrbitals:
    """Each active orbital's irrep, and its electrons in the start determinant and the reference."""

    group: str | None
    irreps: list[str | None]
    in_start: list[int]
    in_reference: list[float] | None
    """These are left out past `MOST_DETERMINANTS`, where they would take too long."""


def active_orbitals(
    molecule: Molecule, integrals: Integrals, fcidump: bytes | None
) -> ActiveOrbitals:
    """Label the orbitals, and count their electrons: the diagonal of the density matrix."""
    shapes.require_problem_shape(molecule, integrals)
    size, group = integrals.active_orbitals, None
    irreps: list[str | None] = [None] * size
    if molecule.atoms:
        labels = orbitals.labelled(molecule, integrals)
        group, irreps = labels.group, list(labels.active)
    elif fcidump and not integrals.coefficients:
        irreps = [*map(str, read_fcidump(fcidump, "the FCIDUMP").orbital_symmetries)] or irreps
    in_start = [(integrals.start_determinant >> 2 * p & 3).bit_count() for p in range(size)]
    block = target_block(integrals)
    if block.size > MOST_DETERMINANTS:
        return ActiveOrbitals(group, irreps, in_start, None)
    start = random_unit_vector(block.size, integrals.molecule_sha256)
    _, state = eigensolver.lowest(
        block.apply, block.diagonal(), start, block.in_target_sector, tolerance=_RESIDUAL_HA
    )
    density = direct_spin1.make_rdm1(state, size, block.electrons)
    return ActiveOrbitals(group, irreps, in_start, np.diag(density).tolist())
