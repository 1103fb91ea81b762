import json
from pathlib import Path

import pytest

from ledger.release import numbers

RELEASED = Path(__file__).parents[2] / "fixtures/format-1/snapshot/numbers.json"


def test_released_numbers_are_written_back_as_the_same_bytes():
    assert numbers.Frozen.parse(RELEASED.read_bytes()).dump() == RELEASED.read_bytes()


def test_an_integer_may_be_written_with_a_decimal_point():
    document = json.loads(RELEASED.read_bytes()) | {"log_size": 3.0}
    document["numbers"][0]["digits"] = 2.0
    frozen = numbers.Frozen.parse(json.dumps(document).encode())
    assert (repr(frozen.log_size), repr(frozen.numbers[0].digits)) == ("3", "2")


@pytest.mark.parametrize(
    ("frozen", "recomputed", "tolerance", "expected"),
    [
        (1.0, 1.0000000000000002, 0, False),
        (1.0, 1.0000000000000002, 1e-9, True),
        (2**53 + 1, float(2**53), 0, False),
        (True, 1, 1, False),
        ("1", 1, 1, False),
        ({"rows": [[1, "a"]]}, {"rows": [[1.5, "a"]]}, 0.5, True),
        ({"rows": [[1]]}, {"rows": [[1], [1]]}, 9, False),
    ],
)
def test_agreement(frozen, recomputed, tolerance, expected):
    assert numbers.agree(frozen, recomputed, tolerance) is expected
