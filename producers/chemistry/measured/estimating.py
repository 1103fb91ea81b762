"""Estimates an energy and its standard error from counts, with the corrections that they allow."""

import math
from collections.abc import Sequence
from statistics import fmean

import numpy as np
from numpy.typing import NDArray

from ledger.formats.chemistry.measured.documents import (
    Counts,
    Energies,
    Extrapolation,
    Group,
    Plan,
    Tally,
)
from producers.chemistry.engine.arithmetic import Reals

_Complexes = NDArray[np.complex128]
_STEP = 1e-30  # f(x + ih) = f(x) + ih f'(x) to rounding, with no difference taken.


def estimate(plan: Plan, counts: Counts, extrapolation: Extrapolation | None) -> Energies:
    """Return the estimate after readout correction and extrapolation, and that before either."""
    perfect = np.zeros((1, 2, plan.qubits), dtype=complex)
    raw, raw_variance = _series(plan, counts.series[0].tallies, perfect)
    known = counts.calibration
    calibrations = [known.zeros, known.ones] if known else []
    rates = _nudged_rates(calibrations) if calibrations else perfect

    energies, variance = np.zeros(len(rates), dtype=complex), 0.0
    weights = _weights([series.scale for series in counts.series], extrapolation)
    for series, weight in zip(counts.series, weights, strict=True):
        means, spread = _series(plan, series.tallies, rates)
        energies += weight * means
        variance += weight**2 * spread
    # All scales share one calibration, so its error enters through the slopes of their sum.
    for prepared, tally in enumerate(calibrations):
        slopes = energies.imag.reshape(2, -1)[prepared] / _STEP
        bits, shots = _outcomes(tally)
        variance += _variance_of_mean((bits != prepared) @ slopes, shots)
    return Energies(
        energy_ha=plan.constant_ha + float(energies[0].real),
        error_ha=math.sqrt(variance),
        raw_energy_ha=plan.constant_ha + float(raw[0].real),
        raw_error_ha=math.sqrt(raw_variance),
    )


def _nudged_rates(calibrations: Sequence[Tally]) -> _Complexes:
    """Return the rates at which each qubit's 0 and 1 are misread, once with each rate nudged."""
    found = []
    for prepared, tally in enumerate(calibrations):
        bits, shots = _outcomes(tally)
        found.append(shots @ (bits != prepared) / shots.sum())
    rates = np.array(found)
    return np.asarray(rates + 1j * _STEP * np.eye(rates.size).reshape(-1, *rates.shape))


def _series(plan: Plan, tallies: Sequence[Tally], rates: _Complexes) -> tuple[_Complexes, float]:
    """Return the sum of the groups' means under each set of rates, and its variance."""
    wrong_zero, wrong_one = rates[:, 0], rates[:, 1]
    # This is (1, -1) times the inverse of the qubit's confusion matrix.
    worth = np.stack([1 + wrong_zero - wrong_one, wrong_zero - wrong_one - 1], axis=-1)
    worth /= (1 - wrong_zero - wrong_one)[..., None]
    means, variance = np.zeros(len(rates), dtype=complex), 0.0
    for group, tally in zip(plan.groups, tallies, strict=True):
        bits, shots = _outcomes(tally)
        values = _values(group, bits, worth)
        means += values @ shots / shots.sum()
        variance += _variance_of_mean(values[0].real, shots)
    return means, variance


def _values(group: Group, bits: NDArray[np.uint8], worth: _Complexes) -> _Complexes:
    values = np.zeros((len(worth), len(bits)), dtype=complex)
    for paulis, coefficient in group.terms:
        product = np.full_like(values, coefficient)
        for qubit, letter in enumerate(paulis):
            if letter != "I":
                product *= worth[:, qubit, bits[:, qubit]]
        values += product
    return values


def _outcomes(tally: Tally) -> tuple[NDArray[np.uint8], Reals]:
    letters = np.frombuffer("".join(tally).encode(), dtype=np.uint8)
    return (letters & 1).astype(np.uint8).reshape(len(tally), -1), np.array(
        [*tally.values()], dtype=float
    )


def _variance_of_mean(values: Reals, shots: Reals) -> float:
    total = shots.sum()
    return float(shots @ (values - shots @ values / total) ** 2 / (total * (total - 1)))


def _weights(scales: Sequence[int], extrapolation: Extrapolation | None) -> list[float]:
    """Return the factors that turn the energies at these scales into the fit's value at zero."""
    if extrapolation == "linear":
        centre = fmean(scales)
        spread = sum((scale - centre) ** 2 for scale in scales)
        return [1 / len(scales) - centre * (scale - centre) / spread for scale in scales]
    return [math.prod(k / (k - scale) for k in scales if k != scale) for scale in scales]
