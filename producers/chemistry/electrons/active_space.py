"""Chooses which Hartree-Fock orbitals are frozen in the core and which are active."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from ledger.errors import UsageError
from ledger.formats.chemistry.documents import Molecule
from producers.chemistry.electrons import avas, mean_field, point_group, stability
from producers.chemistry.engine.arithmetic import Reals

_DEFAULT_PAIRS = 2


def implied_size(mole: Any, molecule: Molecule) -> tuple[int, int]:
    """Return the electrons and orbitals of an active space whose size the user left open."""
    if indices := molecule.active_indices:
        return electrons_in(mole, indices), len(indices)
    if molecule.avas:
        with mean_field.running_pyscf():
            return avas.size(stability.solutions(mean_field.system_of(molecule))[0], molecule.avas)
    if molecule.active_irreps:
        if not molecule.core_irreps:
            raise UsageError("with active_irreps, give active_space too, for the electrons' number")
        cores = sum(molecule.core_irreps.values())
        return mole.nelectron - 2 * cores, sum(molecule.active_irreps.values())
    return _default_size(mole)


def _default_size(mole: Any) -> tuple[int, int]:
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


def arranged(field: Any, molecule: Molecule) -> Reals:
    """Return the core orbitals, then the active ones, and then any others."""
    electrons, size = molecule.active_electrons, molecule.active_orbitals
    require_possible(field.mol, electrons, size, molecule.active_indices)
    if molecule.own_orbitals:
        return np.array(molecule.own_orbitals).T
    if molecule.avas:
        return avas.orbitals(field, molecule.avas, electrons, size)
    cores, paired = (field.mol.nelectron - electrons) // 2, field.mol.nelec[1]
    if molecule.core_irreps:
        core = _lowest_by_irrep(field, molecule.core_irreps, skip=[])
        active = _lowest_by_irrep(field, molecule.active_irreps, skip=core)
    else:
        active = sorted(molecule.active_indices or range(cores, cores + size))
        if molecule.active_irreps:
            active = _frontier_by_irrep(field, molecule.active_irreps, paired - cores)
        core = [index for index in range(paired) if index not in active]
    fits = molecule.orbitals == "casscf" or electrons_in(field.mol, active) == electrons
    if (len(core), len(active)) != (cores, size) or not fits:
        raise UsageError(
            f"the Hartree-Fock orbitals in {molecule.basis} cannot put {electrons} electrons in "
            f"{size} active orbitals of these irreps; the occupied ones are "
            + " ".join(_labels(field)[: field.mol.nelec[0]])
        )
    rest = [index for index in range(len(field.mo_occ)) if index not in core + active]
    return np.asarray(field.mo_coeff)[:, core + active + rest]


def _labels(field: Any) -> list[str]:
    names = {number: name for name, number in point_group.numbers(field.mol).items()}
    return [names[irrep] for irrep in field.mo_coeff.orbsym]


def _lowest_by_irrep(field: Any, counts: Mapping[str, int], *, skip: Sequence[int]) -> list[int]:
    """Return the lowest orbitals of each irreducible representation, as many as `counts` says."""
    labels, chosen = _labels(field), []
    for name, count in counts.items():
        chosen += [i for i, label in enumerate(labels) if label == name and i not in skip][:count]
    return sorted(chosen)


def _frontier_by_irrep(field: Any, counts: Mapping[str, int], pairs: int) -> list[int]:
    """Return the orbitals of these irreps that lie nearest the Fermi level, `pairs` of them full.

    Each irrep has a window on its own orbitals. It starts above the full ones and slides down.
    """
    labels, energies = _labels(field), field.mo_energy
    full = field.mol.nelec[1]
    chosen, slides = set(), []
    for name, count in counts.items():
        own = [index for index, label in enumerate(labels) if label == name]
        first = max(min(sum(index < full for index in own), len(own) - count), 0)
        chosen |= set(own[first : first + count])
        for taken in reversed(range(first)):
            if (dropped := own[taken + count]) >= field.mol.nelec[0]:
                slides.append((energies[own[taken]] + energies[dropped], own[taken], dropped))
    missing = max(pairs - sum(index < full for index in chosen), 0)
    for _, taken, dropped in sorted(slides, reverse=True)[:missing]:
        chosen = chosen - {dropped} | {taken}
    return sorted(chosen)
