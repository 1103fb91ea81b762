"""Holds a plan and its counts against the entry's Hamiltonian, and its circuit without noise."""

import math
import re
from dataclasses import dataclass

import numpy as np

from ledger.formats.chemistry import codec
from ledger.formats.chemistry.documents import Circuit, Entry, Hamiltonian, Integrals, Term
from ledger.formats.chemistry.measured.documents import Assessment, Counts, Energies, Plan
from ledger.kinds import Read
from verifier.chemistry.circuit.qubits import PauliSum, simulate
from verifier.chemistry.circuit.shapes import require_circuit_shape
from verifier.chemistry.findings import numerics
from verifier.chemistry.measured import policy, regularity
from verifier.chemistry.policy import MAX_AMPLITUDE_UPDATES, require, require_close, require_small
from verifier.chemistry.problem.vectors import Array


@dataclass(frozen=True)
class Comparison:
    """An assessment, with the figures behind it."""

    assessment: Assessment
    error_ha: float
    """The larger of the counts' own error and the ideal one, as few shots can all be alike."""
    regularity: str | None


def check_plan(plan: Plan, plan_sha256: str, entry: Entry, read: Read) -> str:
    """Prove that each term can be read in its group's basis, and that they sum to the Hamiltonian.

    If T carries the circuit's qubits over to the Hamiltonian's, then T H' v = H T v must hold for
    a random v. The plan's digest seeds v, so no plan can be fitted to it.
    """
    circuit = codec.load(Circuit, read(entry.circuit_sha256))
    hamiltonian = codec.load(Hamiltonian, read(entry.hamiltonian_sha256))
    width, terms = len(circuit.start), [term for group in plan.groups for term in group.terms]
    require_affordable(plan)
    for group in plan.groups:
        readable = re.compile("".join(f"[I{axis}]" for axis in group.basis))
        require(len(group.basis) == width, f"the basis {group.basis} is not on {width} qubits")
        for letters, _ in group.terms:
            require(readable.fullmatch(letters), f"{letters} cannot be read in {group.basis}")
    terms.append(Term("I" * width, plan.constant_ha))
    require(len({term.paulis for term in terms}) == len(terms), "a term is measured twice")

    probe = np.random.default_rng(int(plan_sha256, 16)).standard_normal(2**width)
    probe /= np.linalg.norm(probe)
    theirs = PauliSum(terms, width).apply(probe)
    if circuit.conventions is not None:
        with numerics():
            from verifier.chemistry.circuit import conventions

        integrals = codec.load(Integrals, read(entry.integrals_sha256))
        conventions.check(integrals, hamiltonian, circuit)
        probe, theirs = (
            conventions.translate(integrals, hamiltonian, circuit.conventions, vector)
            for vector in (probe, theirs)
        )
    ours = PauliSum(hamiltonian.terms, hamiltonian.qubits).apply(probe)
    fault = "the measured terms are not the entry's Hamiltonian"
    require_small(float(np.linalg.norm(ours - theirs)), policy.TERMS_HA, fault)
    return f"{len(terms) - 1:,} terms in {len(plan.groups):,} groups sum to the Hamiltonian"


def require_affordable(plan: Plan) -> None:
    """Refuse a plan whose ideal distributions would take too long to compute."""
    limit = (MAX_AMPLITUDE_UPDATES >> plan.qubits) // plan.qubits
    require(
        len(plan.groups) <= limit,
        f"the Hamiltonian has {len(plan.groups):,} groups of terms; on {plan.qubits} qubits the "
        f"limit is {limit:,}",
    )


def compare(plan: Plan, counts: Counts, energies: Energies, entry: Entry, read: Read) -> Comparison:
    """Assess an estimate whose plan and counts have passed their checks."""
    circuit = codec.load(Circuit, read(entry.circuit_sha256))
    require_circuit_shape(circuit, plan.qubits)
    state = simulate(circuit.start, circuit.gates)
    energy, variance = plan.constant_ha, 0.0
    cells: list[list[regularity.Cells]] = [[] for _ in counts.series]
    for number, group in enumerate(plan.groups):
        chances = _chances(state, group.basis)
        turned = [Term(re.sub("[XY]", "Z", letters), weight) for letters, weight in group.terms]
        ((_, values),) = PauliSum(turned, plan.qubits).diagonals()
        mean, shots = float(chances @ values), sum(counts.series[0].tallies[number].values())
        energy += mean
        variance += float(chances @ (values - mean) ** 2) / shots
        for series, kept in zip(counts.series, cells, strict=True):
            kept.append(regularity.likely_cells(series.tallies[number], chances))
    require_close("the circuit's energy", entry.energy_ha, energy, policy.TERMS_HA)

    scales = zip(cells, (series.tallies for series in counts.series), strict=True)
    regular = next(filter(None, (regularity.find_regularity(*each) for each in scales)), None)
    error = max(energies.error_ha, math.sqrt(variance))
    allowed = policy.AGREEMENT_SIGMAS * error + policy.TERMS_HA
    assessment = Assessment(
        ideal_error_ha=math.sqrt(variance),
        agrees_with_ideal=abs(energies.energy_ha - energy) <= allowed,
        below_reference=policy.is_far_below(energies.energy_ha, error, entry.reference_ha),
        too_regular=regular is not None,
    )
    return Comparison(assessment, error, regular)


def _chances(state: Array, basis: str) -> Array:
    """Project each qubit on the eigenvectors (1, ±1) of X or (1, ±i) of Y. Bit i is qubit i."""
    for qubit, axis in enumerate(basis):
        if axis != "Z":
            pairs = state.reshape(-1, 2, 2**qubit)
            zero, one = pairs[:, 0], pairs[:, 1] if axis == "X" else -1j * pairs[:, 1]
            state = np.stack([zero + one, zero - one], axis=1)
    weights = np.abs(state.ravel()) ** 2
    chances: Array = weights / weights.sum()
    return chances
