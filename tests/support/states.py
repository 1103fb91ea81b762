"""Problems and states for the tests of bounds, with their energies from PySCF."""

from dataclasses import dataclass
from functools import cache

import numpy as np
from pyscf import ao2mo, gto, lib, scf
from pyscf.fci import cistring, direct_spin1, selected_ci, spin_op
from pyscf.tools import fcidump

from ledger.formats.chemistry.documents import Integrals
from ledger.formats.chemistry.state.vectors import State


@dataclass(frozen=True)
class Model:
    one: np.ndarray
    two: np.ndarray
    core: float
    electrons: tuple

    @property
    def size(self):
        return len(self.one)

    @property
    def integrals(self):
        return Integrals(
            molecule_sha256="",
            active_orbitals=self.size,
            alpha_electrons=self.electrons[0],
            beta_electrons=self.electrons[1],
            coefficients=(),
            hf_coefficients=(),
            core_ha=self.core,
            one_body=tuple(lib.pack_tril(self.one).tolist()),
            two_body=tuple(ao2mo.restore(8, self.two, self.size).ravel().tolist()),
            symmetries=(),
            hf_ha=0.0,
            reference_ha=0.0,
        )

    def write(self, path):
        up, down = self.electrons
        sizes = (self.size, up + down, self.core, up - down)
        fcidump.from_integrals(str(path), self.one, self.two, *sizes, float_format=" %.17g", tol=0)
        return path

    def strings(self):
        return [cistring.make_strings(range(self.size), count) for count in self.electrons]

    def rotated(self, turn):
        two = np.einsum("pqrs,pa,qb,rc,sd", self.two, turn, turn, turn, turn, optimize=True)
        return Model(turn.T @ self.one @ turn, two, self.core, self.electrons)

    def ground_state(self):
        energy, vector = direct_spin1.FCI().kernel(
            self.one, self.two, self.size, self.electrons, ecore=self.core, tol=1e-13
        )
        return float(energy), vector

    def fci_values(self, matrix):
        """The energy and <S^2> of a matrix over all strings, which may be complex."""
        operator = direct_spin1.absorb_h1e(self.one, self.two, self.size, self.electrons, 0.5)
        energy = spin = 0.0
        for part in (matrix.real, matrix.imag):
            part = np.ascontiguousarray(part / np.linalg.norm(matrix))
            energy += np.vdot(part, direct_spin1.contract_2e(operator, part, *self._sizes))
            spin += np.vdot(part, spin_op.contract_ss(part, *self._sizes))
        return self.core + energy, spin

    def selected_values(self, alpha, beta, matrix):
        """The energy and <S^2> of a matrix over some sorted strings."""
        vector = selected_ci._as_SCIvector(matrix / np.linalg.norm(matrix), (alpha, beta))
        operator = direct_spin1.absorb_h1e(self.one, self.two, self.size, self.electrons, 0.5)
        energy = np.vdot(vector, selected_ci.contract_2e(operator, vector, *self._sizes))
        return self.core + energy, selected_ci.spin_square(vector, *self._sizes)[0]

    @property
    def _sizes(self):
        return self.size, self.electrons


def random_model(size, electrons, seed=0):
    random, pairs = np.random.default_rng(seed), size * (size + 1) // 2
    two = ao2mo.restore(1, 0.1 * random.normal(size=pairs * (pairs + 1) // 2), size)
    return Model(lib.unpack_tril(random.normal(size=pairs)), two, 1.25, electrons)


@cache
def chain(atoms, basis="sto-3g", spin=0, spacing=1.1):
    """A chain of hydrogen atoms, in its Hartree-Fock orbitals."""
    geometry = [("H", (0, 0, spacing * place + 0.03 * place**2)) for place in range(atoms)]
    molecule = gto.M(atom=geometry, basis=basis, spin=spin, verbose=0)
    field = scf.RHF(molecule).run()
    orbitals = field.mo_coeff
    two = ao2mo.restore(8, ao2mo.full(molecule, orbitals), molecule.nao)
    one = lib.unpack_tril(lib.pack_tril(orbitals.T @ field.get_hcore() @ orbitals))
    return Model(one, ao2mo.restore(1, two, molecule.nao), molecule.energy_nuc(), molecule.nelec)


def columns(alpha, beta, matrix):
    """The nonzero elements of a matrix, as the arrays of a state's file."""
    rows, places = np.nonzero(matrix)
    return {"alpha": alpha[rows], "beta": beta[places], "coefficients": matrix[rows, places]}


def as_state(alpha, beta, matrix):
    found = columns(alpha, beta, matrix)
    values = found["coefficients"]
    parts = [values.real, values.imag] if np.iscomplexobj(values) else [values]
    return State(found["alpha"].astype(np.uint64), found["beta"].astype(np.uint64), np.array(parts))


def random_rotation(size, seed=0):
    return np.linalg.qr(np.random.default_rng(seed).normal(size=(size, size)))[0]


def sampled_counts(model, vector, shots, flips=0.0, seed=0):
    """Counts in Qiskit's order from an FCI vector, in which each bit flips with a probability."""
    random, (alpha, beta) = np.random.default_rng(seed), model.strings()
    weights = np.ravel(vector) ** 2
    counts = {}
    for place in random.choice(weights.size, shots, p=weights / weights.sum()):
        bits = int(beta[place % len(beta)]) << model.size | int(alpha[place // len(beta)])
        bits ^= sum(1 << int(bit) for bit in np.flatnonzero(random.random(2 * model.size) < flips))
        text = f"{bits:0{2 * model.size}b}"
        counts[text] = counts.get(text, 0) + 1
    return counts
