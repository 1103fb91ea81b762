from itertools import combinations

import duckdb
import pytest
from scipy.stats import binomtest

from verifier.programs.tasks import rates


@pytest.mark.parametrize(("passed", "k"), [(0, 2), (1, 1), (2, 3), (5, 3), (7, 7)])
def test_pass_at_k_is_the_share_of_subsets_with_a_pass(passed, k):
    subsets = list(combinations([True] * passed + [False] * (7 - passed), k))
    expected = sum(map(any, subsets)) / len(subsets)
    assert rates.Tally(7, passed).pass_at(k) == pytest.approx(expected)
    samples = f"(select 't' task_id, true counted, range < {passed} passed from range(7))"
    assert duckdb.sql(rates.query(samples, k)).fetchall()[0][0] == pytest.approx(expected)


@pytest.mark.parametrize("passed", [0, 13, 40])
def test_the_interval_is_wilsons(passed):
    expected = binomtest(passed, 40).proportion_ci(method="wilson")
    assert rates.wilson(passed / 40, 40) == pytest.approx(list(expected), abs=1e-12)


def test_no_k_exceeds_the_samples_of_any_task():
    assert rates.possible_k([rates.Tally(7, 0), rates.Tally(20, 1)]) == [1, 2, 3, 5, 7]
