import pytest

from ledger.api.audit.wording import extent
from ledger.checks import Standing
from verifier.engine.links import Link
from verifier.engine.survey import Rated, Survey

GOOD, BAD = {"matches": True, "standing": "recorded"}, {"matches": False, "standing": "unsound"}
RESULT = Rated("entry", Link(Standing.UNCHECKED, "entry", "it was not checked"))
STEP = Rated("step", Link(Standing.RECORDED, "step", "it was not replayed"), has_proof=False)
SIGNED = "from the signed records"


@pytest.mark.parametrize(
    ("numbers", "behind", "sentence"),
    [
        ([GOOD], [], f"The number follows {SIGNED}."),
        ([BAD], [], f"The number was not shown to follow {SIGNED}."),
        ([BAD, BAD], [], f"None of the 2 numbers was shown to follow {SIGNED}."),
        ([GOOD, BAD], [], f"1 of the 2 numbers follows {SIGNED}."),
        ([GOOD, GOOD, BAD], [], f"2 of the 3 numbers follow {SIGNED}."),
        (
            [GOOD],
            [RESULT],
            f"The number follows {SIGNED}; the result behind it was not checked (add --full).",
        ),
        (
            [GOOD, GOOD],
            [STEP, STEP],
            f"2 numbers follow {SIGNED}; the 2 steps behind them were not replayed "
            "(add --mode strict).",
        ),
    ],
)
def test_numbers_and_what_is_behind_them(numbers, behind, sentence):
    assert extent(Survey(behind_numbers=behind), numbers, is_signed=True) == sentence


@pytest.mark.parametrize(
    ("replayed", "passed_over", "sentence"),
    [
        ("", "", "No step was replayed."),
        ("", "a", "1 step was not replayed."),
        ("a", "bc", "1 of the 3 steps was replayed."),
        ("a", "a", "1 step was replayed, but only in part."),
        ("ab", "bc", "2 of the 3 steps were replayed, 1 of them only in part."),
    ],
)
def test_replays(replayed, passed_over, sentence):
    reasons = [(name, "it ran out of time") for name in passed_over]
    survey = Survey("strict", replayed=list(replayed), not_replayed=reasons)
    assert extent(survey, [], is_signed=True) == sentence
