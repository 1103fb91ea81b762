"""The step vqe/integrals, which finds orbitals, their Hamiltonian and its reference energy."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from pyscf import ao2mo, lib, mcscf, scf

from ledger.disk.documents import sha256
from ledger.formats.chemistry import catalogue, codec
from ledger.formats.chemistry.documents import Integrals, Molecule
from producers.chemistry.electrons.active_space import arrangement, cut_shells, require_possible
from producers.chemistry.electrons.casscf import localised_start, optimise_orbitals
from producers.chemistry.electrons.mean_field import hartree_fock, running_pyscf, system_of
from producers.chemistry.electrons.reference import Reference, solve
from producers.chemistry.engine.arithmetic import Reals


@running_pyscf()
def derive_integrals(molecule: bytes, start_bond: Sequence[int]) -> tuple[Integrals, list[str]]:
    """Return the active space's integrals for a stored molecule, and any warnings about them."""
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
        # The localised orbitals may break the symmetry. The atomic integrals are reused.
        plain = scf.RHF(field.mol.copy().build(symmetry=False, parse_arg=False))
        plain._eri = field._eri
        reference = optimise_orbitals(plain, subject, orbitals, reference_on)
    else:
        reference = optimise_orbitals(field, subject, orbitals, reference_on)
    # The catalogue's active spaces are fixed, and the verifier holds them to their known energies.
    warnings = [] if catalogue.listing_of(subject) else cut_shells(field, active)
    return replace(reference.integrals, molecule_sha256=sha256(molecule)), warnings


def _transform(field: Any, molecule: Molecule, orbitals: Reals) -> Integrals:
    """Return the integrals over the given orbitals, with no symmetries or reference energy yet."""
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
