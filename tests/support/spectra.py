"""Exact spectra by dense diagonalisation in PySCF, and FCIDUMPs as other programs write them."""

import numpy as np
from pyscf import ao2mo, fci, gto, lib, mcscf
from pyscf.tools import fcidump

from ledger.api.chemistry.rows import entry_row
from ledger.api.chemistry.run.producing import compute
from ledger.checks import Status
from ledger.formats.chemistry import codec
from ledger.formats.chemistry.documents import Integrals
from verifier.chemistry import Verifier
from verifier.chemistry.judge import require_all_passed

SQUARE = "H 0 0 0; H 1.1 0 0; H 1.1 1.1 0; H 0 1.1 0"


def levels(core, one, two, counts):
    """Every energy of the least spin that these (alpha, beta) electrons can have, ascending."""
    size = len(one)
    dimension = np.prod([fci.cistring.num_strings(size, count) for count in counts])
    order, matrix = fci.direct_spin1.pspace(one, two, size, counts, np=dimension)
    units = np.eye(dimension)[order]
    spin = np.array([fci.spin_op.contract_ss(unit, size, counts).ravel() for unit in units])
    squares, vectors = np.linalg.eigh(spin[:, order])
    pure = vectors[:, squares < squares[0] + 0.5]
    return core + np.linalg.eigvalsh(pure.T @ matrix @ pure)


def levels_of(integrals):
    one, two = lib.unpack_tril(np.array(integrals.one_body)), np.array(integrals.two_body)
    counts = (integrals.alpha_electrons, integrals.beta_electrons)
    return levels(integrals.core_ha, one, two, counts)


def dump_by_irrep(path, geometry, space, *, charge=0, spin=0, basis="sto-3g", isym=1):
    """Write an active space grouped by irrep, in Molpro's numbers. Return its levels."""
    mole = gto.M(atom=geometry, basis=basis, charge=charge, spin=spin, symmetry=True, verbose=0)
    if subgroup := {"SO3": "D2h", "Dooh": "D2h", "Coov": "C2v"}.get(mole.groupname):
        mole.build(symmetry_subgroup=subgroup)
    field = mole.RHF().run(max_cycle=30, chkfile=None)
    casci = mcscf.CASCI(field, space[1], space[0])
    active = slice(casci.ncore, casci.ncore + space[1])
    numbers = np.array(fcidump.ORBSYM_MAP[mole.groupname])[field.get_orbsym()[active]]
    order, orbitals = np.argsort(numbers, kind="stable"), np.array(field.mo_coeff)
    orbitals[:, active] = orbitals[:, active][:, order]
    one, core = casci.get_h1eff(orbitals)
    two = ao2mo.restore(8, casci.get_h2eff(orbitals), space[1])
    fcidump.from_integrals(str(path), one, two, *space[::-1], core, spin, list(numbers[order]))
    path.write_text(path.read_text().replace("ISYM=1", f"ISYM={isym}"))
    return levels(core, one, two, casci.nelecas)


def dump_hubbard(path, bonds, repulsion, electrons, *, by_momentum=False):
    """Write a Hubbard model on its sites, or on its free orbitals in falling order."""
    size, spin = max(map(max, bonds)) + 1, electrons % 2
    one, two = np.zeros((size, size)), np.zeros((size,) * 4)
    for first, second in bonds:
        one[first, second] = one[second, first] = -1.0
    two[(range(size),) * 4] = repulsion
    exact = levels(0.0, one, two, ((electrons + spin) // 2, electrons // 2))
    if by_momentum:
        free = np.linalg.eigh(one)[1][:, ::-1]
        one, two = free.T @ one @ free, ao2mo.full(two, free)
    fcidump.from_integrals(str(path), one, ao2mo.restore(8, two, size), size, electrons, 0.0, spin)
    return exact


def solved(**settings):
    """A run's row of `entries`, its integrals and its warnings, once the verifier has passed it."""
    digest, objects = compute({"classical": False, "ansatz": "adapt"} | settings)
    (checks,) = Verifier().judge([digest], objects.__getitem__).values()
    require_all_passed(checks)
    row = entry_row(digest, objects.__getitem__)
    warnings = " ".join(check.detail for check in checks if check.status is Status.WARNING)
    return row, codec.load(Integrals, objects[row["integrals_sha256"]]), warnings
