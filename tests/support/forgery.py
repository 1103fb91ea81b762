"""A second, plain VQE producer on dense matrices, which will lie when asked to.

It is written from docs/vqe-format.md and uses neither the producer nor the verifier. Each stage
trusts the one before it, so a forged document yields a chain that is consistent from there on.
"""

from dataclasses import dataclass, replace
from functools import cache, reduce
from itertools import combinations, pairwise, product
from math import pi, remainder

import numpy as np
from pyscf import ao2mo, gto, lib, mcscf, scf
from scipy import sparse
from scipy.linalg import hadamard
from scipy.optimize import minimize_scalar

from ledger.disk.documents import sha256
from ledger.formats.chemistry import codec
from ledger.formats.chemistry.documents import (
    Atom,
    Circuit,
    Entry,
    Gate,
    Hamiltonian,
    Integrals,
    Molecule,
    Resources,
    Term,
    Trace,
)
from ledger.formats.chemistry.ids import entry_id
from ledger.records import Step

MATRICES = {
    "i": np.eye(2),
    "x": np.array([[0, 1], [1, 0]]),
    "y": np.array([[0, -1j], [1j, 0]]),
    "z": np.diag([1, -1]),
    "h": np.array([[1, 1], [1, -1]]) / np.sqrt(2),
    "s": np.diag([1, 1j]),
    "sdg": np.diag([1, -1j]),
    "t": np.diag([1, np.exp(1j * pi / 4)]),
    "tdg": np.diag([1, np.exp(-1j * pi / 4)]),
    "0": np.diag([1, 0]),
    "1": np.diag([0, 1]),
}


def digest(document):
    return sha256(codec.dump(document))


def molecule(name, geometry, electrons, size, **fields):
    atoms = tuple(Atom(s, *map(float, xyz)) for s, *xyz in map(str.split, geometry.split(";")))
    fields = {"basis": "sto-3g", "orbitals": "hf"} | fields
    return Molecule(
        name=name, atoms=atoms, active_electrons=electrons, active_orbitals=size, **fields
    )


def hartree_fock(molecule, **occupations):
    mol = gto.M(
        atom=[(atom.symbol, atom[1:]) for atom in molecule.atoms],
        basis=molecule.basis,
        charge=molecule.charge,
        spin=molecule.spin,
        symmetry=True,
        verbose=0,
    )
    return scf.RHF(mol).run(conv_tol=1e-12, conv_tol_grad=1e-8, irrep_nelec=occupations)


def integrals_of(molecule, *, field=None, change_orbitals=None, casscf=None):
    field = field or hartree_fock(molecule)
    size, electrons = molecule.active_orbitals, molecule.active_electrons
    alpha, beta = (electrons + molecule.spin) // 2, (electrons - molecule.spin) // 2
    casscf = molecule.orbitals == "casscf" if casscf is None else casscf
    space = (mcscf.CASSCF if casscf else mcscf.CASCI)(field, size, (alpha, beta))
    orbitals = field.mo_coeff
    if casscf:
        orbitals = space.run(conv_tol=1e-11, conv_tol_grad=1e-6).mo_coeff
    active = slice(space.ncore, space.ncore + size)
    irreps = orbitals.orbsym[active] % 10
    masks = {sum(int(irrep >> bit & 1) << p for p, irrep in enumerate(irreps)) for bit in range(3)}
    orbitals = np.array(orbitals)
    if change_orbitals:
        orbitals, masks = change_orbitals(orbitals), set()
    one_body, core = space.get_h1eff(orbitals)
    occupied = field.mo_coeff[:, : field.mol.nelec[0]]
    integrals = Integrals(
        molecule_sha256=digest(molecule),
        active_orbitals=size,
        alpha_electrons=alpha,
        beta_electrons=beta,
        coefficients=_rows(orbitals[:, : active.stop]),
        hf_coefficients=_rows(occupied) if molecule.orbitals == "casscf" else (),
        core_ha=float(core),
        one_body=tuple(lib.pack_tril(one_body).tolist()),
        two_body=tuple(ao2mo.restore(8, space.get_h2eff(orbitals), size).tolist()),
        symmetries=tuple(sorted(masks - {0})),
        hf_ha=float(field.e_tot),
        reference_ha=0.0,
    )
    return with_reference(integrals)


def with_reference(integrals, root=0):
    sector = target_sector(integrals)
    levels = np.linalg.eigvalsh(sector.T @ fock_matrix(integrals) @ sector)
    return replace(integrals, reference_ha=float(levels[root]))


def hamiltonian_of(integrals, mapping="parity", tapered=True, *, parities=None, anchor=None):
    """Keeps the determinants that agree with `anchor` in each of `parities`."""
    modes = 2 * integrals.active_orbitals
    if parities is None:
        parities = conserved_parities(integrals) if tapered else []
    anchor = start_determinant(integrals) if anchor is None else anchor
    image = [d for d in range(2**modes) if not any(_odd((d ^ anchor) & p) for p in parities)]
    width = len(image).bit_length() - 1
    kept = next(
        qubits
        for qubits in combinations(range(modes), width)
        if len({encode(d, mapping, qubits) for d in image}) == len(image)
    )
    image.sort(key=lambda determinant: encode(determinant, mapping, kept))
    matrix = fock_matrix(integrals)[np.ix_(image, image)]
    index = np.arange(len(image))
    weights = hadamard(len(image)) @ matrix[index[:, None] ^ index, index[:, None]] / len(image)
    terms = [
        Term(
            "".join("IXZY"[(x >> q & 1) + 2 * (z >> q & 1)] for q in range(width)),
            float(weights[z, x] * (-1) ** ((x & z).bit_count() // 2)),
        )
        for z, x in np.argwhere(abs(weights) > 1e-13).tolist()
    ]
    return Hamiltonian(
        integrals_sha256=digest(integrals),
        mapping=mapping,
        tapered=tapered,
        kept_qubits=kept,
        decode_columns=tuple(image[1 << q] ^ image[0] for q in range(width)),
        decode_offset=image[0],
        terms=tuple(terms),
    )


def circuit_of(integrals, hamiltonian, *, determinant=None):
    """UCCSD, with every angle zero but the best one for lifting the highest pair of electrons."""
    determinant = start_determinant(integrals) if determinant is None else determinant
    bits = encode(determinant, hamiltonian.mapping, hamiltonian.kept_qubits)
    start = "".join(str(bits >> q & 1) for q in range(hamiltonian.qubits))
    empty = Circuit(hamiltonian_sha256=digest(hamiltonian), ansatz="uccsd", start=start, gates=())
    modes = range(2 * integrals.active_orbitals)
    full, vacant = ([m for m in modes if determinant >> m & 1 == bit] for bit in (1, 0))
    alpha, beta = 2 * integrals.alpha_electrons, 2 * integrals.beta_electrons
    lifted = ((beta - 2, beta - 1), (alpha, alpha + 1))
    units = {
        (source, target): excitation_gates(integrals, hamiltonian, source, target)
        for rank in (2, 1)
        for source, target in product(combinations(full, rank), combinations(vacant, rank))
        if sum(m % 2 for m in source) == sum(m % 2 for m in target)
        and not any(
            _odd(sum(1 << m for m in source + target) & p) for p in conserved_parities(integrals)
        )
    }

    def turned(angle, moves=units):
        gates = [
            gate._replace(angles=(gate.angles[0] * angle * (move == lifted),))
            for move in moves
            for gate in units[move]
        ]
        return replace(empty, gates=tuple(gates))

    def energy(angle):
        state = simulate(turned(angle, [lifted]))
        return np.vdot(state, qubit_matrix(hamiltonian) @ state).real

    return turned(
        float(minimize_scalar(energy, bounds=(-0.75, 0.75)).x) if lifted in units else 0.0
    )


def excitation_gates(integrals, hamiltonian, source, target):
    """exp(T - T†) as Pauli rotations, found from the matrix of T on the qubits' determinants."""
    a = _annihilators(2 * integrals.active_orbitals)
    moving = reduce(sparse.csr_array.dot, [*(a[m] for m in source), *(a[m].T for m in target)])
    decoded = np.array([hamiltonian.decode_offset])
    for column in hamiltonian.decode_columns:
        decoded = np.concatenate([decoded, decoded ^ column])
    generator = (moving - moving.T).toarray()[np.ix_(decoded, decoded)]
    x = encode(sum(1 << m for m in source + target), hamiltonian.mapping, hamiltonian.kept_qubits)
    index = np.arange(len(decoded))
    gates = []
    for z, weight in enumerate(hadamard(len(index)) @ generator[index ^ x, index] / len(index)):
        if abs(weight) > 1e-9:
            qubits = tuple(q for q in range(hamiltonian.qubits) if (x | z) >> q & 1)
            name = "r" + "".join("ixzy"[(x >> q & 1) + 2 * (z >> q & 1)] for q in qubits)
            gates.append(Gate(name, qubits, (float((2j * weight / 1j ** name.count("y")).real),)))
    return gates


def entry_of(molecule, integrals, hamiltonian, circuit):
    state = simulate(circuit)
    matrix = fock_matrix(integrals)
    decoded = np.zeros(len(matrix), complex)
    for bits, amplitude in enumerate(state):
        chosen = [c for q, c in enumerate(hamiltonian.decode_columns) if bits >> q & 1]
        decoded[reduce(int.__xor__, chosen, hamiltonian.decode_offset)] = amplitude
    sector = target_sector(integrals)
    projected = sector @ (sector.T @ decoded)
    weight = np.vdot(projected, projected).real
    strays = np.bitwise_count(np.arange(len(matrix))) != molecule.active_electrons
    copied = ("basis", "orbitals", "active_electrons", "active_orbitals")
    entry = Entry(
        molecule_sha256=digest(molecule),
        integrals_sha256=digest(integrals),
        hamiltonian_sha256=digest(hamiltonian),
        circuit_sha256=digest(circuit),
        classical_sha256=None,
        molecule=molecule.name,
        **{name: getattr(molecule, name) for name in copied},
        mapping=hamiltonian.mapping,
        tapered=hamiltonian.tapered,
        ansatz=circuit.ansatz,
        hf_ha=integrals.hf_ha,
        reference_ha=integrals.reference_ha,
        energy_ha=_mean(qubit_matrix(hamiltonian), state),
        leak=float(1 - weight),
        particle_leak=float(np.sum(abs(decoded[strays]) ** 2)),
        spin_squared=_mean(spin_squared(integrals.active_orbitals), decoded),
        projected_energy_ha=_mean(matrix, projected) / float(weight) if weight > 1e-6 else None,
        resources=resources_of(circuit),
        **dict.fromkeys(("gap_mha", "margin_mha", "tier", "chemical_accuracy")),
        **dict.fromkeys(("correlation_share", "beats_hartree_fock")),
    )
    return graded(entry)


def graded(entry, **changes):
    """The entry with these changes, and with the gap and tier that would follow from them."""
    entry = replace(entry, **changes)
    energy = max(entry.energy_ha, entry.projected_energy_ha or -np.inf)
    gap, tight = 1000 * abs(energy - entry.reference_ha), entry.leak <= 0.05
    correlation = entry.hf_ha - entry.reference_ha
    return replace(
        entry,
        gap_mha=gap,
        margin_mha=10 - gap,
        tier="certified" if tight and gap < 10 else "research",
        chemical_accuracy=tight and gap < 1.6,
        correlation_share=(entry.hf_ha - energy) / correlation if correlation >= 1e-8 else None,
        beats_hartree_fock=tight and energy < entry.hf_ha - 1e-8,
    )


def resources_of(circuit):
    plain = [(q,) for q, bit in enumerate(circuit.start) if bit == "1"]
    for name, qubits, angles in circuit.gates:
        if angles and len(qubits) > 1:
            half = [(q,) for q, axis in zip(qubits, name[1:], strict=True) if axis != "z"]
            half += pairwise(qubits)
            plain += [*half, qubits[-1:], *reversed(half)]
        else:
            plain.append(qubits)
    level = {}
    for qubits in plain:
        level |= dict.fromkeys(qubits, 1 + max(level.get(q, 0) for q in qubits))
    odd = sum(abs(remainder(a, pi / 2)) > 1e-12 for gate in circuit.gates for a in gate.angles)
    return Resources(
        qubits=len(circuit.start),
        depth=max(level.values(), default=0),
        one_qubit_gates=sum(len(qubits) == 1 for qubits in plain),
        two_qubit_gates=sum(len(qubits) == 2 for qubits in plain),
        non_clifford_rotations=odd,
        t_estimate=12 * odd + sum(gate.name in ("t", "tdg") for gate in circuit.gates),
    )


@dataclass(frozen=True)
class Chain:
    molecule: Molecule
    integrals: Integrals
    hamiltonian: Hamiltonian
    circuit: Circuit
    entry: Entry
    fcidump: bytes | None = None

    @property
    def digest(self):
        return digest(self.entry)

    @property
    def id(self):
        return entry_id(self.entry, self.digest)

    def objects(self):
        return {sha256(data): data for step in self.steps() for data in step.outputs.values()}

    def steps(self):
        names = ("molecule", "integrals", "hamiltonian", "circuit", "entry")
        files = {f"{name}.json": codec.dump(getattr(self, name)) for name in names}
        given = ["FCIDUMP"] if self.fcidump else []
        trace = Trace(energies_ha=(), evaluations=1, iterations=1, portable=True)
        files |= {"trace.json": codec.dump(trace), "FCIDUMP": self.fcidump}
        m, i, h, c, e = (f"{name}.json" for name in names)

        def step(name, inputs, outputs, **parameters):
            used = {file: sha256(files[file]) for file in inputs}
            return Step(f"vqe/{name}", {file: files[file] for file in outputs}, used, parameters)

        ansatz, mapped = self.circuit.ansatz, self.hamiltonian
        return [
            replace(step("molecule", [], [m, *given]), parameters=codec.to_json(self.molecule)),
            step("integrals", [m, *given], [i]),
            step("map", [i], [h], mapping=mapped.mapping, tapered=mapped.tapered),
            step("submit", [h], [c])
            if ansatz == "submitted"
            else step("optimise", [i, h], [c, "trace.json"], ansatz=ansatz, optimizer="bfgs"),
            step("entry", [m, i, h, c], [e]),
        ]


def chain(molecule, integrals=None, hamiltonian=None, circuit=None, *, fcidump=None):
    """Completes a chain honestly from whatever is given, which is linked to what precedes it."""
    integrals = replace(integrals or integrals_of(molecule), molecule_sha256=digest(molecule))
    hamiltonian = replace(
        hamiltonian or hamiltonian_of(integrals), integrals_sha256=digest(integrals)
    )
    circuit = replace(
        circuit or circuit_of(integrals, hamiltonian), hamiltonian_sha256=digest(hamiltonian)
    )
    entry = entry_of(molecule, integrals, hamiltonian, circuit)
    return Chain(molecule, integrals, hamiltonian, circuit, entry, fcidump)


def start_determinant(integrals):
    counts = (integrals.alpha_electrons, integrals.beta_electrons)
    return sum(1 << 2 * p + spin for spin, count in enumerate(counts) for p in range(count))


def conserved_parities(integrals):
    orbitals = range(integrals.active_orbitals)
    alpha = sum(1 << 2 * p for p in orbitals)
    spatial = [sum(3 << 2 * p for p in orbitals if m >> p & 1) for m in integrals.symmetries]
    return [alpha, alpha << 1, *spatial]


def encode(determinant, mapping, kept):
    def held(j):
        first = {"jordan_wigner": j, "parity": 0, "bravyi_kitaev": j + 1 - (j + 1 & -(j + 1))}
        return sum(determinant >> mode & 1 for mode in range(first[mapping], j + 1)) % 2

    return sum(held(qubit) << position for position, qubit in enumerate(kept))


def simulate(circuit):
    width = len(circuit.start)
    state = np.eye(2**width, dtype=complex)[int("0" + circuit.start[::-1], 2)]
    for name, qubits, angles in circuit.gates:
        if angles:
            turned = _operator(name[1:], qubits, width) @ state
            state = np.cos(angles[0] / 2) * state - 1j * np.sin(angles[0] / 2) * turned
        elif name in ("cx", "cz"):
            on = _operator(["1", name[1]], qubits, width)
            state = (_operator("0i", qubits, width) + on) @ state
        else:
            state = _operator([name], qubits, width) @ state
    return state


@cache
def qubit_matrix(hamiltonian):
    index = np.arange(2**hamiltonian.qubits)
    matrix = np.zeros((index.size, index.size), complex)
    for paulis, weight in hamiltonian.terms:
        x, z = (sum(1 << q for q, p in enumerate(paulis) if p in pair) for pair in ("XY", "ZY"))
        signs = (-1.0) ** np.bitwise_count(index & z)
        matrix[index ^ x, index] += weight * 1j ** paulis.count("Y") * signs
    return matrix


def fock_matrix(integrals):
    size = integrals.active_orbitals
    electronic = _electronic(size, integrals.one_body, integrals.two_body)
    return integrals.core_ha * np.eye(4**size) + electronic


@cache
def spin_squared(size):
    a = _annihilators(2 * size)
    raising = sum(a[2 * p].T @ a[2 * p + 1] for p in range(size))
    z = sum(a[2 * p].T @ a[2 * p] - a[2 * p + 1].T @ a[2 * p + 1] for p in range(size)) / 2
    return (raising.T @ raising + z @ z + z).toarray()


def target_sector(integrals):
    """Orthonormal columns."""
    size, start = integrals.active_orbitals, start_determinant(integrals)
    alpha, beta, *spatial = conserved_parities(integrals)
    members = [
        d
        for d in range(4**size)
        if all((d & mask).bit_count() == (start & mask).bit_count() for mask in (alpha, beta))
        and not any(_odd((d ^ start) & mask) for mask in spatial)
    ]
    values, vectors = np.linalg.eigh(spin_squared(size)[np.ix_(members, members)])
    spin = (integrals.alpha_electrons - integrals.beta_electrons) / 2
    return np.eye(4**size)[:, members] @ vectors[:, abs(values - spin * (spin + 1)) < 0.1]


@cache
def _electronic(size, one_body, two_body):
    a = _annihilators(2 * size)
    h, g = lib.unpack_tril(np.array(one_body)), ao2mo.restore(1, np.array(two_body), size)
    pairs = list(product(range(size), repeat=2))
    hops = np.array(
        [sum(a[2 * p + s].T @ a[2 * q + s] for s in (0, 1)).toarray() for p, q in pairs]
    )
    mixed = np.tensordot(g.reshape(len(pairs), -1), hops, 1)
    effective = h - np.einsum("prrq->pq", g) / 2
    return np.tensordot(effective.ravel(), hops, 1) + (hops @ mixed).sum(axis=0) / 2


@cache
def _annihilators(modes):
    def annihilator(mode):
        factors = [MATRICES["z"]] * mode + [np.array([[0, 1], [0, 0]])]
        factors += [MATRICES["i"]] * (modes - mode - 1)
        return sparse.csr_array(reduce(np.kron, reversed(factors)).astype(float))

    return [annihilator(mode) for mode in range(modes)]


def _operator(names, qubits, width):
    on = dict(zip(qubits, names, strict=True))
    return reduce(np.kron, [MATRICES[on.get(q, "i")] for q in reversed(range(width))], np.eye(1))


def _mean(matrix, state):
    return float(np.vdot(state, matrix @ state).real)


def _rows(columns):
    return tuple(map(tuple, np.asarray(columns).T.tolist()))


def _odd(mask):
    return mask.bit_count() % 2
