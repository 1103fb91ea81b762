"""The tier rules, on states whose grades can be worked out by hand."""

import pytest

from producers.chemistry.tiers import CERTIFIED_MHA, Grade


@pytest.mark.parametrize(
    ("energy", "weight", "projected_energy", "gap_mha", "certified"),
    [
        pytest.param(0.009, 1.0, 0.009, 9.0, True, id="close"),
        pytest.param(0.01, 1.0, 0.01, 10.0, False, id="on the threshold"),
        pytest.param(0.001, 0.96, 0.001, 1.0, True, id="small leak"),
        pytest.param(0.001, 0.94, 0.001, 1.0, False, id="large leak"),
        pytest.param(0.0, 0.96, 0.02, 20.0, False, id="leak into a lower sector"),
        pytest.param(-0.003, 0.0, 0.0, 3.0, False, id="wholly in another sector"),
    ],
)
def test_the_gap_and_the_tier(energy, weight, projected_energy, gap_mha, certified):
    grade = Grade(energy, weight, weight * projected_energy)
    assert grade.gap_mha == pytest.approx(gap_mha)
    assert grade.within(CERTIFIED_MHA) is certified
