"""Each way to simulate a circuit, the producer's among them, against dense matrices."""

from math import pi

import numpy as np
import pytest
from support import forgery

from ledger.formats.chemistry.documents import Circuit, Gate
from producers.chemistry.interop.deep_circuits import simulate_gate_by_gate
from producers.chemistry.interop.to_qasm import elementary_gates
from verifier.chemistry.circuit import cliffords, fusion, qubits

NAMES = ["h", "x", "y", "z", "s", "sdg", "t", "tdg", "cx", "cx", "cz", "rx", "ry", "rz", "rzy"]


def random_circuit(seed, width, length):
    """Half of its rotations are Clifford gates, and some are wider than a block."""
    rng, gates = np.random.default_rng(seed), []
    for name in rng.choice([*NAMES, "r" + "yxzyyx"[:width]], length).tolist():
        arity = {"r": len(name) - 1, "c": 2}.get(name[0], 1)
        angle = float(rng.normal() if rng.random() < 0.5 else rng.integers(-5, 6) * pi / 2)
        targets = tuple(rng.permutation(width)[:arity].tolist())
        gates.append(Gate(name, targets, (angle,) if name[0] == "r" else ()))
    start = "".join(map(str, rng.integers(0, 2, width)))
    return Circuit(hamiltonian_sha256="", ansatz="submitted", start=start, gates=tuple(gates))


def assert_same_ray(found, expected):
    assert np.abs(found * np.vdot(found, expected) - expected).max() < 1e-12


@pytest.mark.parametrize("seed", range(20))
def test_a_circuit_without_its_clifford_gates(seed):
    circuit = random_circuit(seed, 2 + seed % 4, 3 * seed)
    assert_same_ray(qubits.simulate(circuit.start, circuit.gates), forgery.simulate(circuit))


@pytest.mark.parametrize("seed", range(3))
def test_a_circuit_in_blocks_and_gate_by_gate(seed, monkeypatch):
    circuit = random_circuit(seed, 6, 120)
    expected = forgery.simulate(circuit)
    applied, apply = [], fusion.apply
    monkeypatch.setattr(qubits, "_WORTH_FUSING", 0)
    monkeypatch.setattr(fusion, "apply", lambda *given: applied.append(1) or apply(*given))
    assert_same_ray(qubits.simulate(circuit.start, circuit.gates), expected)
    assert 0 < len(applied) < 60
    real, imaginary = simulate_gate_by_gate(circuit.start, circuit.gates)
    assert_same_ray(real + 1j * imaginary, expected)


def test_the_ladders_around_a_rotation_cost_nothing():
    wide = Gate("rxzzy", (0, 2, 3, 5), (0.3,))
    circuit = Circuit(hamiltonian_sha256="", ansatz="submitted", start="000000", gates=(wide,))
    angles = {"rx(pi/2)": (pi / 2,), "rx(-pi/2)": (-pi / 2,), "rz(0.3)": (0.3,)}
    gates = [Gate(text[:2], on, angles.get(text, ())) for text, on in elementary_gates(circuit)]
    assert list(cliffords.rotations(gates, 6)) == list(cliffords.rotations([wide], 6))
    assert (len(gates), len(list(cliffords.rotations(gates, 6)))) == (11, 1)
