"""Optimises orbitals by CASSCF, for the same state whose energy is the reference."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from pyscf import mcscf
from pyscf.fci import cistring

from ledger.errors import LedgerError
from ledger.formats.chemistry.documents import Molecule
from producers.chemistry.electrons.point_group import irreps_of
from producers.chemistry.electrons.reference import Reference
from producers.chemistry.electrons.states import Target
from producers.chemistry.engine.arithmetic import Reals

_STARTS = 3
_MACRO_CYCLES = 100
_SAME_STATE_HA = 1e-7


def optimise_orbitals(
    field: Any,
    orbitals: Reals,
    molecule: Molecule,
    reference_on: Callable[[Reals], Reference],
    *,
    guided: bool,
) -> tuple[Reference, Reals]:
    """Run CASSCF, and return the reference and all orbitals. Restart if it leaves that state.

    If `guided`, even the first run begins from the reference, in its spin and symmetry.
    """
    reference = reference_on(orbitals) if guided else None
    for _ in range(_STARTS):
        casscf = mcscf.CASSCF(field, molecule.active_orbitals, molecule.active_electrons)
        casscf.set(conv_tol=1e-10, conv_tol_grad=1e-5, max_cycle_macro=_MACRO_CYCLES, chkfile=None)
        casscf.canonicalization = False
        if reference is not None:
            casscf.fix_spin_(shift=1.0, ss=molecule.spin * (molecule.spin + 2) / 4)
            casscf.fcisolver.davidson_only = True  # Otherwise a small space ignores the guess.
        if guided and reference is not None:
            casscf.fcisolver.set(conv_tol=1e-13, lindep=1e-18, wfnsym=_irrep(field.mol, reference))
        casscf.kernel(orbitals, ci0=None if reference is None else _as_pyscf_vector(reference))
        orbitals = _natural_orbitals(casscf)
        reference = reference_on(orbitals)
        same_state = abs(casscf.e_tot - reference.integrals.reference_ha) < _SAME_STATE_HA
        if casscf.converged and same_state:
            return reference, orbitals
    raise LedgerError(
        "CASSCF did not converge on the lowest state of the requested spin: "
        "try other active orbitals, or Hartree-Fock orbitals"
    )


def localised_start(field: Any, orbitals: Reals, active: range, bond: Sequence[int]) -> Reals:
    """Turn the first active orbital into the bond's sigma orbital, and the last into sigma*.

    Without this start, CASSCF finds such a solution only as rounding errors grow, and on any bond.
    """
    first, second = (slice(*field.mol.aoslice_by_atom()[atom, 2:]) for atom in bond)
    overlap = field.get_ovlp()
    between = np.zeros_like(overlap)
    between[first, second], between[second, first] = overlap[first, second], overlap[second, first]
    orbitals = orbitals.copy()
    full, empty = orbitals[:, : active[0] + 1], orbitals[:, active[-1] :]
    full[:] = full @ np.linalg.eigh(full.T @ between @ full)[1]
    exchange = field.get_k(dm=np.outer(full[:, -1], full[:, -1]))
    empty[:] = empty @ np.linalg.eigh(-empty.T @ exchange @ empty)[1]
    return orbitals


def _irrep(mole: Any, reference: Reference) -> int | None:
    """Return the irrep of the reference's leading determinant, or None without a point group."""
    integrals = reference.integrals
    irreps = irreps_of(mole, np.array(integrals.coefficients[-integrals.active_orbitals :]).T)
    if not mole.symmetry or irreps is None:
        return None
    leading = int(reference.determinants[np.abs(reference.amplitudes).argmax()])
    return Target(orbital_irreps=irreps).irrep_of(leading)


def _natural_orbitals(casscf: Any) -> Reals:
    """Return natural orbitals of pure symmetry, fullest first, so the start determinant leads."""
    size = casscf.ncas
    active = slice(casscf.ncore, casscf.ncore + size)
    density = casscf.fcisolver.make_rdm1(casscf.ci, size, casscf.nelecas)
    irreps = np.asarray(casscf.fcisolver.orbsym) if casscf.mol.symmetry else np.zeros(size)
    occupations, rotation = np.empty(size), np.zeros((size, size))
    for irrep in np.unique(irreps):
        alike = np.flatnonzero(irreps == irrep)
        block = np.ix_(alike, alike)
        occupations[alike], rotation[block] = np.linalg.eigh(density[block])
    orbitals = np.array(casscf.mo_coeff, dtype=float)
    orbitals[:, active] = orbitals[:, active] @ rotation[:, np.argsort(-occupations)]
    return orbitals


def _as_pyscf_vector(reference: Reference) -> Reals:
    """Return the state in PySCF's layout, where all up operators precede all down operators."""
    integrals = reference.integrals
    size = integrals.active_orbitals
    occupied = reference.determinants[:, None] >> np.arange(2 * size) & 1
    up, down = occupied[:, 0::2], occupied[:, 1::2]
    crossings = (up * (down.cumsum(axis=1) - down)).sum(axis=1)
    counts = integrals.alpha_electrons, integrals.beta_electrons
    rows, columns = (
        cistring.strs2addr(size, count, spin @ (1 << np.arange(size)))
        for count, spin in zip(counts, (up, down), strict=True)
    )
    vector = np.zeros([cistring.num_strings(size, count) for count in counts])
    vector[rows, columns] = reference.amplitudes * (1 - 2 * (crossings & 1))
    return vector
