"""Adds exchanges to a circuit and removes them, by the energy that each is worth for one gate."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import NamedTuple

import numpy as np

from producers.chemistry.engine.arithmetic import Masks, Reals
from producers.chemistry.engine.descent import Point, plus_symmetrised
from producers.chemistry.engine.exchanges import Exchanges, Placed, Pool, Seam

_LEAST_CURVATURE = 0.02  # Ha per square radian
_LEAST_ASSUMED_CURVATURE = 0.2  # A first move that trusts a smaller estimate often goes too far.
_SCANS = 64  # The whole pool is tried at about this many places. More gain little, and cost time.
_SCAN_SHIFT = 37  # This prime exceeds every stride, so each place has its turn.

Draft = tuple[Exchanges, Reals, Reals]
"""A circuit, its angles, and the inverse Hessian of the energy in them."""


class Offer(NamedTuple):
    """An exchange to insert before a place, with the hartrees that it may gain for each gate."""

    worth: float
    place: int
    placed: Placed
    curvature: float


@dataclass(frozen=True)
class Market:
    """Prices the exchanges of a pool. `diagonal` is that of the operator to minimise."""

    pool: Pool
    diagonal: Reals

    def offers(
        self,
        form: Exchanges,
        angles: Reals,
        state: Reals,
        costate: Reals,
        *,
        turn: int,
        count: int,
        signed: bool,
    ) -> list[Offer]:
        """Return the best offers, at most one for any set of modes.

        The whole pool is tried at a few places, which change with `turn`. Beside each group, the
        exchanges that could share its gates are tried. With `signed`, every offer has the signs of
        fermions.
        """
        state, costate = state.copy(), costate.copy()
        frames = [each.frame for each in form.placed]
        stride = 1 + len(form.groups) // _SCANS
        prices = self._prices_with_signs if signed else self._prices
        anywhere = partial(self._anywhere, frames, state, costate, count, prices)
        offers = list(anywhere(len(frames), form.seams[-1]))
        for index, group in reversed(list(enumerate(form.groups))):
            offers += self._beside(form, group, state, costate)
            form.rotations.undo(angles, slice(group.start, group.stop), state, costate)
            opens_frame = frames[group.start] > (frames[group.start - 1] if index else 0)
            if opens_frame or index % stride == _SCAN_SHIFT * turn % stride:
                offers += anywhere(group.start, form.seams[index])
        best: dict[int, Offer] = {}
        for offer in sorted(offers, key=lambda offer: -offer.worth):
            best.setdefault(self.pool.exchanges[offer.placed.exchange].modes, offer)
        return list(best.values())[:count]

    def _anywhere(
        self,
        frames: list[int],
        state: Reals,
        costate: Reals,
        count: int,
        prices: Reals,
        place: int,
        seam: Seam,
    ) -> Iterator[Offer]:
        gains, curvatures = self._gains(state, costate, np.arange(len(self.pool.exchanges)))
        earliest = frames[place - 1] if place else 0
        latest = frames[place] if place < len(frames) else len(self.pool.frames) - 1
        for frame in range(latest, earliest - 1, -1):
            worths = gains / prices[frame]
            for index in np.argsort(-worths, kind="stable")[: 3 * count].tolist():
                placed = Placed(index, frame)
                # At this place its outer CNOTs may cancel, or it may part two that did.
                price = max(1, self.pool.plan([placed]).cost_between(*seam))
                worth = gains[index] / price if worths[index] else 0.0
                yield Offer(worth, place, placed, curvatures[index])

    def _beside(self, form: Exchanges, group: range, state: Reals, costate: Reals) -> list[Offer]:
        own = form.placed[group.start : group.stop]
        kin = self._kin[self.pool.exchanges[own[0].exchange][:2]]
        gains, curvatures = self._gains(state, costate, np.array(kin))
        best = int(np.argmax(gains))
        placed = Placed(kin[best], own[0].frame)
        if placed in own or len(own) > 2:
            return []
        price = max(1, self.pool.plan([*own, placed]).cost - self.pool.plan(own).cost)
        return [Offer(gains[best] / price, group.stop, placed, curvatures[best])]

    def _gains(self, state: Reals, costate: Reals, among: Masks) -> tuple[Reals, Reals]:
        slopes, curvatures = self.pool.slopes(state, costate, self.diagonal, among)
        return 0.5 * slopes * slopes / np.maximum(curvatures, _LEAST_CURVATURE), curvatures

    @cached_property
    def _prices(self) -> Reals:
        indices, frames = range(len(self.pool.exchanges)), range(len(self.pool.frames))
        costs = [[self.pool.plan([Placed(i, frame)]).cost for i in indices] for frame in frames]
        return np.maximum(1.0, costs)

    @cached_property
    def _prices_with_signs(self) -> Reals:
        lacking = [not e.fermionic and (e.modes, True) in self._kin for e in self.pool.exchanges]
        return np.where(lacking, np.inf, self._prices)

    @cached_property
    def _kin(self) -> dict[tuple[int, bool], list[int]]:
        kin = defaultdict(list)
        for index, exchange in enumerate(self.pool.exchanges):
            kin[exchange[:2]].append(index)
        return kin


def with_offers(form: Exchanges, point: Point, offers: list[Offer]) -> Draft:
    """Insert exchanges at the angle zero, which leaves the state as it is."""

    # Of those at one place, the earlier frame goes first, and one that joins a group is next to it.
    def order(offer: Offer) -> tuple[int, int, bool]:
        modes = form.pool.exchanges[offer.placed.exchange].modes
        before = form.placed[max(0, offer.place - 1) : offer.place]
        joins = any(form.pool.exchanges[each.exchange].modes == modes for each in before)
        return offer.place, offer.placed.frame, not joins

    offers = sorted(offers, key=order)
    placed, places = list(form.placed), [offer.place for offer in offers]
    inverse = np.insert(np.insert(point.inverse_hessian, places, 0.0, 0), places, 0.0, 1)
    for shift, offer in enumerate(offers):
        place = offer.place + shift
        placed.insert(place, offer.placed)
        inverse[place, place] = 1.0 / max(_LEAST_ASSUMED_CURVATURE, offer.curvature)
    angles = np.insert(point.angles, places, 0.0)
    return replace(form, placed=tuple(placed)), angles, np.ascontiguousarray(inverse)


def pruned(form: Exchanges, point: Point, *, allowance: float, most_worth: float) -> Draft:
    """Remove the exchanges of least worth, while their summed loss stays within `allowance`.

    To second order, removing angle k loses θₖ² / 2Bₖₖ, where B is the inverse Hessian, once the
    others have moved by -θₖ Bₖ / Bₖₖ to make up for it.
    """
    angles, inverse = point.angles, point.inverse_hessian
    placed, savings = list(form.placed), _savings(form)
    while placed:
        losses = 0.5 * angles * angles / np.maximum(np.diag(inverse), 1e-12)
        worths = losses / savings
        place = int(np.argmin(worths))
        if losses[place] > allowance or worths[place] > most_worth:
            break
        allowance -= losses[place]
        pivot, row = inverse[place, place], np.delete(inverse[place], place)
        kept = np.delete(np.arange(len(angles)), place)
        angles = angles[kept] - angles[place] / pivot * row
        inverse = plus_symmetrised(inverse[np.ix_(kept, kept)], row, -0.5 / pivot * row)
        savings = savings[kept]
        del placed[place]
    if len(placed) < len(form.placed):
        form = replace(form, placed=tuple(placed))
    return form, angles, inverse


def reframed(form: Exchanges) -> Exchanges:
    """Move the changes of frame to where they cost least, with a leaning towards equal shares.

    The leaning leaves room in each frame for the exchanges that are cheap only there.
    """
    count = len(form.pool.frames)
    # For each frame, the cheapest way so far to end in it.
    ways: list[tuple[int, tuple[Placed, ...]]] = [(0, ())] * count
    for group in form.groups:
        for frame in reversed(range(count)):
            own = tuple(Placed(form.placed[place].exchange, frame) for place in group)
            cost, placed = min(ways[: frame + 1], key=lambda way: way[0])
            leaning = abs(frame - count * group.start // len(form.placed))
            ways[frame] = cost + form.pool.plan(own).cost + leaning, placed + own
    return replace(form, placed=min(ways, key=lambda way: way[0])[1])


def _savings(form: Exchanges) -> Reals:
    """Return the gates saved by removing each exchange. Any in a group counts as saving a few."""
    savings = []
    for number, (group, plan) in enumerate(zip(form.groups, form.plans, strict=True)):
        own, whole = form.placed[group.start : group.stop], plan.cost
        alone = plan.cost_between(form.seams[number][0], form.seams[number + 1][1])
        for index in range(len(own)):
            rest = own[:index] + own[index + 1 :]
            savings.append(max(whole - form.pool.plan(rest).cost, whole / 4) if rest else alone)
    return np.maximum(1.0, savings)
