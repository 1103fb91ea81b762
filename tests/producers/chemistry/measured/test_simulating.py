from dataclasses import replace

import numpy as np
import pytest
from qiskit import qasm2
from qiskit_aer import AerSimulator
from qiskit_aer.noise import depolarizing_error
from support.measured import model

from ledger.errors import UnavailableError
from ledger.formats.chemistry.documents import Circuit, Gate
from producers.chemistry.measured import circuits, simulating
from producers.chemistry.measured.planning import Run

GATES = (
    Gate("h", (0,)),
    Gate("t", (0,)),
    Gate("ry", (2,), (0.7,)),
    Gate("rxzy", (0, 1, 2), (0.9,)),
    Gate("s", (2,)),
    Gate("cz", (2, 0)),
    Gate("rx", (1,), (-1.3,)),
    Gate("tdg", (1,)),
    Gate("cx", (2, 1)),
    Gate("sdg", (0,)),
    Gate("y", (2,)),
    Gate("rz", (1,), (0.4,)),
)
CIRCUIT = Circuit(hamiltonian_sha256="0" * 64, ansatz="submitted", start="010", gates=GATES)


def by_aer(run, noise):
    """The exported program on Aer's density matrix, with noise on all but the last turns."""
    gates = circuits.device_gates(CIRCUIT)
    program = qasm2.loads(circuits.write_run(gates, run, "qasm2"))
    noisy = program.copy_empty_like()
    for place, each in enumerate(
        each for each in program.data if each.name not in ("barrier", "measure")
    ):
        noisy.append(each)
        if noise and place < run.scale * len(gates):
            width = len(each.qubits)
            noisy.append(
                depolarizing_error(noise if width == 2 else noise / 10, width), each.qubits
            )
    noisy.save_probabilities(qubits=[2, 1, 0])
    return AerSimulator(method="density_matrix").run(noisy).result().data()["probabilities"]


@pytest.mark.parametrize("noise", [0.0, 0.03, 1.0])
def test_every_distribution_is_that_of_qiskit_aer(noise):
    runs = [Run("", basis, scale, 0) for scale in (1, 3, 7) for basis in ("ZZZ", "XYZ", "YXY")]
    ours = simulating.distributions(CIRCUIT, runs, model(noise))
    for run, chances in zip(runs, ours, strict=True):
        np.testing.assert_allclose(chances, by_aer(run, noise), atol=1e-12)


def test_each_bit_is_misread_on_its_own():
    (chances,) = simulating.distributions(
        CIRCUIT, [Run("readout_1", "ZZZ", 0, None)], model(0, 0.1)
    )
    assert chances[[7, 6, 1, 0]] == pytest.approx([0.729, 0.081, 0.009, 0.001])


@pytest.mark.parametrize(("width", "repeats", "limit"), [(13, 1, "12 qubits"), (12, 200, "512")])
def test_too_large_a_noisy_circuit_is_refused(width, repeats, limit):
    wide = replace(CIRCUIT, start="0" * width, gates=GATES * repeats)
    with pytest.raises(UnavailableError, match=limit):
        simulating.draw(wide, [Run("", "Z" * width, 1, 0)], [10], model(0.01))
