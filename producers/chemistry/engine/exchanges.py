"""Circuits of qubit excitations and coupled exchanges, simulated on determinants.

A qubit excitation moves electrons as a fermionic one does, but takes no sign from the modes that
they pass. A coupled exchange is the sum or the difference of two that move the same four modes.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import combinations, groupby, pairwise
from typing import NamedTuple

import numpy as np

from ledger.formats.chemistry.documents import Gate
from producers.chemistry.engine import binary
from producers.chemistry.engine.arithmetic import Masks, Reals
from producers.chemistry.engine.determinants import Pairs, Space
from producers.chemistry.engine.frames import Cnot, Frame
from producers.chemistry.engine.kernels import kernel
from producers.chemistry.engine.multiplexer import Multiplexer, multiplexer
from producers.chemistry.engine.rotations import Rotations

Seam = tuple[frozenset[Cnot], frozenset[Cnot]]
"""At a cut through a circuit, the CNOTs that end the first part, and that begin the second."""


class Exchange(NamedTuple):
    """A generator of rotations: one or two of a space's excitations, each with the weight ±1."""

    modes: int
    fermionic: bool
    terms: tuple[tuple[int, int], ...]


class Placed(NamedTuple):
    """The index of an exchange in its pool, and the index of the frame in which it is applied."""

    exchange: int
    frame: int


@dataclass(frozen=True, eq=False)
class Pool:
    """The exchanges that a search may choose from, and the frames in which it may apply them."""

    space: Space
    exchanges: tuple[Exchange, ...]
    frames: tuple[Frame, ...]
    _plans: dict[tuple[Exchange, int], Multiplexer] = field(default_factory=dict)
    _tables: dict[int, Pairs] = field(default_factory=dict)

    def slopes(self, state: Reals, costate: Reals, diagonal: Reals, among: Masks) -> Reals:
        """Return the energy's slopes along the exchanges `among`, and in a second row curvatures.

        The curvatures are estimates, in which `diagonal` stands for the Hamiltonian.
        """
        excitations, weights, fermionic = (each[among] for each in self._columns)
        needed, places = np.unique(excitations, return_inverse=True)
        sums = _sums(self.space.pairs, needed, state, costate, diagonal)
        slopes = weights * sums[places, fermionic[:, None]]
        curvatures = np.abs(weights) * sums[places, 2]
        return np.array([slopes[:, 0] + slopes[:, 1], curvatures[:, 0] + curvatures[:, 1]])

    def plan(self, group: Sequence[Placed]) -> Multiplexer:
        """Return the circuit for neighbouring exchanges of the same modes, which commute."""
        exchange, frame = self.exchanges[group[0].exchange], group[0].frame
        if len(group) > 1 or len(exchange.terms) == 1:
            exchange = exchange._replace(terms=())
        if (exchange, frame) not in self._plans:
            options = self._multiplexers(exchange, self.frames[frame])
            self._plans[exchange, frame] = min(options, key=lambda plan: plan.cost)
        return self._plans[exchange, frame]

    def table(self, index: int) -> Pairs:
        """Return the pairs of determinants that an exchange rotates."""
        if index not in self._tables:
            exchange, pairs = self.exchanges[index], self.space.pairs
            spans = [np.arange(*pairs.starts[each : each + 2]) for each, _ in exchange.terms]
            rows = np.concatenate(spans)
            sign = np.repeat([weight for _, weight in exchange.terms], list(map(len, spans)))
            if exchange.fermionic:
                sign *= pairs.sign[rows]
            starts = np.array([0, len(rows)], dtype=np.uint32)
            self._tables[index] = Pairs(
                starts, pairs.source[rows], pairs.target[rows], sign.astype(np.int8)
            )
        return self._tables[index]

    def turn(self, excitation: int, *, fermionic: bool) -> tuple[int, int]:
        """Return one determinant on which an excitation acts, and the sign that it gives."""
        pairs = self.space.pairs
        row = pairs.starts[excitation]
        sign = int(pairs.sign[row]) if fermionic else 1
        return int(self.space.determinants[pairs.source[row]]), sign

    @cached_property
    def _columns(self) -> tuple[Masks, Masks, Masks]:
        padded = [(*each.terms, (each.terms[0][0], 0))[:2] for each in self.exchanges]
        terms = np.array(padded, dtype=np.int64).reshape(-1, 2, 2)
        fermionic = np.array([each.fermionic for each in self.exchanges], dtype=np.int64)
        return terms[:, :, 0], terms[:, :, 1], fermionic

    def _multiplexers(self, exchange: Exchange, frame: Frame) -> Iterator[Multiplexer]:
        """Yield circuits for a coupled exchange or, if it has no terms, for any on its modes."""
        modes, flip = exchange.modes, frame.encode(exchange.modes)
        passed = _passed_modes(modes) if exchange.fermionic else 0
        first, *others = (1 << mode for mode in binary.bits(modes))
        options: list[tuple[tuple[int, ...], int]]
        if exchange.terms:
            excitations = [self.space.excitations[index] for index, _ in exchange.terms]
            differing = binary.mask(excitations[0].created) ^ binary.mask(excitations[1].created)
            # Both terms turn the same way as seen from these two modes.
            alike = modes ^ differing if exchange.terms[1][1] > 0 else differing
            options = [((alike, modes ^ alike), alike & -alike)]
        elif len(others) == 1:
            options = [((modes,), first)]
        else:
            options = [
                ((first | other, modes ^ first ^ other, first | third), first)
                for other, third in zip(others, (*others[1:], others[0]), strict=True)
            ]
        for conditions, direction in options:
            readings = [frame.reading(condition) for condition in conditions]
            yield multiplexer(flip, readings, frame.reading(direction ^ passed))


def build_pool(space: Space, frames: tuple[Frame, ...], *, coupled: bool, signed: bool) -> Pool:
    """List the qubit excitations, and if asked coupled exchanges, and both with signs."""
    by_modes = defaultdict(list)
    for index, excitation in enumerate(space.excitations):
        if space.pairs.starts[index] < space.pairs.starts[index + 1]:
            by_modes[binary.mask(excitation.created + excitation.annihilated)].append(index)
    exchanges = []
    for modes, indices in by_modes.items():
        sums: list[tuple[tuple[int, int], ...]] = [((index, 1),) for index in indices]
        if coupled:
            sums += [((a, 1), (b, sign)) for a, b in combinations(indices, 2) for sign in (1, -1)]
        kinds = (False, True) if signed and _passed_modes(modes) else (False,)
        exchanges += [Exchange(modes, fermionic, terms) for fermionic in kinds for terms in sums]
    return Pool(space, tuple(exchanges), frames)


@dataclass(frozen=True)
class Exchanges:
    """Exchanges of a pool, applied in order to a determinant. Their frames never go back."""

    pool: Pool
    start: int
    placed: tuple[Placed, ...] = ()

    @cached_property
    def rotations(self) -> Rotations:
        """Return the same product, over a table that holds only its own pairs, in its order."""
        tables = [self.pool.table(each.exchange) for each in self.placed]
        _, *empty = (column[:0] for column in self.pool.space.pairs)
        starts = np.cumsum([0, *(len(table.sign) for table in tables)], dtype=np.uint32)
        columns = zip(empty, *(table[1:] for table in tables), strict=True)
        pairs = Pairs(starts, *map(np.concatenate, columns))
        space = Space(self.pool.space.determinants, (), pairs)
        return Rotations(space, self.start, np.arange(len(tables), dtype=np.int64))

    @cached_property
    def groups(self) -> list[range]:
        """Return the runs of exchanges that share their modes, and so one multiplexer."""

        def kind(place: int) -> tuple[int, bool, int]:
            exchange = self.pool.exchanges[self.placed[place].exchange]
            return exchange.modes, exchange.fermionic, self.placed[place].frame

        runs = [list(run) for _, run in groupby(range(len(self.placed)), key=kind)]
        return [range(run[0], run[-1] + 1) for run in runs]

    @cached_property
    def plans(self) -> list[Multiplexer]:
        return [self.pool.plan(self.placed[group.start : group.stop]) for group in self.groups]

    @cached_property
    def seams(self) -> list[Seam]:
        """Return the seam before each group, and then the one after the last."""
        frames = (self.placed[group.start].frame for group in self.groups)
        steps = list(zip(self.plans, frames, strict=True))
        return list(zip(_exposed(steps), _exposed(steps[::-1])[::-1], strict=True))

    @property
    def cost(self) -> int:
        """Return the number of two-qubit gates, without those that cancel between neighbours."""
        neighbours = zip(self.plans, self.seams, strict=False)
        added = (plan.cost_between(before, frozenset()) for plan, (before, _) in neighbours)
        return len(self._first_frame.network) + sum(added)

    @property
    def start_state(self) -> int:
        """Return the basis state to which `gates` are applied."""
        return self._first_frame.encode(self.start)

    def state(self, angles: Reals) -> Reals:
        return self.rotations.state(angles)

    def gradient(self, angles: Reals, state: Reals, costate: Reals) -> Reals:
        """Return the gradient of ⟨ψ|H|ψ⟩ in the angles. The adjoint method needs costate = Hψ."""
        return self.rotations.gradient(angles, state, costate)

    def gates(self, angles: Sequence[float]) -> list[Gate]:
        """Return the gates to store, which end on the qubits of the encoding."""
        gates: list[Gate] = []
        network = list(self._first_frame.network)
        for group, plan in zip(self.groups, self.plans, strict=True):
            frame = self.pool.frames[self.placed[group.start].frame]
            while len(network) > len(frame.network):
                gates.append(Gate("cx", network.pop()))
            totals: defaultdict[int, float] = defaultdict(float)
            for place in group:
                exchange = self.pool.exchanges[self.placed[place].exchange]
                for excitation, weight in exchange.terms:
                    determinant, sign = self.pool.turn(excitation, fermionic=exchange.fermionic)
                    totals[frame.encode(determinant)] += sign * weight * angles[place]
            gates += plan.gates(totals.items())
        return gates + [Gate("cx", cnot) for cnot in reversed(network)]

    @property
    def _first_frame(self) -> Frame:
        frames = self.pool.frames
        return frames[self.placed[0].frame] if self.placed else Frame(frames[0].encoding)


def _exposed(steps: Sequence[tuple[Multiplexer, int]]) -> list[frozenset[Cnot]]:
    """Return, before each step and after the last, the CNOTs that no gate on their qubits follows.

    A step is a plan and its frame. A change of frame has gates of its own, so it leaves none.
    """
    found = [frozenset[Cnot]()]
    for (plan, frame), (_, next_frame) in pairwise([*steps, *steps[-1:]]):
        untouched = (cnot for cnot in found[-1] if not plan.qubits & binary.mask(cnot))
        found.append(plan.outer.union(untouched) if frame == next_frame else frozenset())
    return found


def _passed_modes(modes: int) -> int:
    """Return the other modes whose electrons give a fermionic excitation its sign."""
    return binary.combine([(1 << mode) - 1 for mode in binary.bits(modes)], -1) & ~modes


@kernel
def _sums(pairs: Pairs, chosen: Masks, state: Reals, costate: Reals, diagonal: Reals) -> Reals:
    """Return each chosen excitation's slopes without and with signs, and its curvature."""
    starts, source, target, sign = pairs
    sums = np.empty((len(chosen), 3))
    for step in range(len(chosen)):
        plain = signed = curvature = 0.0
        for k in range(starts[chosen[step]], starts[chosen[step] + 1]):
            i, j = source[k], target[k]
            low, high = state[i], state[j]
            slope = costate[j] * low - costate[i] * high
            plain += slope
            signed += sign[k] * slope
            curvature += low * low * diagonal[j] + high * high * diagonal[i]
        sums[step, 0], sums[step, 1], sums[step, 2] = 2.0 * plain, 2.0 * signed, 2.0 * curvature
    return sums
