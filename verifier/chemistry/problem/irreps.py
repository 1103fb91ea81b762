"""Labels orbitals with the irreps of the molecule's Abelian point group, as PySCF orients it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from pyscf.lib.exceptions import PointGroupSymmetryError
from pyscf.symm.param import IRREP_ID_TABLE

from verifier.chemistry import policy
from verifier.chemistry.problem.vectors import Array

_ABELIAN_SUBGROUPS = {"SO3": "D2h", "Dooh": "D2h", "Coov": "C2v"}


@dataclass(frozen=True)
class Labels:
    """Each active orbital's irrep, or None if it has none. Irreps' numbers multiply by XOR."""

    group: str
    numbers: Mapping[str, int]
    active: Sequence[str | None]
    core_is_symmetric: bool


def label(molecule: Any, core: Array, active: Array) -> Labels:
    """Label the orbitals by their weights W = CᵀS P C, where P projects on an irrep."""
    try:
        symmetric = molecule.copy().build(symmetry=True, parse_arg=False)
        if subgroup := _ABELIAN_SUBGROUPS.get(symmetric.groupname):
            symmetric.build(symmetry_subgroup=subgroup, parse_arg=False)
    except (PointGroupSymmetryError, IndexError):
        return Labels("C1", {"A": 0}, ["A"] * active.shape[1], core_is_symmetric=True)
    overlap = molecule.intor("int1e_ovlp")
    names: list[str | None] = [None] * active.shape[1]
    closed = True
    for name, functions in zip(symmetric.irrep_name, symmetric.symm_orb, strict=True):
        weigh = overlap @ functions @ functions.T
        for orbital in np.flatnonzero(abs(np.diag(active.T @ weigh @ active) - 1) < policy.IRREP):
            names[orbital] = name
        weights = core.T @ weigh @ core  # A symmetric core has W² = W.
        closed &= bool(np.abs(weights @ weights - weights).max(initial=0) < policy.IRREP)
    return Labels(symmetric.groupname, IRREP_ID_TABLE[symmetric.groupname], names, closed)
