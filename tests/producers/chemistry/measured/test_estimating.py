import math
from dataclasses import asdict

import numpy as np
import pytest
from support.measured import as_counts, drawn, model, trihydrogen

from ledger.formats.chemistry.documents import Term
from ledger.formats.chemistry.measured.documents import Calibration, Counts, Series
from producers.chemistry.measured import planning, simulating
from producers.chemistry.measured.estimating import estimate
from verifier.chemistry.measured.estimates import recompute

PLAN = planning.make_plan([Term("I", -1.0), Term("Z", 0.5)], "0" * 64)
BOTH = pytest.mark.parametrize("route", [estimate, recompute])


def counts(*zeros, calibration=None):
    series = (Series(2 * k + 1, ({"0": n, "1": 100 - n},)) for k, n in enumerate(zeros))
    return Counts(plan_sha256="", series=tuple(series), calibration=calibration)


@BOTH
def test_one_qubit_gives_the_binomial_mean_and_error(route):
    found = route(PLAN, counts(80), None)
    assert (found.energy_ha, found.error_ha) == pytest.approx((-0.7, math.sqrt(0.16 / 99)))


@BOTH
@pytest.mark.parametrize(
    ("fit", "weights"),
    [("richardson", [15 / 8, -10 / 8, 3 / 8]), ("linear", [13 / 12, 4 / 12, -5 / 12])],
)
def test_extrapolation_has_the_textbook_weights(route, fit, weights):
    shares, found = np.array([0.9, 0.8, 0.75]), route(PLAN, counts(90, 80, 75), fit)
    assert found.energy_ha == pytest.approx(weights @ (shares - 1.5))
    assert found.error_ha**2 == pytest.approx(np.square(weights) @ (shares * (1 - shares) / 99))
    assert found.raw_energy_ha == pytest.approx(-0.6)


@BOTH
def test_readout_correction_carries_the_calibrations_error(route):
    known = Calibration({"0": 90, "1": 10}, {"0": 20, "1": 80})
    found = route(PLAN, counts(62, calibration=known), None)
    # The true share of zeros is (0.62 - 0.2) / (0.9 - 0.2) = 0.6.
    variance = (0.62 * 0.38 + 0.6**2 * 0.09 + 0.4**2 * 0.16) / 99 / 0.7**2
    assert (found.energy_ha, found.error_ha**2) == pytest.approx((-0.9, variance))


def test_the_producer_and_the_verifier_agree_with_every_correction():
    _, circuit, plan = trihydrogen()
    noisy = drawn(circuit, plan, 5000, (1, 3, 5), noise=0.002, readout_error=0.05)
    ours, theirs = (asdict(route(plan, noisy, "richardson")) for route in (estimate, recompute))
    assert ours == pytest.approx(theirs, abs=1e-12)


def coverage(shots, trials, scales=(1,), noise=0.0, readout_error=0.0):
    """The share of 95% intervals that hold the value which endless shots would give."""
    entry, circuit, plan = trihydrogen()
    runs = planning.list_runs(plan, scales, readout=readout_error > 0)
    shares, fit = planning.share_shots(plan, runs, shots), "richardson" if scales[1:] else None
    chances = [
        p / p.sum() for p in simulating.distributions(circuit, runs, model(noise, readout_error))
    ]
    names, generator = (
        [f"{at:0{plan.qubits}b}" for at in range(2**plan.qubits)],
        np.random.default_rng(1),
    )

    def estimated(numbers):
        tallies = [
            {bits: int(n) for bits, n in zip(names, row, strict=True) if n} for row in numbers
        ]
        return estimate(plan, as_counts(runs, tallies), fit)

    truth = estimated([np.rint(1e12 * p) for p in chances]).energy_ha if noise else entry.energy_ha
    found = [estimated(map(generator.multinomial, shares, chances)) for _ in range(trials)]
    return np.mean([abs(each.energy_ha - truth) <= 1.96 * each.error_ha for each in found])


def test_intervals_cover_95_percent():
    assert coverage(10_000, 600) == pytest.approx(0.95, abs=0.027)  # Three binomial errors.


@pytest.mark.slow
@pytest.mark.parametrize(
    "corrections",
    [
        {"readout_error": 0.05},
        {"noise": 0.001, "scales": (1, 3, 5)},
        {"noise": 0.001, "scales": (1, 3), "readout_error": 0.05},
    ],
)
def test_corrected_intervals_cover_95_percent(corrections):
    assert coverage(10_000, 1000, **corrections) == pytest.approx(0.95, abs=0.021)
