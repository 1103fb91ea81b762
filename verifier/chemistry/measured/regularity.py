"""Asks whether counts scatter as samples must. Each test bounds the chance of a false alarm.

They catch counts that were computed, or multiplied to shrink an error bar. Counts that a simulator
drew pass, so no test here shows that a device was used.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.special import chdtr, gammaln

from ledger.formats.chemistry.measured.documents import Tally
from verifier.chemistry.measured import policy
from verifier.chemistry.problem.vectors import Array


class Cells(NamedTuple):
    """The counts of one circuit's likely outcomes, and their chances without noise."""

    observed: Array
    ideal: Array
    uniform: float

    def expected(self, noise: float) -> Array:
        """Return the counts to expect, given their total, if this share of shots is uniform."""
        chances = (1 - noise) * self.ideal + noise * self.uniform
        expected: Array = self.observed.sum() * chances / chances.sum()
        return expected


def likely_cells(tally: Tally, chances: Array) -> Cells:
    """Keep the outcomes that are expected often enough for Pearson's statistic to hold."""
    observed = np.zeros(chances.size)
    observed[[int(bits[::-1], 2) for bits in tally]] = list(tally.values())
    likely = chances * observed.sum() >= policy.LEAST_EXPECTED_SHOTS
    return Cells(observed[likely], chances[likely], 1 / chances.size)


def find_regularity(runs: Sequence[Cells], tallies: Sequence[Tally]) -> str | None:
    """Return the way in which the counts of one noise scale are too regular, if there is one."""
    runs = [run for run in runs if run.observed.size > 1 and run.observed.any()]
    if _log_chance_if_rounded(runs) < math.log(policy.ROUNDED_CHANCE):
        return "the counts are the ideal circuit's probabilities, rounded"
    if _chance_of_so_close(runs) < policy.REGULAR_CHANCE:
        return "the counts follow computed probabilities more closely than samples do"
    divisor = math.gcd(*(number for tally in tallies for number in tally.values()))
    free = sum(len(tally) - 1 for tally in tallies)
    # Some divisor or other is shared with a chance below Σ d^-free, over d from this one up.
    if free > 1 and divisor ** -float(free) * (1 + divisor / (free - 1)) < policy.REGULAR_CHANCE:
        return f"every count is a multiple of {divisor:,}"
    return None


def _log_chance_if_rounded(runs: Sequence[Cells]) -> float:
    """If each count is its expectation rounded, return the log of its multinomial probability."""
    total = 0.0
    for run in runs:
        expected, shots = run.expected(0), run.observed.sum()
        if np.abs(run.observed - expected).max() > 0.5:
            return 0.0
        total += gammaln(shots + 1) - gammaln(run.observed + 1).sum()
        total += run.observed @ np.log(expected / shots)
    return total


def _chance_of_so_close(runs: Sequence[Cells]) -> float:
    """Return the lower tail of χ², against the best mixture of the ideal and the uniform.

    Half a shot is added to each deviation, since whole numbers can be close by luck alone.
    """
    from scipy.optimize import minimize_scalar

    def statistic(noise: float) -> float:
        pairs = ((run.observed, run.expected(noise)) for run in runs)
        return sum(float(((np.abs(o - e) + 0.5) ** 2 / e).sum()) for o, e in pairs)

    freedom = sum(run.observed.size - 1 for run in runs)
    if freedom < 2:
        return 1.0
    best = minimize_scalar(statistic, bounds=(0, 1), method="bounded", options={"xatol": 1e-9})
    return float(min(chdtr(freedom, statistic(0)), chdtr(freedom - 1, best.fun)))
