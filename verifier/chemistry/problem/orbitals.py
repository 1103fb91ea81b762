"""Checks that the integrals follow from the geometry, the basis and the stored orbitals.

No SCF is run. The orbitals are shown to be orthonormal and stationary, which takes one Fock build.
"""

from collections import Counter
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from pyscf import ao2mo, scf
from pyscf.fci import direct_spin1

from ledger.formats.chemistry import catalogue
from ledger.formats.chemistry.documents import Integrals, Molecule
from verifier.chemistry import policy
from verifier.chemistry.findings import Caution
from verifier.chemistry.policy import require, require_close, require_small
from verifier.chemistry.problem import atoms, irreps
from verifier.chemistry.problem.vectors import Array, Irrep, one_body, two_body

_IN_MEMORY_FUNCTIONS = 130  # 290 MB of repulsion integrals.
_LINEAR_DEPENDENCE = 1e-8


class _Basis:
    """The atomic-orbital integrals of one molecule."""

    def __init__(self, molecule: Any) -> None:
        self.molecule = molecule
        self.overlap: Array = molecule.intor("int1e_ovlp")
        self.core: Array = molecule.intor("int1e_kin") + molecule.intor("int1e_nuc")
        if molecule.has_ecp():
            self.core += molecule.intor("ECPscalar")
        values, vectors = np.linalg.eigh(self.overlap)
        independent = values > _LINEAR_DEPENDENCE
        self.orthonormal: Array = vectors[:, independent] / np.sqrt(values[independent])
        self._repulsion: Array | None = None

    def orbitals(self, rows: Sequence[Sequence[float]], count: int) -> Array:
        """Return stored orbitals as the columns of C, which must be orthonormal: CᵀSC = 1."""
        functions = self.molecule.nao
        require(
            len(rows) == count and all(len(row) == functions for row in rows),
            f"the stored orbitals are not {count} rows of {functions} coefficients",
        )
        columns = np.array(rows).T
        error = np.abs(columns.T @ self.overlap @ columns - np.eye(count)).max()
        require_small(
            error, policy.ORTHONORMAL, "the orbitals are not orthonormal at this geometry"
        )
        return columns

    def complement(self, orbitals: Array) -> Array:
        """Return orthonormal orbitals that span the rest of the basis."""
        whole, _ = np.linalg.qr(self.orthonormal.T @ self.overlap @ orbitals, mode="complete")
        rest: Array = self.orthonormal @ whole[:, orbitals.shape[1] :]
        return rest

    def coulomb_and_exchange(self, *densities: Array) -> Any:
        """Return the matrices J and K of each density."""
        if self.molecule.nao > _IN_MEMORY_FUNCTIONS:
            return scf.hf.get_jk(self.molecule, np.array(densities))
        return scf.hf.dot_eri_dm(self._source(), np.array(densities), hermi=1)

    def repulsion_with(self, active: Array) -> Array:
        """Return (uv|wm), for active orbitals u, v and w and an atomic orbital m."""
        columns = (active, active, active, np.eye(self.molecule.nao))
        values = ao2mo.general(self._source(), columns, compact=False)
        return np.asarray(values).reshape([block.shape[1] for block in columns])

    def largest_norm(self, gradient: Array) -> float:
        """Return the largest norm of a column, measured in an orthonormal basis."""
        return float(np.linalg.norm(self.orthonormal.T @ gradient, axis=0).max())

    def require_stationary(self, fock: Array, orbitals: Array, tolerance: float, of: str) -> None:
        """Require that the energy's derivative `fock` is S C e, with e symmetric."""
        gradient = fock - self.overlap @ orbitals @ (fock.T @ orbitals)
        fault = f"the orbitals are not stationary for {of}"
        require_small(self.largest_norm(gradient), tolerance, fault)

    def _source(self) -> Any:
        if self._repulsion is None and self.molecule.nao <= _IN_MEMORY_FUNCTIONS:
            self._repulsion = self.molecule.intor("int2e", aosym="s8")
        return self.molecule if self._repulsion is None else self._repulsion


def check(molecule: Molecule, integrals: Integrals, reference_state: Callable[[], Array]) -> str:
    """Prove that stationary orbitals C give the stored integrals at the stored geometry.

    They must be h = CᵀFC, where F is the core's Fock matrix, and (pq|rs) transformed by C.
    """
    basis = _Basis(atoms.of(molecule))
    alpha, beta = basis.molecule.nelec
    inactive = beta - integrals.beta_electrons
    require(inactive >= 0, f"the molecule has fewer than {molecule.active_electrons} electrons")
    orbitals = basis.orbitals(integrals.coefficients, inactive + integrals.active_orbitals)
    core, active = orbitals[:, :inactive], orbitals[:, inactive:]

    coulomb, exchange = basis.coulomb_and_exchange(core @ core.T)
    core_fock = basis.core + 2 * coulomb[0] - exchange[0]
    core_ha = basis.molecule.energy_nuc() + np.vdot(core, (basis.core + core_fock) @ core)
    repulsion = basis.repulsion_with(active)
    require_close("the core energy", integrals.core_ha, core_ha, policy.INTEGRALS_HA)
    for kind, error in (
        ("one", active.T @ core_fock @ active - one_body(integrals)),
        ("two", repulsion @ active - two_body(integrals)),
    ):
        fault = f"the {kind}-electron integrals do not follow from the geometry and orbitals"
        require_small(np.abs(error).max(), policy.INTEGRALS_HA, fault)

    occupied = orbitals[:, :alpha]
    if integrals.hf_coefficients:
        occupied = basis.orbitals(integrals.hf_coefficients, alpha)
    field = _Field(basis, occupied)
    field.require_ground_state(integrals.hf_ha)
    chosen: Sequence[int] = molecule.active_indices or range(inactive, orbitals.shape[1])
    origin = "stationary orbitals"
    if molecule.orbitals == "given":
        same = integrals.coefficients == molecule.own_orbitals
        require(same, "the stored orbitals are not the molecule's own")
        origin, chosen = "the given orbitals, which need not be stationary", ()
    elif molecule.orbitals == "casscf":
        fock = _casscf_fock(basis, core_fock, repulsion, orbitals, integrals, reference_state())
        basis.require_stationary(fock, orbitals, policy.CASSCF_GRADIENT, "CASSCF")
        chosen = () if molecule.avas or molecule.active_irreps else chosen
    else:
        if integrals.hf_coefficients:
            field = _Field(basis, orbitals[:, :alpha])
            fault = "the orbitals' own Hartree–Fock energy is below the stated one"
            require_small(max(integrals.hf_ha - field.energy_ha, 0), policy.INTEGRALS_HA, fault)
            origin += ", of a Hartree–Fock solution above the stated one"
        if molecule.active_irreps:
            _require_irreps(basis, molecule, core, active)
            chosen = field.numbers_of(active)
        if molecule.avas:
            chosen = ()
        else:
            field.require_canonical(active, chosen)
    shown = f"they follow from the geometry, {molecule.basis} and {origin}"
    # The catalogue's active spaces are fixed, and are held to their known energies.
    cuts = [] if catalogue.listing_of(molecule) else field.cut_shells(chosen)
    if cuts:
        return Caution(
            f"the integrals follow from the geometry, but the active space cuts a degenerate "
            f"shell: {'; '.join(cuts)}, so the reference may depend on an arbitrary rotation"
        )
    return shown


def labelled(molecule: Molecule, integrals: Integrals) -> irreps.Labels:
    """Return the irreps of the stored orbitals, which must have passed `check`."""
    orbitals, size = np.array(integrals.coefficients).T, integrals.active_orbitals
    return irreps.label(atoms.of(molecule), orbitals[:, :-size], orbitals[:, -size:])


def irrep(molecule: Molecule, integrals: Integrals) -> Irrep | None:
    """Return the irrep that the molecule asks for, with those that its active orbitals have."""
    if molecule.irrep is None:
        return None
    labels = labelled(molecule, integrals)
    require(molecule.irrep in labels.numbers, f"{molecule.irrep} is no irrep of {labels.group}")
    require(
        labels.core_is_symmetric and all(labels.active),
        f"the orbitals break the point group {labels.group}, so no state is {molecule.irrep}",
    )
    return Irrep(labels.numbers[molecule.irrep], [labels.numbers[str(n)] for n in labels.active])


def _require_irreps(basis: _Basis, molecule: Molecule, core: Array, active: Array) -> None:
    for counts, orbitals in ((molecule.core_irreps, core), (molecule.active_irreps, active)):
        found = Counter(irreps.label(basis.molecule, core, orbitals).active)
        fault = f"the orbitals' irreps are {dict(found)}, not {dict(counts)}"
        require(not counts or found == Counter(counts), fault)


class _Field:
    """The mean field of occupied orbitals, which must be stationary for Hartree–Fock."""

    def __init__(self, basis: _Basis, occupied: Array) -> None:
        paired = basis.molecule.nelec[1]
        densities = [block @ block.T for block in (occupied, occupied[:, :paired])]
        coulomb, exchange = basis.coulomb_and_exchange(*densities)
        focks = basis.core + coulomb.sum(axis=0) - exchange
        derivative = focks[0] @ occupied
        derivative[:, :paired] += focks[1] @ occupied[:, :paired]
        basis.require_stationary(derivative, occupied, policy.HF_GRADIENT, "Hartree–Fock")
        electronic = np.vdot(basis.core + focks, np.array(densities)) / 2
        self.energy_ha = float(basis.molecule.energy_nuc() + electronic)
        empty = basis.complement(occupied)
        filled_ha, empty_ha = (np.linalg.eigvalsh(c.T @ focks[0] @ c) for c in (occupied, empty))
        self._inversion_ha = filled_ha.max() - empty_ha.min(initial=np.inf)
        self._basis = basis
        self._fock = fock = np.asarray(scf.rohf.get_roothaan_fock(focks, densities, basis.overlap))
        shells = (occupied[:, :paired], occupied[:, paired:], empty)
        self._levels = np.concatenate([np.linalg.eigvalsh(c.T @ fock @ c) for c in shells])

    def require_ground_state(self, stated_ha: float) -> None:
        """Require that the orbitals are filled from the bottom, and have the stated energy."""
        require(
            self._inversion_ha <= policy.HF_GRADIENT,
            "the Hartree–Fock solution is an excited one: an empty orbital lies below a filled one",
        )
        require_close("the Hartree–Fock energy", stated_ha, self.energy_ha, policy.INTEGRALS_HA)

    def numbers_of(self, active: Array) -> list[int]:
        """Return a different canonical orbital for each active one, the nearest in energy."""
        numbers: list[int] = []
        for energy in np.diag(active.T @ self._fock @ active):
            nearest = np.argsort(np.abs(self._levels - energy)).tolist()
            numbers.append(next(index for index in nearest if index not in numbers))
        return numbers

    def require_canonical(self, active: Array, chosen: Sequence[int]) -> None:
        """Require that the active orbitals are the canonical ones with these numbers."""
        basis, fock = self._basis, self._fock
        require(max(chosen) < self._levels.size, f"there is no orbital {max(chosen)}")
        energies = np.diag(active.T @ fock @ active)
        mixing = basis.largest_norm(fock @ active - basis.overlap @ active * energies)
        require_small(mixing, policy.HF_GRADIENT, "the active orbitals are not canonical")
        error = np.abs(np.sort(energies) - np.sort(self._levels[list(chosen)])).max()
        fault = f"the active orbitals are not Hartree–Fock orbitals {list(chosen)}"
        require_small(error, policy.HF_GRADIENT, fault)

    def cut_shells(self, chosen: Sequence[int]) -> list[str]:
        """Describe each edge of the chosen orbitals that splits two of equal energy."""
        levels = dict(enumerate(self._levels))
        return [
            f"it takes orbital {inside} and leaves orbital {outside}"
            for inside in sorted(levels.keys() & chosen)
            for outside in (inside - 1, inside + 1)
            if outside in levels
            and outside not in chosen
            and abs(levels[inside] - levels[outside]) < policy.DEGENERATE_ORBITALS_HA
        ]


def _casscf_fock(
    basis: _Basis,
    core_fock: Array,
    repulsion: Array,
    orbitals: Array,
    integrals: Integrals,
    state: Array,
) -> Array:
    """Return the reference state's generalised Fock matrix, with a column for each orbital."""
    size = integrals.active_orbitals
    core, active = orbitals[:, :-size], orbitals[:, -size:]
    electrons = (integrals.alpha_electrons, integrals.beta_electrons)
    density, pair_density = direct_spin1.make_rdm12(state, size, electrons)
    coulomb, exchange = basis.coulomb_and_exchange(active @ density @ active.T)
    of_core = (2 * core_fock + 2 * coulomb[0] - exchange[0]) @ core
    of_active = core_fock @ active @ density + np.tensordot(
        repulsion, pair_density, ((0, 1, 2),) * 2
    )
    return np.hstack([of_core, of_active])
