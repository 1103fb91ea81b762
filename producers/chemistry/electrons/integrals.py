"""The step vqe/integrals: orbitals, the active space's Hamiltonian, and the reference."""

from dataclasses import replace
from typing import Any

import numpy as np

from ledger.documents import sha256
from ledger.errors import LedgerError
from ledger.vqe import catalogue, codec
from ledger.vqe.documents import Integrals, Molecule
from producers.chemistry.electrons.active_space import arrangement, cut_shells, require_possible
from producers.chemistry.electrons.mean_field import hartree_fock, system_of
from producers.chemistry.electrons.reference import Reference, solve
from producers.chemistry.engine.arithmetic import Reals
from producers.chemistry.engine.measurement import pose
from producers.chemistry.fcidump import read_fcidump

_CASSCF_STARTS = 3
_SAME_STATE_HA = 1e-7


def derive_integrals(molecule: bytes) -> tuple[Integrals, list[str]]:
    """The integrals, and any warnings about them."""
    subject = codec.load(Molecule, molecule)
    field = hartree_fock(system_of(subject))
    require_possible(
        field.mol, subject.active_electrons, subject.active_orbitals, subject.active_indices
    )
    core, active = arrangement(field, subject)
    rest = [index for index in range(len(field.mo_occ)) if index not in core + active]
    orbitals = np.asarray(field.mo_coeff)[:, core + active + rest]
    if subject.orbitals == "casscf":
        reference = _optimise_orbitals(field, subject, orbitals)
    else:
        reference = solve(_transform(field, subject, orbitals))
    # The catalogue's windows are fixed, and the verifier holds them to their known energies.
    warnings = [] if catalogue.listing_of(subject) else cut_shells(field, active)
    return replace(reference.integrals, molecule_sha256=sha256(molecule)), warnings


def given_integrals(molecule: bytes, fcidump: bytes) -> Integrals:
    given = read_fcidump(fcidump, "FCIDUMP")
    integrals = Integrals(
        molecule_sha256=sha256(molecule),
        active_orbitals=given.orbitals,
        alpha_electrons=(given.electrons + given.spin) // 2,
        beta_electrons=(given.electrons - given.spin) // 2,
        coefficients=(),
        hf_coefficients=(),
        core_ha=given.core,
        one_body=given.one_body,
        two_body=given.two_body,
        symmetries=(),
        hf_ha=0.0,
        reference_ha=0.0,
    )
    problem = pose(integrals)
    start = problem.hamiltonian.space.basis_state(problem.sector.start)
    return solve(replace(integrals, hf_ha=problem.hamiltonian.expectation(start))).integrals


def _transform(field: Any, molecule: Molecule, orbitals: Reals) -> Integrals:
    """With no symmetries or reference yet."""
    from pyscf import ao2mo, lib, mcscf

    size = molecule.active_orbitals
    casci = mcscf.casci.CASCI(field, size, molecule.active_electrons)
    one_body, core_ha = casci.get_h1eff(orbitals)
    occupied = np.asarray(field.mo_coeff)[:, field.mo_occ > 0]
    return Integrals(
        molecule_sha256="",
        active_orbitals=size,
        alpha_electrons=int(casci.nelecas[0]),
        beta_electrons=int(casci.nelecas[1]),
        coefficients=_rows(orbitals[:, : casci.ncore + size]),
        hf_coefficients=_rows(occupied) if molecule.orbitals == "casscf" else (),
        core_ha=float(core_ha),
        one_body=tuple(lib.pack_tril(one_body).tolist()),
        two_body=tuple(ao2mo.restore(8, casci.get_h2eff(orbitals), size).ravel().tolist()),
        symmetries=(),
        hf_ha=float(field.e_tot),
        reference_ha=0.0,
    )


def _optimise_orbitals(field: Any, molecule: Molecule, orbitals: Reals) -> Reference:
    """PySCF's solver can settle on another state; it is then started again from the right one."""
    from pyscf import mcscf

    guess = None
    for _ in range(_CASSCF_STARTS):
        casscf = mcscf.CASSCF(field, molecule.active_orbitals, molecule.active_electrons)
        casscf.set(conv_tol=1e-10, conv_tol_grad=1e-5, max_cycle_macro=200, chkfile=None)
        casscf.canonicalization = False
        if guess is not None:
            casscf.fix_spin_(shift=1.0, ss=molecule.spin * (molecule.spin + 2) / 4)
            casscf.fcisolver.pspace_size = 0  # Else a small space ignores the guess.
        casscf.kernel(orbitals, ci0=guess)
        orbitals = _natural_orbitals(casscf)
        reference = solve(_transform(field, molecule, orbitals))
        if (
            casscf.converged
            and abs(casscf.e_tot - reference.integrals.reference_ha) < _SAME_STATE_HA
        ):
            return reference
        guess = _as_pyscf_vector(reference)
    raise LedgerError(
        "CASSCF did not converge on the lowest state of the requested spin: "
        "try other active orbitals, or Hartree-Fock orbitals"
    )


def _natural_orbitals(casscf: Any) -> Reals:
    """Most occupied first, so that the start determinant is the leading one; irreps never mix."""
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
    """PySCF indexes by the two spins' strings, with every up operator before every down one."""
    from pyscf.fci import cistring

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


def _rows(columns: Reals) -> tuple[tuple[float, ...], ...]:
    return tuple(map(tuple, columns.T.tolist()))
