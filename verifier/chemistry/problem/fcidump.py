"""Checks integrals that were given in an FCIDUMP file. Whether the file is right is unknown."""

from collections.abc import Sequence

import numpy as np

from ledger.formats.chemistry.documents import MAX_ACTIVE_ORBITALS, Integrals, Molecule
from ledger.formats.chemistry.fcidump import Fcidump
from verifier.chemistry import policy
from verifier.chemistry.findings import Caution
from verifier.chemistry.policy import require
from verifier.chemistry.problem.vectors import Array, Irrep, one_body, two_body


def check(given: Fcidump, integrals: Integrals, *, exactly: bool = False) -> str:
    """Prove that the integrals are the file's, after any stored rotation, and prove `hf_ha`.

    It must be the energy of the stored mean-field orbitals, or else of the start determinant.
    """
    alpha, beta, size = integrals.alpha_electrons, integrals.beta_electrons, given.orbitals
    for key, stated, value in (
        ("NORB", size, integrals.active_orbitals),
        ("NELEC", given.electrons, alpha + beta),
        ("MS2", given.spin, alpha - beta),
    ):
        require(stated == value, f"the FCIDUMP's {key} is not {value}")
    one, two = one_body(given), two_body(given)
    rotation = np.eye(size)
    errors = [given.one_body - integrals.one_body, given.two_body - integrals.two_body]
    tolerance = 0.0 if exactly and not integrals.coefficients else policy.INTEGRALS_HA
    if integrals.coefficients:
        rotation = _orthonormal(integrals.coefficients, size, size)
        rotated = np.einsum("pqrs,pi,qj,rk,sl->ijkl", two, *[rotation] * 4, optimize=True)
        errors = [rotation.T @ one @ rotation - one_body(integrals), rotated - two_body(integrals)]
    error = max(abs(given.core - integrals.core_ha), *(np.abs(each).max() for each in errors))
    policy.require_small(error, tolerance, "the integrals are not the FCIDUMP's")

    if integrals.hf_coefficients:
        filled = _orthonormal(integrals.hf_coefficients, alpha, size)
        occupied = [filled, filled[:, :beta]]
    else:
        start = integrals.start_determinant
        occupied = [rotation[:, [p for p in range(size) if start >> 2 * p + s & 1]] for s in (0, 1)]
    densities = np.array([orbitals @ orbitals.T for orbitals in occupied])
    coulomb = np.tensordot(two, densities.sum(axis=0))
    focks = one + coulomb - np.array([np.einsum("prqs,rs->pq", two, each) for each in densities])
    energy = given.core + np.vdot(one + focks, densities) / 2
    policy.require_close("the start energy", integrals.hf_ha, energy, policy.INTEGRALS_HA)

    said = "given, not derived: the integrals are an FCIDUMP's, with no geometry to check"
    if integrals.coefficients:
        said += "; its orbitals had no Hartree–Fock start, and are rotated to those of a mean field"
    if size <= MAX_ACTIVE_ORBITALS and not _is_mean_field(focks, densities):
        said += (
            "; the energy given for Hartree–Fock is that of a determinant which is no mean-field "
            "ground state, so the share of correlation means little"
        )
    return Caution(said)


def irrep(given: Fcidump, molecule: Molecule, integrals: Integrals) -> Irrep | None:
    """Return the irrep that the molecule asks for, with the orbitals' irreps from ORBSYM."""
    if molecule.irrep is None:
        return None
    require(
        molecule.irrep.isdigit() and given.irrep_codes() and not integrals.coefficients,
        "an FCIDUMP's irrep must be a number, and needs ORBSYM and the file's own orbitals",
    )
    return Irrep(int(molecule.irrep) - given.first_irrep, given.irrep_codes())


def remark_on_isym(given: Fcidump, molecule: Molecule, integrals: Integrals) -> str | None:
    """Say so if the reference lacks the symmetry that the file states, and none was asked for."""
    codes, stated = given.irrep_codes(), given.state_symmetry
    if molecule.irrep or molecule.root or not stated or integrals.coefficients:
        return None
    found = 0
    for mode in range(2 * len(codes)):
        found ^= codes[mode // 2] * (integrals.start_determinant >> mode & 1)
    if found == stated - 1 or given.first_irrep == 0:  # PySCF writes ISYM=1 for every state.
        return None
    return (
        f"the file says ISYM={stated}, but by its ORBSYM the reference has the irrep {found + 1}: "
        "ask for another with --irrep"
    )


def _orthonormal(rows: Sequence[Sequence[float]], count: int, size: int) -> Array:
    require(
        len(rows) == count and all(len(row) == size for row in rows),
        f"the stored orbitals are not {count} rows of {size} coefficients",
    )
    columns = np.array(rows).T
    error = np.abs(columns.T @ columns - np.eye(count)).max()
    policy.require_small(error, policy.ORTHONORMAL, "the stored orbitals are not orthonormal")
    return columns


def _is_mean_field(focks: Array, densities: Array) -> bool:
    """Tell whether Σ [F, D] = 0 over the spins, and the alpha orbitals are filled from below."""
    gradient = (focks @ densities - densities @ focks).sum(axis=0)
    filling, orbitals = np.linalg.eigh(densities[0])
    filled, empty = (
        np.linalg.eigvalsh(each.T @ focks[0] @ each)
        for each in (orbitals[:, filling > 0.5], orbitals[:, filling < 0.5])
    )
    inversion = filled.max() - empty.min(initial=np.inf)
    return bool(max(np.abs(gradient).max(), inversion) <= policy.HF_GRADIENT)
