"""The compact ansatz: the fewest two-qubit gates that its two searches find within a target gap.

Both steer by the exact state. The result is a yardstick for other circuits, and no way to find an
energy that is not known.
"""

from dataclasses import dataclass, replace

import numpy as np

from ledger.formats.chemistry.documents import Gate
from producers.chemistry.engine.arithmetic import Reals
from producers.chemistry.engine.determinants import build_matrix, build_space
from producers.chemistry.engine.encoding import Encoding, build_encoding
from producers.chemistry.engine.exact import exact_state
from producers.chemistry.engine.exchanges import build_pool
from producers.chemistry.engine.frames import occupation_frames, untapering
from producers.chemistry.engine.tidying import tidied
from producers.chemistry.search.attempt import SearchContext
from producers.chemistry.search.block_search import BlockSearch
from producers.chemistry.search.exchange_edits import Market
from producers.chemistry.search.exchange_search import ExchangeSearch
from producers.chemistry.search.target import Effort, aim
from producers.chemistry.tiers import Grade

MOST_QUBITS_FOR_BLOCKS = 13


@dataclass(frozen=True)
class Compact:
    """A circuit from a basis state, with its grade and what its search took."""

    start: int
    gates: list[Gate]
    grade: Grade
    effort: Effort

    @property
    def cost(self) -> int:
        return sum(len(gate.qubits) == 2 for gate in self.gates)


def compact(context: SearchContext, encoding: Encoding) -> Compact:
    """Search with exchanges and, if the tapered register is small, with blocks. Keep the better."""
    tapered = build_encoding(encoding.mapping, context.problem.sector, tapered=True)
    exact = exact_state(context.problem)
    best = _with_exchanges(context, exact, encoding)
    arrived = best.grade.within(context.goal_mha)
    if tapered.qubits > MOST_QUBITS_FOR_BLOCKS or (arrived and not best.cost):
        return best
    # About 2ⁿ / 2 blocks have an angle for each amplitude. The margin is for those later removed.
    most_blocks = min(1 << tapered.qubits, best.cost) if arrived else 1 << tapered.qubits
    blocks, effort = _with_blocks(context, exact, tapered, most_blocks)
    if blocks and encoding.qubits > tapered.qubits:
        blocks = _untapered(blocks, tapered, encoding)
    total = {
        "evaluations": best.effort.evaluations + effort.evaluations,
        "iterations": best.effort.iterations + effort.iterations,
    }
    if blocks and (blocks.cost <= best.cost or not arrived):
        best = blocks
    return replace(best, effort=Effort(energies=best.effort.energies, **total))


def _with_exchanges(context: SearchContext, exact: Reals, encoding: Encoding) -> Compact:
    problem = context.problem
    matrix, frames = problem.hamiltonian, occupation_frames(encoding, problem.sector.modes)
    target = aim(problem, exact, matrix, np.arange(len(exact)), goal_mha=context.goal_mha)
    pool = build_pool(matrix.space, frames, coupled=True, signed=True)
    search = ExchangeSearch(target, Market(pool, matrix.diagonal), problem.sector.start)
    form, point = search.run()
    grade = target.grade(form.state(point.angles))
    start, gates = tidied(form.start_state, form.gates(point.angles.tolist()))
    return Compact(start, gates, grade, search.effort)


def _with_blocks(
    context: SearchContext, exact: Reals, tapered: Encoding, most_blocks: int
) -> tuple[Compact | None, Effort]:
    problem, sector, decoded = context.problem, context.problem.sector, tapered.determinants()
    order = np.argsort(decoded)
    space = build_space(decoded[order], modes=sector.modes, symmetries=sector.symmetries)
    matrix = build_matrix(problem.operator, space)
    target = aim(problem, exact, matrix, order, goal_mha=context.goal_mha)
    search = BlockSearch(target, tapered.qubits, tapered.encode(sector.start), context.search.seed)
    fit = search.run(most_blocks=most_blocks, starts=context.search.multistart)
    if fit is None:
        return None, search.effort
    gates = fit.form.gates(fit.point.angles.tolist())
    return Compact(0, gates, target.grade(search.state(fit)), search.effort), search.effort


def _untapered(circuit: Compact, tapered: Encoding, whole: Encoding) -> Compact:
    """Move a circuit from |0…0⟩ to the qubits that tapering kept, and fill in the others."""
    start, filling = untapering(tapered, whole)
    moved = [
        gate._replace(qubits=tuple(tapered.kept_qubits[qubit] for qubit in gate.qubits))
        for gate in circuit.gates
    ]
    return replace(circuit, start=start, gates=moved + filling)
