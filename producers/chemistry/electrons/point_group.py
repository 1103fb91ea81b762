"""A molecule's Abelian point group, as PySCF orients it, and the irreps of orbitals in it."""

from collections.abc import Mapping
from itertools import combinations
from typing import Any

import numpy as np
from pyscf.lib.exceptions import PointGroupSymmetryError
from pyscf.symm.param import IRREP_ID_TABLE

from ledger.errors import UsageError
from producers.chemistry.engine.arithmetic import Reals

_ABELIAN_SUBGROUPS = {"SO3": "D2h", "Dooh": "D2h", "Coov": "C2v"}
_EXACT_SYMMETRY = 1e-11
_PURE = 1e-7


def with_symmetry(mole: Any) -> Any:
    """Give the molecule its Abelian point group, if it has that symmetry to the last digits.

    PySCF accepts coordinates that are 1e-5 off, and its orbitals are then not orthonormal.
    """
    try:
        symmetric = mole.copy().build(symmetry=True, parse_arg=False)
        if subgroup := _ABELIAN_SUBGROUPS.get(symmetric.groupname):
            symmetric.build(symmetry_subgroup=subgroup, parse_arg=False)
    except (PointGroupSymmetryError, IndexError):
        return mole
    overlap = symmetric.intor_symmetric("int1e_ovlp")
    mixing = [abs(a.T @ overlap @ b).max() for a, b in combinations(symmetric.symm_orb, 2)]
    return symmetric if mixing and max(mixing) < _EXACT_SYMMETRY else mole


def numbers(mole: Any) -> Mapping[str, int]:
    """Return the number of each irrep of the group. The numbers multiply by XOR."""
    return dict(IRREP_ID_TABLE[mole.groupname if mole.symmetry else "C1"])


def spelled(mole: Any, typed: str) -> str:
    """Return PySCF's name for an irrep that is typed in any case."""
    known = {name.lower(): name for name in numbers(mole)}
    if name := known.get(typed.strip().lower().replace("''", '"').replace("_", "")):
        return name
    group = mole.groupname if mole.symmetry else "C1, to the last digit of its coordinates"
    raise UsageError(
        f"{typed!r} is no irrep of this geometry, whose Abelian point group is {group}: "
        f"choose from {', '.join(known.values())}"
    )


def irreps_of(mole: Any, orbitals: Reals) -> list[int] | None:
    """Return the number of each orbital's irrep, or None if an orbital has no one irrep."""
    if not mole.symmetry:
        return [0] * orbitals.shape[1]
    sizes = np.array([np.linalg.norm(basis.T @ orbitals, axis=0) for basis in mole.symm_orb])
    if (np.sort(sizes, axis=0)[:-1] > _PURE).any():
        return None
    return [int(mole.irrep_id[index]) for index in sizes.argmax(axis=0)]
