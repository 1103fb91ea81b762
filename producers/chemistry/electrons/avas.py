"""Chooses active orbitals by their likeness to named atomic orbitals, such as "C 2pz".

This is the atomic valence active space (AVAS) of Sayfutyarova, Sun, Chan and Knizia (2017). The
full and the empty Hartree-Fock orbitals are rotated among themselves, and open shells are kept.
"""

import re
from collections.abc import Sequence
from typing import Any

import numpy as np
from pyscf import gto

from ledger.errors import UsageError
from producers.chemistry.engine.arithmetic import Reals

_LEAST_WEIGHT = 0.2
_LABEL = re.compile(r"(?:([0-9]+) )?([A-Za-z]{1,2})(?: ([0-9][a-z0-9^-]*))?")
_UNMIXED = 1e-8


def size(field: Any, labels: Sequence[str]) -> tuple[int, int]:
    """Count the electrons and orbitals whose weight on the named atomic orbitals is over 0.2."""
    projector = _projector(field, labels)
    full, empty = (
        int((np.linalg.eigvalsh(projector[np.ix_(shell, shell)]) > _LEAST_WEIGHT).sum())
        for shell in (field.mo_occ == 2, field.mo_occ == 0)
    )
    return 2 * full + field.mol.spin, full + field.mol.spin + empty


def orbitals(field: Any, labels: Sequence[str], electrons: int, active: int) -> Reals:
    """Return the core orbitals, the active ones, and the rest, each group by rising energy."""
    projector, fock = _projector(field, labels), np.diag(field.mo_energy)
    irreps, identity = np.asarray(field.mo_coeff.orbsym), np.eye(len(fock))
    pairs = (electrons - field.mol.spin) // 2
    groups = []
    for held, wanted in ((2, pairs), (0, active - pairs - field.mol.spin)):
        shell = field.mo_occ == held
        likest, labelled = _diagonalising(-projector, identity[:, shell], irreps[shell])
        parts = (slice(wanted), slice(wanted, None))
        groups += [_diagonalising(fock, likest[:, part], labelled[part])[0] for part in parts]
    full, core, empty, rest = groups
    rotation = np.hstack([core, full, identity[:, field.mo_occ == 1], empty, rest])
    return np.asarray(field.mo_coeff @ rotation)


def _diagonalising(operator: Reals, space: Reals, irreps: Reals) -> tuple[Reals, Reals]:
    """Return an operator's eigenvectors in a space, lowest first, and their irreps if any."""
    matrix = space.T @ operator @ space
    if np.abs(matrix[irreps[:, None] != irreps]).max(initial=0) > _UNMIXED:
        irreps = np.zeros_like(irreps)
    values, vectors = np.empty(len(matrix)), np.zeros_like(matrix)
    for irrep in np.unique(irreps):
        block = np.ix_(irreps == irrep, irreps == irrep)
        values[irreps == irrep], vectors[block] = np.linalg.eigh(matrix[block])
    order = np.argsort(values, kind="stable")
    return space @ vectors[:, order], irreps[order]


def _projector(field: Any, labels: Sequence[str]) -> Reals:
    """Return the projector on the named orbitals of a minimal basis, over the field's orbitals."""
    mole = field.mol
    atoms = [atom for atom, charge in zip(mole._atom, mole.atom_charges(), strict=True) if charge]
    minimal = gto.M(atom=atoms, unit="bohr", basis="minao", spin=None, verbose=0, parse_arg=False)
    chosen = sorted({index for label in labels for index in _named(minimal, label)})
    across = gto.intor_cross("int1e_ovlp", minimal, mole)[chosen] @ np.asarray(field.mo_coeff)
    overlap = minimal.intor_symmetric("int1e_ovlp")[np.ix_(chosen, chosen)]
    return np.asarray(across.T @ np.linalg.solve(overlap, across))


def _named(minimal: Any, label: str) -> list[int]:
    """Return the functions that a label names. PySCF would take it for a regular expression."""
    functions = minimal.ao_labels(fmt=False)
    if parts := _LABEL.fullmatch(label):
        found = [
            index
            for index, (atom, symbol, shell, component) in enumerate(functions)
            if parts[1] in (None, str(atom))
            and parts[2].capitalize() == symbol
            and parts[3] in (None, shell, shell + component)
        ]
        if found:
            return found
    _, symbol, shell, component = functions[-1]
    raise UsageError(
        f"the AVAS label {label!r} names no atomic orbital; write it like '{symbol} {shell}' or "
        f"'{symbol} {shell}{component}', with an atom's number from 0 in front for that atom alone"
    )
