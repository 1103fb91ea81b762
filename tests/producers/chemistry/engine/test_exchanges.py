"""The short circuits, held against Qiskit's simulator and against finite differences."""

import numpy as np
import pytest
from qiskit import QuantumCircuit
from qiskit.circuit.library import CXGate
from qiskit.quantum_info import Statevector
from qiskit.transpiler.passes import InverseCancellation

from producers.chemistry.engine.encoding import build_encoding
from producers.chemistry.engine.exchanges import Exchanges, Placed, build_pool
from producers.chemistry.engine.frames import occupation_frames
from producers.chemistry.engine.reflections import Reflections
from producers.chemistry.engine.sector import Sector, sector_space
from producers.chemistry.engine.tidying import tidied

TRIPLET = Sector(5, up=3, down=1, symmetries=(0b0011001100,))


def as_circuit(qubits, gates):
    circuit = QuantumCircuit(qubits)
    for name, wires, angles in gates:
        getattr(circuit, name)(*angles, *wires)
    return circuit


def by_qiskit(qubits, start, gates):
    return Statevector.from_int(start, 2**qubits).evolve(as_circuit(qubits, gates)).data


def pool_of(sector, mapping, tapered):
    encoding = build_encoding(mapping, sector, tapered)
    frames = occupation_frames(encoding, sector.modes)
    return encoding, build_pool(sector_space(sector), frames, coupled=True, signed=True)


@pytest.mark.parametrize("tapered", [True, False])
@pytest.mark.parametrize("mapping", ["jordan_wigner", "parity", "bravyi_kitaev"])
def test_the_gates_make_the_state_that_the_search_simulates(mapping, tapered):
    encoding, pool = pool_of(TRIPLET, mapping, tapered)
    random = np.random.default_rng(0)
    firsts = random.integers(len(pool.exchanges) - 1, size=30)
    chosen = [each for n, first in enumerate(firsts) for each in range(first, first + 1 + n % 2)]
    frames = np.arange(len(chosen)) * len(pool.frames) // len(chosen)
    form = Exchanges(pool, TRIPLET.start, tuple(map(Placed, chosen, frames)))
    angles = random.normal(size=len(chosen))
    gates = form.gates(angles.tolist())
    assert len(form.groups) < len(chosen)
    by_pass = InverseCancellation([CXGate()])(as_circuit(encoding.qubits, gates))
    assert by_pass.num_nonlocal_gates() <= form.cost < sum(len(g.qubits) == 2 for g in gates)
    if (mapping, tapered) == ("jordan_wigner", False):  # No gate then changes the frame.
        assert by_pass.num_nonlocal_gates() == form.cost
    places = [encoding.encode(int(each)) for each in pool.space.determinants]
    state = by_qiskit(encoding.qubits, form.start_state, gates)[places]
    assert state == pytest.approx(form.state(angles), abs=1e-12)

    start, fewer = tidied(form.start_state, gates)
    assert sum(len(gate.qubits) == 2 for gate in fewer) < form.cost
    assert abs(by_qiskit(encoding.qubits, start, fewer)[places] @ state) == pytest.approx(1)


def test_a_double_takes_13_gates_and_a_coupled_exchange_9():
    _, pool = pool_of(Sector(4, 2, 2, ()), "jordan_wigner", tapered=False)
    costs = {
        (exchange.modes.bit_count(), len(exchange.terms), pool.plan([Placed(index, 0)]).cost)
        for index, exchange in enumerate(pool.exchanges)
        if not exchange.fermionic
    }
    assert costs == {(2, 1, 3), (4, 1, 13), (4, 2, 9)}


BLOCKS = Reflections(3, np.array([[0, 0], [1, 1], [2, 2], [0, 1], [2, 1], [0, 2], [2, 0]]))
ANGLES = np.random.default_rng(1).normal(size=14)


def test_reflections_are_one_cz_each():
    gates = BLOCKS.gates(ANGLES.tolist())
    state = BLOCKS.apply(ANGLES, np.eye(8)[0], backwards=False)
    assert sum(gate.name == "cz" for gate in gates) == 4
    assert by_qiskit(3, 0, gates) == pytest.approx(state, abs=1e-12)


@pytest.mark.parametrize("backwards", [False, True])
def test_the_gradient_of_reflections_is_their_finite_difference(backwards):
    source, diagonal = np.random.default_rng(2).normal(size=(2, 8))

    def value(angles):
        return diagonal @ BLOCKS.apply(angles, source, backwards=backwards) ** 2

    state = BLOCKS.apply(ANGLES, source, backwards=backwards)
    slopes = [(value(ANGLES + step) - value(ANGLES - step)) / 2e-6 for step in 1e-6 * np.eye(14)]
    found = BLOCKS.gradient(ANGLES, state, diagonal * state, backwards=backwards)
    assert found == pytest.approx(slopes, abs=1e-7)
