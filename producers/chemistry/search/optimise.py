"""The step vqe/optimise, which makes several attempts at the lowest energy and keeps the best."""

from collections.abc import Iterator
from functools import cache

import numpy as np

from ledger.disk.documents import sha256
from ledger.formats.chemistry import codec
from ledger.formats.chemistry.documents import Circuit, Hamiltonian, Integrals, Trace
from ledger.formats.chemistry.steps import AMPLITUDES_FILE, CIRCUIT_FILE, TRACE_FILE
from producers.chemistry.amplitudes import Amplitudes
from producers.chemistry.engine.determinants import Matrix, build_matrix, build_space
from producers.chemistry.engine.encoding import stored_encoding
from producers.chemistry.engine.fermions import Operator, sector_penalty
from producers.chemistry.engine.ladder import Ladder
from producers.chemistry.engine.sector import pose
from producers.chemistry.search.ansatze import adapt, hardware_efficient, uccsd
from producers.chemistry.search.attempt import Attempt, Found, SearchContext
from producers.chemistry.settings import Search
from producers.chemistry.tiers import CHEMICAL_ACCURACY_MHA

_ANSATZE = {"uccsd": uccsd, "hea": hardware_efficient, "adapt": adapt}
_SHARE_OF_START_GAP = 0.01
_TRACE_POINTS = 200


def optimise(search: Search, integrals: bytes, hamiltonian: bytes | None) -> dict[str, bytes]:
    """Return the search's output files by name. Pass `hamiltonian` if `search.needs_qubits`."""
    active = codec.load(Integrals, integrals)
    context = _context(search, active, hamiltonian)
    results = list(_attempts(context))
    best = min(results, key=lambda found: (found.grade.leaks, found.grade.gap_mha))
    stride = 1 + len(best.energies) // _TRACE_POINTS
    trace = Trace(
        energies_ha=tuple(active.reference_ha + e for e in best.energies[::-stride][::-1]),
        evaluations=sum(len(found.energies) for found in results),
        iterations=sum(found.point.iterations for found in results),
        portable=search.portable,
    )
    outputs = {TRACE_FILE: codec.dump(trace)}
    start, angles = context.problem.sector.start, best.point.angles.tolist()
    if not isinstance(best.form, Ladder):
        amplitudes = Amplitudes(search.ansatz, start, best.form.excitations, angles)
        return outputs | {AMPLITUDES_FILE: amplitudes.dump()}
    assert hamiltonian is not None and context.encoding is not None
    circuit = Circuit(
        hamiltonian_sha256=sha256(hamiltonian),
        ansatz=search.ansatz,
        start=context.encoding.bits(start),
        gates=tuple(best.form.gates(angles)),
    )
    return outputs | {CIRCUIT_FILE: codec.dump(circuit)}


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
    goal_mha = search.target_mha or min(CHEMICAL_ACCURACY_MHA, _SHARE_OF_START_GAP * start_gap_mha)
    return SearchContext(search, problem, matrix, encoding, goal_mha if search.early_stop else 0.0)


def _attempts(context: SearchContext) -> Iterator[Found]:
    """Yield each attempt. A penalty slows descent, so it is used only after an attempt strays."""
    search, problem, sector = context.search, context.problem, context.problem.sector
    descend = _ANSATZE[search.ansatz]

    @cache
    def penalised() -> tuple[Operator, Matrix]:
        penalty = sector_penalty(sector.orbitals, sector.up, sector.down)
        operator = problem.operator.plus(penalty, weight=search.penalty)
        return operator, build_matrix(operator, context.hamiltonian.space)

    for restart in range(1 if search.ansatz == "adapt" else search.multistart):
        found = descend(Attempt(context, problem.operator, context.hamiltonian), restart)
        yield found
        if found.strayed and search.penalty:
            found = descend(Attempt(context, *penalised()), restart)
            yield found
        if found.grade.within(context.goal_mha):
            return
