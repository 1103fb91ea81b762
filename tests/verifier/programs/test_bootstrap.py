import numpy as np
import pytest
from scipy import stats

from verifier.programs import bootstrap
from verifier.programs.metrics import RATES


def test_intervals_agree_with_scipy():
    chance = np.random.default_rng(0)
    ease = chance.random(150)
    ours, theirs = chance.binomial(1, ease), chance.binomial(20, 0.9 * ease)
    sides = [
        [{"signature_count": k, "cells": n} for k in side] for side, n in ((ours, 1), (theirs, 20))
    ]
    weights = bootstrap.draw(150, resamples=10_000, seed=0)
    expected = stats.bootstrap(
        (ours - theirs / 20,), np.mean, method="percentile", random_state=chance
    ).confidence_interval
    found = bootstrap.interval(RATES["signature_rate"], *sides, weights)
    assert found == pytest.approx(list(expected), abs=0.004)
