"""The rules by which an answer's circuit is equivalent to the reference's.

1. Both have the same number of qubits. Barriers, delays and unused clbits play no part.
2. If both are gates and then measurements, their unitaries are equal up to a global phase, and each
   clbit receives the same qubit.
3. If either resets, branches, or acts on a qubit after measuring it, both start from |0…0⟩. They
   give each outcome with the same probability, and leave the same state with it.
4. Free parameters are matched by name, and the comparison holds at each of several seeded values.
   Those whose names only one circuit has may be matched in any one way.

What cannot be settled is undecided, which is neither yes nor no.
"""

import random
from collections import defaultdict, deque
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import islice, permutations

from ledger.formats.programs.meaning import Meaning, Step, walk
from verifier.programs.equivalence import formulas, gates, simulating, wide
from verifier.programs.equivalence.gates import UndecidedError

UNDECIDED = "undecided: "
METHODS = ("same steps", "unitary", "sampled states", "qcec", "outcomes")
"""A comparison in several parts is named after the last of these that it needed."""
RANGES = ((0.1, 0.9), (-6.5, -0.9), (0.9, 6.5), (-6.5, 6.5))
"""Each parameter takes one seeded value from each range, so both signs and two turns are tried."""
MAX_MATCHINGS = 24

_NOT_GATES = ("measure", "reset", "if")

Steps = tuple[Step, ...]


@dataclass(frozen=True)
class Verdict:
    equivalent: bool | None
    method: str
    """This says how it was decided or, after UNDECIDED, why it was not."""
    only_measurements_differ: bool = False


@lru_cache(maxsize=4096)
def decide(answer: Meaning | None, reference: Meaning | None) -> Verdict:
    """Apply this module's rules. A circuit is None if it could not be written out."""
    if answer is None or reference is None:
        which = "answer" if answer is None else "reference"
        return Verdict(None, f"{UNDECIDED}the {which}'s circuit could not be written out")
    if answer.qubits != reference.qubits:
        return Verdict(False, "number of qubits")
    try:
        for step in walk(answer.steps + reference.steps):
            _require_known(step, answer.qubits)
        if answer.steps == reference.steps:
            return Verdict(True, METHODS[0])
        return _with_parameters(answer.steps, reference.steps)
    except UndecidedError as reason:
        return Verdict(None, f"{UNDECIDED}{reason}")


def _require_known(step: Step, qubits: int) -> None:
    """Refuse a step that has no meaning, even if both circuits have it: a name proves nothing."""
    wires = len(step.qubits), len(step.clbits)
    shape = {"measure": (1, 1), "reset": (1, 0), "if": (0, wires[1])}.get(step.name, (wires[0], 0))
    if step.name not in _NOT_GATES:
        values = tuple(0.0 if isinstance(value, str) else value for value in step.values)
        gates.matrix(step.name, wires[0], values)
    if (
        wires != shape
        or wires == (0, 0)
        or len({qubit for qubit in step.qubits if qubit < qubits}) != wires[0]
    ):
        raise UndecidedError(f"the operation {step.name} is on impossible wires")


def _with_parameters(answer: Steps, reference: Steps) -> Verdict:
    ours, theirs = formulas.parameters(answer), formulas.parameters(reference)
    if not ours and not theirs:
        return _compare(formulas.bound(answer, {}), formulas.bound(reference, {}))
    own = [name for name in ours if name not in theirs]
    other = [name for name in theirs if name not in ours]
    # Parameters that are equally many may differ only in their names.
    orders = permutations(other) if len(own) == len(other) else iter([tuple(own)])
    verdicts = []
    for order in islice(orders, MAX_MATCHINGS):
        renamed = dict(zip(own, order, strict=True))
        verdicts.append(_at_seeded_values(answer, reference, [*ours, *theirs], renamed))
        if verdicts[-1].equivalent or verdicts[-1].only_measurements_differ:
            return verdicts[-1]
    if next(orders, None):
        raise UndecidedError("its parameters have other names, and too many ways to be matched")
    return verdicts[0]


def _at_seeded_values(
    answer: Steps, reference: Steps, names: Sequence[str], renamed: Mapping[str, str]
) -> Verdict:
    verdicts = []
    for seed, (low, high) in enumerate(RANGES):
        values = {n: random.Random(f"{seed} {renamed.get(n, n)}").uniform(low, high) for n in names}
        verdicts.append(_compare(formulas.bound(answer, values), formulas.bound(reference, values)))
        if not (verdicts[-1].equivalent or verdicts[-1].only_measurements_differ):
            break
    found = next((verdict for verdict in reversed(verdicts) if not verdict.equivalent), verdicts[0])
    how = ", of renamed parameters" if any(old != new for old, new in renamed.items()) else ""
    method = f"{found.method}, at seeded values{how}"
    return Verdict(found.equivalent, method, found.only_measurements_differ)


def _compare(answer: Steps, reference: Steps) -> Verdict:
    (first, measured), (second, expected) = _split(answer), _split(reference)
    if any(step.name in _NOT_GATES for step in first + second):
        if simulating.same_outcomes(answer, reference):
            return Verdict(True, "outcomes")
        return Verdict(False, "outcomes", simulating.same_outcomes(first, second))
    same, method = _same_unitary(first, second)
    alike = _readout(measured) == _readout(expected)
    return Verdict(same and alike, method, same and not alike)


def _split(steps: Steps) -> tuple[Steps, Steps]:
    """Separate the final measurements, on whose qubit and clbit no other step follows."""
    body, final, qubits, clbits = list[Step](), list[Step](), set[int](), set[int]()
    for step in reversed(steps):
        if step.name == "measure" and step.qubits[0] not in qubits and step.clbits[0] not in clbits:
            final.append(step)
            continue
        body.append(step)
        for inner in walk([step]):
            qubits.update(inner.qubits)
            clbits.update(inner.clbits)
    return tuple(reversed(body)), tuple(reversed(final))


def _readout(measurements: Steps) -> tuple[dict[int, int], set[int]]:
    """Give the qubit that each clbit ends with, and all the qubits that are measured."""
    last = {step.clbits[0]: step.qubits[0] for step in measurements}
    return last, {step.qubits[0] for step in measurements}


def _same_unitary(first: Steps, second: Steps) -> tuple[bool, str]:
    """Compare each group of qubits on its own: A ⊗ B ∝ C ⊗ D exactly if A ∝ C and B ∝ D."""
    methods, undecided = [METHODS[0]], None
    for qubits, one, other in _groups(*_without_common_ends(first, second)):
        if simulating.can_simulate(len(qubits), len(one) + len(other)):
            test = simulating.same_unitary
            method = "unitary" if len(qubits) <= simulating.EXACT_QUBITS else "sampled states"
        else:
            test, method = wide.same_unitary, "qcec"
        try:
            if not test(one, other, qubits):
                return False, method
        except UndecidedError as reason:
            undecided = reason
        methods.append(method)
    if undecided:
        raise undecided
    return True, max(methods, key=METHODS.index)


def _without_common_ends(first: Steps, second: Steps) -> tuple[Steps, Steps]:
    """Drop what both start and end with, since L·U·R ∝ L·V·R exactly if U ∝ V."""
    for _ in ("from the front", "from the back"):
        waiting: dict[int, deque[int]] = defaultdict(deque)
        for place, step in enumerate(second):
            for qubit in step.qubits:
                waiting[qubit].append(place)
        kept, dropped, blocked = list[Step](), set[int](), set[int]()
        for step in first:  # A step is shared if nothing precedes it, or its twin, on its qubits.
            twin, *others = {waiting[q][0] if waiting[q] else -1 for q in step.qubits}
            if twin < 0 or others or second[twin] != step or not blocked.isdisjoint(step.qubits):
                kept.append(step)
                blocked.update(step.qubits)
                continue
            dropped.add(twin)
            for qubit in step.qubits:
                waiting[qubit].popleft()
        first = tuple(reversed(kept))
        second = tuple(step for n, step in enumerate(second) if n not in dropped)[::-1]
    return first, second


def _groups(first: Steps, second: Steps) -> Iterator[tuple[list[int], Steps, Steps]]:
    """Yield each set of qubits that gates connect, with both circuits' steps if they differ."""
    groups: dict[int, frozenset[int]] = {}
    for step in first + second:
        if not groups.get(step.qubits[0], frozenset()).issuperset(step.qubits):
            joined = frozenset(step.qubits).union(*(groups.get(q, ()) for q in step.qubits))
            groups |= dict.fromkeys(joined, joined)
    parts = {group: (list[Step](), list[Step]()) for group in groups.values()}
    for side, steps in enumerate((first, second)):
        for step in steps:
            parts[groups[step.qubits[0]]][side].append(step)
    for group in sorted(parts, key=lambda group: (len(group), min(group))):
        one, other = parts[group]
        if one != other:
            yield sorted(group), tuple(one), tuple(other)
