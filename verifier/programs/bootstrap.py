"""Paired bootstrap intervals on differences of rates.

A prompt is the unit that is drawn, with all its cells, and both sides get the same draw: models
find the same prompts hard, and their cells are not independent.
"""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from verifier.programs.metrics import Metric, Summary

LEVEL = 0.95


def draw(prompts: int, *, resamples: int, seed: int) -> NDArray[np.float64]:
    """Draw prompts with replacement. Entry [r, p] counts how often resample r holds prompt p."""
    generator = np.random.RandomState(seed)  # NumPy promises that only this stream never changes.
    draws = (generator.randint(prompts, size=prompts, dtype=np.int64) for _ in range(resamples))
    return np.array([np.bincount(each, minlength=prompts) for each in draws], dtype=float)


def interval(
    metric: Metric,
    first: Sequence[Summary],
    second: Sequence[Summary],
    weights: NDArray[np.float64],
) -> list[float] | None:
    """Return the 95% percentile interval of rate(first) − rate(second) over the resamples.

    Each side has one summary for each prompt. A resample whose rate has no denominator is left out.
    """
    if any(row[metric.count] is None for row in (*first, *second)):
        return None
    differences = _rates(metric, first, weights) - _rates(metric, second, weights)
    differences = differences[np.isfinite(differences)]
    if not differences.size:
        return None
    return [float(end) for end in np.quantile(differences, [(1 - LEVEL) / 2, (1 + LEVEL) / 2])]


def interval_of_mean(values: Sequence[float], weights: NDArray[np.float64]) -> list[float]:
    """Return the 95% percentile interval of the mean of one value for each prompt."""
    means = (weights * values).sum(axis=1) / len(values)
    ends = np.quantile(means, [(1 - LEVEL) / 2, (1 + LEVEL) / 2])
    return [round(float(end), 12) + 0.0 for end in ends]  # A sum of rounded fractions is not −0.


def _rates(
    metric: Metric, prompts: Sequence[Summary], weights: NDArray[np.float64]
) -> NDArray[np.float64]:
    # Sums of whole numbers are exact in any order, so BLAS cannot change a digit.
    part, whole = (
        weights @ [row[k] for row in prompts] for k in (metric.count, metric.denominator)
    )
    rates: NDArray[np.float64] = part / np.where(whole > 0, whole, np.nan)
    return rates
