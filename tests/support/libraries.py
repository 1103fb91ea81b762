"""VQE as users of Qiskit Nature and PennyLane run it. Each result has the library's own energy."""

import warnings
from functools import cache
from typing import Any, NamedTuple

import numpy as np
import pytest
from scipy.optimize import minimize

H4 = "H 0 0 0; H 0 0 1.0; H 0 0.1 2.0; H 0 0 3.1"
N2 = "N 0 0 0; N 0.6 0.7 0.6"


class Run(NamedTuple):
    circuit: Any
    energy_ha: float
    orbitals: Any
    """Qiskit Nature's PySCF mean field, or PennyLane's coefficients."""


@cache
def nature(geometry, mapping, *, space=None, spin=0, charge=0):
    """UCCSD, with one Newton step for each angle, which is enough to beat Hartree–Fock by far."""
    pytest.importorskip("qiskit_nature")
    from qiskit import transpile
    from qiskit.quantum_info import Statevector
    from qiskit_nature.second_q import mappers
    from qiskit_nature.second_q.circuit.library import UCCSD, HartreeFock
    from qiskit_nature.second_q.drivers import MethodType, PySCFDriver
    from qiskit_nature.second_q.transformers import ActiveSpaceTransformer

    method = MethodType.ROHF if spin else MethodType.RHF
    driver = PySCFDriver(geometry, basis="sto-3g", spin=spin, charge=charge, method=method)
    problem = driver.run()
    if space:
        problem = ActiveSpaceTransformer(*space).transform(problem)
    size, electrons = problem.num_spatial_orbitals, problem.num_particles
    mapper = {
        "jw": mappers.JordanWignerMapper(),
        "parity": mappers.ParityMapper(),
        "reduced": mappers.ParityMapper(electrons),
        "bk": mappers.BravyiKitaevMapper(),
    }[mapping]
    with warnings.catch_warnings(action="ignore"):
        start = HartreeFock(size, electrons, mapper)
        ansatz = UCCSD(size, electrons, mapper, initial_state=start)
        generators = [each.to_matrix(sparse=True) for each in ansatz.operators]
        ansatz = transpile(ansatz, basis_gates=["rz", "sx", "x", "cx"], optimization_level=0)
    matrix = mapper.map(problem.hamiltonian.second_q_op()).to_matrix(sparse=True)
    state = Statevector(start).data
    level = np.vdot(state, matrix @ state).real
    excited = [-1j * (generator @ state) for generator in generators]
    angles = [
        -np.vdot(each, matrix @ state).real / (np.vdot(each, matrix @ each).real - level + 0.2)
        for each in excited
    ]
    circuit = ansatz.assign_parameters(angles)
    state = Statevector(circuit).data
    energy = np.vdot(state, matrix @ state).real + sum(problem.hamiltonian.constants.values())
    return Run(circuit, energy, driver._calc)


@cache
def pennylane(geometry, *, space=None):
    """Every single and double, optimised on the orbitals of PennyLane's own Hartree–Fock solver."""
    import pennylane as qml

    symbols, *places = zip(*map(str.split, geometry.split(";")), strict=True)
    molecule = qml.qchem.Molecule(list(symbols), np.array(places, float).T, unit="angstrom")
    electrons, size = space or (molecule.n_electrons, molecule.n_orbitals)
    hamiltonian, qubits = qml.qchem.molecular_hamiltonian(
        molecule, active_electrons=electrons, active_orbitals=size
    )
    singles, doubles = qml.qchem.excitations(electrons, qubits)
    sparse = qml.SparseHamiltonian(hamiltonian.sparse_matrix(range(qubits)), range(qubits))

    @qml.qnode(qml.device("lightning.qubit", wires=qubits), diff_method="adjoint")
    def energy(angles):
        start = qml.qchem.hf_state(electrons, qubits)
        qml.AllSinglesDoubles(angles, range(qubits), start, singles, doubles)
        return qml.expval(sparse)

    best = minimize(
        energy,
        np.zeros(len(singles + doubles)),
        jac=lambda angles: qml.grad(energy)(qml.numpy.array(angles)),
        options={"maxiter": 8},
    )
    tape = qml.workflow.construct_tape(energy)(best.x)
    return Run(tape, float(best.fun), np.array(qml.qchem.scf(molecule)()[1]))
