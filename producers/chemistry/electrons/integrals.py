"""The step vqe/integrals: orbitals, the active space's Hamiltonian, and the reference."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from ledger.disk.documents import sha256
from ledger.formats.chemistry import catalogue, codec
from ledger.formats.chemistry.documents import Integrals, Molecule
from producers.chemistry.electrons.active_space import arrangement, cut_shells, require_possible
from producers.chemistry.electrons.casscf import localised_start, optimise_orbitals
from producers.chemistry.electrons.mean_field import hartree_fock, system_of, without_symmetry
from producers.chemistry.electrons.reference import Reference, solve
from producers.chemistry.engine.arithmetic import Reals
from producers.chemistry.engine.measurement import pose
from producers.chemistry.fcidump import read_fcidump


def derive_integrals(
    molecule: bytes, *, start_bond: Sequence[int] = ()
) -> tuple[Integrals, list[str]]:
    """The integrals, and any warnings about them."""
    subject = codec.load(Molecule, molecule)
    field = hartree_fock(system_of(subject))
    require_possible(
        field.mol, subject.active_electrons, subject.active_orbitals, subject.active_indices
    )
    core, active = arrangement(field, subject)
    rest = [index for index in range(len(field.mo_occ)) if index not in core + active]
    orbitals = np.asarray(field.mo_coeff)[:, core + active + rest]

    def reference_on(orbitals: Reals) -> Reference:
        return solve(_transform(field, subject, orbitals))

    if subject.orbitals != "casscf" or len(orbitals) == 1:  # One function cannot be rotated.
        reference = reference_on(orbitals)
    elif start_bond:
        window = range(len(core), len(core + active))
        orbitals = localised_start(field, orbitals, window, start_bond)
        reference = optimise_orbitals(without_symmetry(field), subject, orbitals, reference_on)
    else:
        reference = optimise_orbitals(field, subject, orbitals, reference_on)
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


def _rows(columns: Reals) -> tuple[tuple[float, ...], ...]:
    return tuple(map(tuple, columns.T.tolist()))
