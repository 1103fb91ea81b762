"""Small entries to measure, and Qiskit Aer as a device that shares no code with this project."""

from functools import cache

from ledger.api.chemistry.export.problem import stored_problem
from ledger.api.chemistry.run.producing import compute
from ledger.formats.chemistry import codec
from ledger.formats.chemistry.documents import Circuit, Entry
from ledger.formats.chemistry.measured.documents import Counts, Simulation
from producers.chemistry.measured import planning, simulating

H3 = {"geometry": "H 0 0 0; H 0 0 1.1; H 0.3 0 2.4", "basis": "sto-3g", "spin": 1}


@cache
def trihydrogen(ansatz="uccsd"):
    """The entry, the circuit and the plan of a bent H3, whose four qubits are all unlike."""
    digest, objects = compute({**H3, "ansatz": ansatz, "classical": False})
    entry = codec.load(Entry, objects[digest])
    terms = stored_problem(entry.hamiltonian_sha256, objects.__getitem__).terms
    circuit = codec.load(Circuit, objects[entry.circuit_sha256])
    return entry, circuit, planning.make_plan(terms, digest)


def model(noise=0.0, readout_error=0.0, seed=0):
    return Simulation(noise=noise, readout_error=readout_error, seed=seed)


def as_counts(runs, tallies):
    series, calibration = planning.gather(runs, tallies)
    return Counts(plan_sha256="0" * 64, series=series, calibration=calibration)


def drawn(circuit, plan, shots, scales=(1,), **noise):
    runs = planning.list_runs(plan, scales, readout="readout_error" in noise)
    shares = planning.share_shots(plan, runs, shots)
    return as_counts(runs, simulating.draw(circuit, runs, shares, model(**noise)))


def aer_counts(exported, simulator=None):
    """Qiskit's counts for each exported circuit, by name."""
    from qiskit_aer import AerSimulator

    simulator = simulator or AerSimulator()
    pairs = enumerate(zip(exported.to_qiskit(), exported.shots, strict=True))
    return {
        circuit.name: simulator.run(circuit, shots=n, seed_simulator=seed).result().get_counts()
        for seed, (circuit, n) in pairs
    }
