"""The step vqe/classical, which runs MP2, CCSD and CCSD(T) with no frozen core."""

from functools import lru_cache
from math import isfinite

from pyscf import cc, mp

from ledger.disk.documents import sha256
from ledger.formats.chemistry import codec
from ledger.formats.chemistry.documents import Classical, ClassicalEnergy, Molecule
from producers.chemistry.electrons import mean_field, stability

_MOST_COUPLED_CLUSTER_FUNCTIONS = 160


@mean_field.running_pyscf()
def classical_energies(molecule: bytes, *, stable: bool) -> Classical:
    """Return the three energies. One that cannot be computed is replaced by the reason.

    They build on the stable Hartree-Fock solution if `stable`, and otherwise on the first one.
    """
    mp2, ccsd, ccsd_t = _energies(mean_field.system_of(codec.load(Molecule, molecule)), stable)
    return Classical(molecule_sha256=sha256(molecule), mp2=mp2, ccsd=ccsd, ccsd_t=ccsd_t)


@lru_cache(maxsize=32)  # All active spaces of one molecule share these energies.
def _energies(system: mean_field.System, stable: bool) -> tuple[ClassicalEnergy, ...]:
    field = stability.solutions(system)[-1] if stable else mean_field.hartree_fock(system)
    mole = field.mol
    if mole.nelectron == 1 or mole.nelec[0] == mole.nao:
        return (ClassicalEnergy(None, "there is no pair of electrons to excite"),) * 3
    if system.spin:  # Perturbation theory needs orbitals that are canonical for each spin.
        unrestricted = field.to_uhf()
        field = mean_field.converged(unrestricted, unrestricted.make_rdm1())
        if not field.converged:
            return (ClassicalEnergy(None, "unrestricted Hartree-Fock did not converge"),) * 3
    mp2 = _energy(mp.MP2(field).run(with_t2=False).e_tot)
    if mole.nao > _MOST_COUPLED_CLUSTER_FUNCTIONS:
        reason = f"not run for more than {_MOST_COUPLED_CLUSTER_FUNCTIONS} basis functions"
        return mp2, *(ClassicalEnergy(None, reason),) * 2
    cluster = cc.CCSD(field).set(async_io=False, incore_complete=True)
    integrals = cluster.ao2mo()
    try:
        cluster.kernel(eris=integrals)
    except (ArithmeticError, ValueError):  # Diverging amplitudes end in a singular DIIS matrix.
        cluster.converged = False
    if not cluster.converged:
        return mp2, *(ClassicalEnergy(None, "CCSD did not converge"),) * 2
    return mp2, _energy(cluster.e_tot), _energy(cluster.e_tot + cluster.ccsd_t(eris=integrals))


def _energy(value: float) -> ClassicalEnergy:
    if isfinite(value) and abs(value) < 1e6:
        return ClassicalEnergy(float(value))
    return ClassicalEnergy(None, "the perturbation series diverges")
