"""Chooses which Hartree-Fock orbitals are frozen in the core and which are active."""

from collections.abc import Mapping, Sequence
from typing import Any

from ledger.errors import UsageError
from ledger.formats.chemistry.documents import Molecule

_DEGENERATE_HA = 1e-4
_DEFAULT_PAIRS = 2


def default_size(mole: Any) -> tuple[int, int]:
    """Return the electrons and orbitals of the open shells plus up to two full and two empty."""
    up, down = mole.nelec
    full = min(_DEFAULT_PAIRS, down)
    return 2 * full + up - down, full + up - down + min(max(full, 1), mole.nao - up)


def electrons_in(mole: Any, indices: Sequence[int]) -> int:
    """Count the electrons that Hartree-Fock puts in the given orbitals."""
    return sum(index < count for index in indices for count in mole.nelec)


def require_possible(mole: Any, electrons: int, orbitals: int, indices: Sequence[int]) -> None:
    """Raise a UsageError with the reason if the molecule cannot have this active space."""
    up, down = mole.nelec
    space = f"the active space of {electrons} electrons in {orbitals} orbitals"
    core, odd = divmod(up + down - electrons, 2)
    faults = {
        f"it needs an electron, and the molecule has {up + down}": electrons < 1 or core < 0,
        f"the molecule's other {up + down - electrons} electrons cannot all be paired": odd,
        f"it must hold all {up - down} unpaired electrons": core > down,
        f"they need at least {up - core} orbitals": up - core > orbitals,
        f"the basis leaves only {mole.nao - core} orbitals": core + orbitals > mole.nao,
    }
    if indices:
        held = electrons_in(mole, indices)
        faults |= {
            f"the orbitals are numbered 0 to {mole.nao - 1}": max(indices) >= mole.nao,
            f"{len(set(indices))} different orbitals are listed": len(set(indices)) != orbitals,
            f"the listed orbitals hold {held} electrons": held != electrons,
            "a singly occupied orbital is not listed": set(range(down, up)) - set(indices),
        }
    if found := [fault for fault, holds in faults.items() if holds]:
        raise UsageError(f"{space} is impossible: {found[0]}")


def arrangement(field: Any, molecule: Molecule) -> tuple[list[int], list[int]]:
    """Return the indices of the core orbitals and those of the active orbitals."""
    cores = (field.mol.nelectron - molecule.active_electrons) // 2
    if molecule.active_irreps:
        core = _by_irrep(field, molecule.core_irreps, skip=[]) or list(range(cores))
        active = _by_irrep(field, molecule.active_irreps, skip=core)
        if (len(core), len(active)) != (cores, molecule.active_orbitals):
            raise UsageError(f"{molecule.basis} has too few orbitals of the required symmetries")
        return core, active
    active = sorted(molecule.active_indices or range(cores, cores + molecule.active_orbitals))
    return [index for index in range(field.mol.nelec[1]) if index not in active], active


def cut_shells(field: Any, active: Sequence[int]) -> list[str]:
    """Return a warning for each edge of the active space that splits orbitals of equal energy."""
    energies = field.mo_energy
    return [
        f"the active space cuts a degenerate shell: it takes orbital {inside} and leaves orbital "
        f"{outside}, {abs(energies[inside] - energies[outside]):.0e} Ha away, "
        "so the reference may depend on an arbitrary rotation of the two"
        for inside in active
        for outside in (inside - 1, inside + 1)
        if outside in range(len(energies))
        and outside not in active
        and abs(energies[inside] - energies[outside]) < _DEGENERATE_HA
    ]


def _by_irrep(field: Any, counts: Mapping[str, int], *, skip: Sequence[int]) -> list[int]:
    """Return the lowest orbitals of each irreducible representation, as many as `counts` says."""
    if not field.mol.symmetry:
        return []
    names = dict(zip(field.mol.irrep_id, field.mol.irrep_name, strict=True))
    labels = [names[irrep] for irrep in field.mo_coeff.orbsym]
    chosen = []
    for name, count in counts.items():
        chosen += [i for i, label in enumerate(labels) if label == name and i not in skip][:count]
    return sorted(chosen)
