import re

import numpy as np
import pytest

from ledger.errors import LedgerError
from ledger.formats.chemistry.state.counts import read_counts

EXPECTED = {"0011": 2, "0101": 1}


@pytest.mark.parametrize(
    "given",
    [
        {"0101": 1, "0011": 2.0, "1111": 0},
        {"01 01": 1, "00 11": 2},
        {np.str_("0101"): np.int64(1), np.str_("0011"): np.int64(2)},
        {"results": [{"data": {"counts": {"0x3": 2, "0x5": 1}}}]},
        {
            "measurements": [[0, 0, 1, 1], [0, 1, 0, 1], [0, 0, 1, 1]],
            "measuredQubits": [0, 1, 2, 3],
        },
        ["0011", "0101", "0011"],
        [{"0011": 2, "0101": 1}],
    ],
)
def test_each_form_gives_the_same_counts(given):
    assert read_counts(given, 4, "counts") == EXPECTED


@pytest.mark.parametrize(
    ("given", "words"),
    [
        ({"011": 2}, "011 has 3 bits, and 4 are needed"),
        ({"0x1f": 2}, "11111 has 5 bits"),
        ({"0012": 2}, "'0012' is not a string of bits"),
        ({"0011": 0.5}, "give counts, and not probabilities"),
        ({"0011": -1}, "'-1' is not a number of shots"),
        ({"0011": True}, "'True' is not a number of shots"),
        ({"0011": 10**400}, "is not a number of shots"),
        ({}, "holds 0 shots"),
        ([EXPECTED, EXPECTED], "the results of 2 circuits"),
        (7, "must hold counts"),
    ],
)
def test_bad_counts_are_explained(given, words):
    with pytest.raises(LedgerError, match=re.escape(words)):
        read_counts(given, 4, "counts")
