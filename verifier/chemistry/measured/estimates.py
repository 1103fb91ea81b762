"""Recomputes an estimate and its standard error from raw counts.

A shot gives each qubit a sign z = ±1, and its group the value f = Σ c Π z. The energy at one noise
scale is the constant plus each group's mean of f, and its variance is Σ s²/N over the groups.

Readout correction replaces z by (2z - a - b) / (a - b), where a and b are the qubit's mean signs
after preparing 0 and 1. Extrapolation takes Σ w E over the scales. The calibration's own scatter
enters to first order, through ∂E/∂a and ∂E/∂b of that whole sum.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ledger.formats.chemistry.measured.documents import (
    Counts,
    Energies,
    Extrapolation,
    Plan,
    Tally,
)
from verifier.chemistry.measured import policy
from verifier.chemistry.policy import require
from verifier.chemistry.problem.vectors import Array


class _Sum(NamedTuple):
    mean: float
    variance: float
    slopes: Array
    """The derivatives of the mean by each qubit's a, and by each qubit's b."""


def require_shape(plan: Plan, counts: Counts) -> str:
    """Prove that every group has at least two shots at each scale, and readout can be undone."""
    scales = [series.scale for series in counts.series]
    require(scales == sorted({1, *scales}), "the noise scales must ascend from 1")
    require(
        all(len(series.tallies) == len(plan.groups) for series in counts.series),
        f"each noise scale needs the counts of {len(plan.groups):,} groups",
    )
    tallies = [tally for series in counts.series for tally in series.tallies]
    tallies += _calibrations(counts)
    for tally in tallies:
        require(set(map(len, tally)) == {plan.qubits}, f"an outcome has not {plan.qubits} bits")
        require(sum(tally.values()) >= 2, "a circuit has only one shot, and so no variance")
    after_zero, after_one = _mean_signs(counts, plan.qubits)
    for qubit, contrast in enumerate((after_zero - after_one) / 2):
        require(
            contrast >= policy.LEAST_CONTRAST,
            f"the calibration cannot tell 0 from 1 on qubit {qubit}: are its two runs exchanged?",
        )
    shots = sum(sum(tally.values()) for tally in tallies)
    return f"{shots:,} shots of {len(tallies):,} circuits"


def recompute(plan: Plan, counts: Counts, extrapolation: Extrapolation | None) -> Energies:
    """Return the energies that well-formed counts give."""
    scales = [series.scale for series in counts.series]
    require(
        (extrapolation is None) == (len(scales) == 1),
        "an extrapolation is named if, and only if, there are several noise scales",
    )
    powers = np.vander(scales, 2 if extrapolation == "linear" else len(scales), increasing=True)
    fit = np.linalg.pinv if powers.shape[0] > powers.shape[1] else np.linalg.inv
    weights = fit(powers)[0]

    ones = np.ones(plan.qubits)
    raw = _sum(plan, counts.series[0].tallies, ones, -ones)
    signs = _mean_signs(counts, plan.qubits)
    sums = [_sum(plan, series.tallies, *signs) for series in counts.series]
    variance = float(weights**2 @ [each.variance for each in sums])
    slopes = np.tensordot(weights, [each.slopes for each in sums], 1)
    for tally, slope in zip(_calibrations(counts), slopes, strict=False):
        variance += _mean_and_variance(_signs(tally) @ slope, tally)[1]
    return Energies(
        energy_ha=plan.constant_ha + float(weights @ [each.mean for each in sums]),
        error_ha=math.sqrt(variance),
        raw_energy_ha=plan.constant_ha + raw.mean,
        raw_error_ha=math.sqrt(raw.variance),
    )


def _sum(plan: Plan, tallies: Sequence[Tally], after_zero: Array, after_one: Array) -> _Sum:
    mean = variance = 0.0
    slopes, span = np.zeros((2, plan.qubits)), after_zero - after_one
    for group, tally in zip(plan.groups, tallies, strict=True):
        signs = (2 * _signs(tally) - after_zero - after_one) / span
        shares = _shots(tally) / _shots(tally).sum()
        values = np.zeros(len(tally))
        for letters, coefficient in group.terms:
            acted = [qubit for qubit, letter in enumerate(letters) if letter != "I"]
            product = coefficient * signs[:, acted].prod(axis=1)
            values += product
            whole, others = shares @ product, shares @ _without_each(signs[:, acted]) * coefficient
            slopes[:, acted] += np.array([-others - whole, whole - others]) / span[acted]
        own_mean, own_variance = _mean_and_variance(values, tally)
        mean, variance = mean + own_mean, variance + own_variance
    return _Sum(mean, variance, slopes)


def _without_each(factors: Array) -> Array:
    """Return, in place of each factor, the product of the others in its row."""
    others = np.ones_like(factors)
    others[:, 1:] = np.cumprod(factors[:, :-1], axis=1)
    others[:, :-1] *= np.cumprod(factors[:, :0:-1], axis=1)[:, ::-1]
    return others


def _calibrations(counts: Counts) -> list[Tally]:
    return [counts.calibration.zeros, counts.calibration.ones] if counts.calibration else []


def _mean_signs(counts: Counts, qubits: int) -> list[Array]:
    found = [np.average(_signs(each), 0, _shots(each)) for each in _calibrations(counts)]
    return found or [np.ones(qubits), -np.ones(qubits)]


def _signs(tally: Tally) -> Array:
    return np.where(np.array([list(bits) for bits in tally]) == "0", 1.0, -1.0)


def _shots(tally: Tally) -> Array:
    return np.fromiter(tally.values(), float)


def _mean_and_variance(values: Array, tally: Tally) -> tuple[float, float]:
    """Return the mean over the shots, and the unbiased estimate of that mean's variance."""
    shots = _shots(tally)
    mean = float(np.average(values, weights=shots))
    return mean, float(np.average((values - mean) ** 2, weights=shots) / (shots.sum() - 1))
