"""Follows a Hartree-Fock solution downhill until no real, restricted rotation lowers it."""

from functools import lru_cache
from typing import Any

import numpy as np
from pyscf import lib, scf
from pyscf.soscf import newton_ah

from producers.chemistry.electrons import mean_field
from producers.chemistry.engine.arithmetic import Reals, uniform

_MOST_DESCENTS = 12
_UNSTABLE_CURVATURE = -1e-5
_SAME_HA = 1e-8
_STEPS_RADIANS = (0.4, -0.4, 1.0)
_DENSE_SIZE = 30


@lru_cache(maxsize=1)
def solutions(system: mean_field.System) -> tuple[Any, ...]:
    """Return the stable solution, after the symmetric one if stability breaks the point group.

    The result is cached, so callers must not change it.
    """
    first = mean_field.hartree_fock(system)
    plain = mean_field.unsolved(mean_field.without_symmetry(first.mol), like=first)
    plain.set(mo_coeff=np.asarray(first.mo_coeff), mo_occ=first.mo_occ, e_tot=first.e_tot)
    stable = descended(plain)
    if stable is plain:
        return (first,)
    if first.mol.symmetry:  # Another occupation of the irreps may be all that changed.
        symmetric = mean_field.unsolved(first.mol, like=first).run(stable.make_rdm1())
        if symmetric.converged and symmetric.e_tot < stable.e_tot + _SAME_HA:
            return (mean_field.ordered(symmetric),)
        return first, mean_field.ordered(stable)
    return (mean_field.ordered(stable),)


def descended(field: Any) -> Any:
    """Return a stable solution below this one, or the same object if it is stable itself."""
    for _ in range(_MOST_DESCENTS):
        direction = _downhill(field)
        if direction is None:
            break
        generator = scf.hf.unpack_uniq_var(direction, field.mo_occ)
        turned = (field.mo_coeff @ newton_ah.expmat(step * generator) for step in _STEPS_RADIANS)
        tried = (mean_field.second_order(field, orbitals, field.mo_occ) for orbitals in turned)
        lower = next((f for f in tried if f.converged and f.e_tot < field.e_tot - _SAME_HA), None)
        if lower is None:
            break
        field = lower
    return field


def _downhill(field: Any) -> Reals | None:
    """Return the rotation along which the energy curves down most, if there is one."""
    restricted_open = isinstance(field, scf.rohf.ROHF)
    derivatives = newton_ah.gen_g_hop_rohf if restricted_open else newton_ah.gen_g_hop_rhf
    _, hessian, diagonal = derivatives(field, field.mo_coeff, field.mo_occ, with_symmetry=False)
    size = len(diagonal)
    if size == 0:
        return None
    if size <= _DENSE_SIZE:
        curvatures, columns = np.linalg.eigh(np.array([hessian(row) for row in np.eye(size)]))
        directions = columns.T
    else:
        # The random starts have a part in every symmetry, so no instability can hide from them.
        shifted = diagonal - diagonal.min() + 0.1
        starts = [uniform(size, seed=0, stream=stream) / shifted**2 for stream in range(2)]
        curvatures, directions = lib.davidson(
            hessian, starts, lambda residual, *_: residual / shifted, 1e-7, 100, 40, nroots=2
        )
    return np.asarray(directions[0]) if curvatures[0] < _UNSTABLE_CURVATURE else None
