"""The step vqe/optimise, which makes several attempts at the lowest energy and keeps the best."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cache

import numpy as np

from ledger.disk.documents import sha256
from ledger.formats.chemistry import codec
from ledger.formats.chemistry.documents import Circuit, Gate, Hamiltonian, Integrals, Trace
from ledger.formats.chemistry.steps import AMPLITUDES_FILE, CIRCUIT_FILE, TRACE_FILE
from producers.chemistry.amplitudes import Amplitudes
from producers.chemistry.engine.determinants import Matrix, build_matrix, build_space
from producers.chemistry.engine.encoding import Encoding, stored_encoding
from producers.chemistry.engine.fermions import Operator, sector_penalty
from producers.chemistry.engine.ladder import Ladder
from producers.chemistry.engine.rotations import Rotations
from producers.chemistry.engine.sector import pose
from producers.chemistry.search.ansatze import CONTINUED, adapt, hardware_efficient, uccsd
from producers.chemistry.search.attempt import Attempt, Found, SearchContext
from producers.chemistry.search.compact import compact
from producers.chemistry.search.target import Effort
from producers.chemistry.settings import Search
from producers.chemistry.tiers import CHEMICAL_ACCURACY_MHA

_ANSATZE = {"uccsd": uccsd, "hea": hardware_efficient, "adapt": adapt}
_SHARE_OF_START_GAP = 0.01
_COMPACT_SHARE_OF_START_GAP = 0.5
_LEAST_COMPACT_GOAL_MHA = 1e-5  # The reference is known no better.
_TRACE_POINTS = 200
_WORK_OF_RESTARTS = 1_000_000_000
"""UCCSD restarts unasked only until it has applied this many matrix elements of H."""


def optimise(search: Search, integrals: bytes, hamiltonian: bytes | None) -> dict[str, bytes]:
    """Return the search's output files by name. Pass `hamiltonian` if `search.needs_qubits`."""
    active = codec.load(Integrals, integrals)
    context = _context(search, active, hamiltonian)
    encoding, start = context.encoding, context.problem.sector.start
    if search.ansatz == "compact":
        assert hamiltonian is not None and encoding is not None
        short = compact(context, encoding)
        effort = replace(short.effort, energies=[*short.effort.energies, short.grade.energy])
        circuit = _circuit(search, hamiltonian, encoding, short.start, short.gates)
        return {TRACE_FILE: _trace(search, active, effort), CIRCUIT_FILE: circuit}

    results = list(_attempts(context))
    best = min(results, key=lambda found: (found.grade.leaks, found.grade.gap_mha))
    effort = Effort(
        energies=best.energies,
        evaluations=sum(len(found.energies) for found in results),
        iterations=sum(found.point.iterations for found in results),
    )
    outputs = {TRACE_FILE: _trace(search, active, effort)}
    form, angles = best.form, best.point.angles.tolist()
    if isinstance(form, Rotations):
        amplitudes = Amplitudes(search.ansatz, start, form.excitations, angles)
        return outputs | {AMPLITUDES_FILE: amplitudes.dump()}
    assert hamiltonian is not None and encoding is not None
    bits = form.start if isinstance(form, Ladder) else form.start_state
    return outputs | {
        CIRCUIT_FILE: _circuit(search, hamiltonian, encoding, bits, form.gates(angles))
    }


def _trace(search: Search, integrals: Integrals, effort: Effort) -> bytes:
    stride = 1 + len(effort.energies) // _TRACE_POINTS
    trace = Trace(
        energies_ha=tuple(integrals.reference_ha + e for e in effort.energies[::-stride][::-1]),
        evaluations=effort.evaluations,
        iterations=effort.iterations,
        portable=search.portable,
    )
    return codec.dump(trace)


def _circuit(
    search: Search, hamiltonian: bytes, encoding: Encoding, start: int, gates: Sequence[Gate]
) -> bytes:
    circuit = Circuit(
        hamiltonian_sha256=sha256(hamiltonian),
        ansatz=search.ansatz,
        start="".join(str(start >> qubit & 1) for qubit in range(encoding.qubits)),
        gates=tuple(gates),
    )
    return codec.dump(circuit)


def _context(search: Search, integrals: Integrals, hamiltonian: bytes | None) -> SearchContext:
    problem = pose(integrals)
    sector, matrix, encoding = problem.sector, problem.hamiltonian, None
    if hamiltonian is not None:
        mapped = codec.load(Hamiltonian, hamiltonian)
        encoding = stored_encoding(mapped)
        if search.ansatz == "hea":
            symmetries = sector.symmetries if mapped.tapered else ()
            reachable = np.sort(encoding.determinants())
            space = build_space(reachable, modes=sector.modes, symmetries=symmetries)
            matrix = build_matrix(problem.operator, space)
    start_gap_mha = 1000.0 * matrix.expectation(matrix.space.basis_state(sector.start))
    return SearchContext(search, problem, matrix, encoding, _goal_mha(search, start_gap_mha))


def _goal_mha(search: Search, start_gap_mha: float) -> float:
    if search.ansatz != "compact":
        return search.target_mha or min(CHEMICAL_ACCURACY_MHA, _SHARE_OF_START_GAP * start_gap_mha)
    default = min(CHEMICAL_ACCURACY_MHA, _COMPACT_SHARE_OF_START_GAP * abs(start_gap_mha))
    return max(_LEAST_COMPACT_GOAL_MHA, search.target_mha or default)


def _attempts(context: SearchContext) -> Iterator[Found]:
    """Yield each attempt. A penalty slows descent, so it is used only where an attempt strays."""
    search, problem, sector = context.search, context.problem, context.problem.sector
    descend = _ANSATZE[search.ansatz]

    @cache
    def penalised() -> tuple[Operator, Matrix]:
        penalty = sector_penalty(sector.orbitals, sector.up, sector.down)
        operator = problem.operator.plus(penalty, weight=search.penalty)
        matrix = build_matrix(operator, context.hamiltonian.space)
        return operator, problem.deflated(matrix, weight=search.penalty)

    starts = 1 if search.ansatz == "adapt" else search.multistart
    restarts = search.restarts if search.ansatz == "uccsd" else 0
    first = CONTINUED if search.ansatz == "uccsd" and search.start_rotations else 0
    # Without the penalty, a search for a higher root falls towards the states below it.
    always_penalised = bool(search.penalty and problem.lower_states)
    work, reached = 0, False
    for restart in range(first, starts + restarts):
        if restart >= starts and (reached or work > _WORK_OF_RESTARTS):
            return
        terms = penalised() if always_penalised else (problem.operator, context.hamiltonian)
        found = descend(Attempt(context, *terms), restart)
        yield found
        work += len(found.energies) * len(context.hamiltonian.space.pairs.sign)
        if found.strayed and search.penalty and not always_penalised:
            found = descend(Attempt(context, *penalised()), restart)
            yield found
        if found.grade.within(context.stop_mha):
            return
        reached = reached or found.grade.within(context.goal_mha)
