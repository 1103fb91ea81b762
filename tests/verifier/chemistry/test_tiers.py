import pytest

from verifier.chemistry import tiers


@pytest.mark.parametrize(
    ("gap_mha", "leak", "tier", "accurate", "beats"),
    [
        (1.59, 0, "certified", True, True),
        (1.61, 0, "certified", False, True),
        (9.99, 0.05, "certified", False, True),
        (10.01, 0, "research", False, True),
        (20, 0, "research", False, False),
        (-10.01, 0, "research", False, True),
        (0, 0.051, "research", False, False),
    ],
)
def test_what_a_gap_and_a_leak_earn(gap_mha, leak, tier, accurate, beats):
    grade = tiers.grade(-1 + gap_mha / 1000, reference_ha=-1, hf_ha=-0.98, leak=leak)
    earned = (grade.tier, grade.chemical_accuracy, grade.beats_hartree_fock)
    assert earned == (tier, accurate, beats)
    assert grade.margin_mha == pytest.approx(10 - abs(gap_mha))
    assert grade.correlation_share == pytest.approx(1 - gap_mha / 20)


def test_a_problem_without_correlation_has_no_share():
    assert tiers.grade(-1, reference_ha=-1, hf_ha=-1).correlation_share is None


def test_a_margin_is_thin_under_two_millihartree():
    assert [tiers.is_thin(margin) for margin in (-0.1, 1.9, 2.1)] == [False, True, False]
