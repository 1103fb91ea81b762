"""JSON Lines files, with the line ends that editors and other systems write."""

import itertools

import pytest

from ledger.errors import LedgerError
from ledger.formats.programs import lines


def test_lines_end_where_python_ends_them():
    for length in range(7):
        for pieces in itertools.product([b"a", b"\r", b"\n"], repeat=length):
            data = b"".join(pieces)
            assert list(lines._split(data)) == data.splitlines(), data


def test_a_byte_order_mark_is_dropped_and_other_encodings_are_refused():
    line = '{"prompt_id": "p", "code": "é"}\r\n'
    [(place, value)] = lines.records(line.encode("utf-8-sig"), "programs-response", "answers")
    assert (place, value["code"]) == ("answers, line 1", "é")
    with pytest.raises(LedgerError, match="not UTF-8"):
        list(lines.records(line.encode("latin-1"), "programs-response", "answers"))
