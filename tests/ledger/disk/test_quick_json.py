"""The quick parser gives the standard library's value, or else leaves the document alone."""

import json
import random

import pytest

from ledger.disk import documents, quick_json
from ledger.errors import LedgerError

REFUSED = [
    b'{"a":1,"a":1}',
    b'{"a":1,"\\u0061":2}',
    b'[{"x":{"a":{},"a":{}}}]',
    b'{"a":1,"a":"\\u003a"}',
    b'{"a":1,"a":2,"\\u003A":3}',
    b'{"a":1e999,"a":1}',
    b"[NaN]",
    b"[-Infinity]",
    b"[1e999]",
    b"[-1.8e308]",
    b'["\\ud800"]',
    b'["\\udc00\\ud800"]',
    b'{"\\ud800x":1}',
    b'["\xed\xa0\x80"]',
    b'{"\xff":1}',
    b'["\n"]',
    b"[1] [2]",
    b"[" + b"9" * 5000 + b"]",
    b"[" * 65 + b"0" + b"]" * 65,
    b'{"a":' * 65 + b"0" + b"}" * 65,
    b"[" * 100_000,
]
SOUND = [
    b'{"a:b":"c:d","e":[-0.0,-0,1.0,1e16,5e-324,1e-999,0.1e1,true,null]}',
    b"[18446744073709551616,-9223372036854775809," + b"7" * 400 + b"]",
    b'["\\ud83d\\ude00","\\u003c","\\u0000","\xc3\xa9"]',
    b"[" * 64 + b"0" + b"]" * 64,
]


@pytest.mark.parametrize("data", REFUSED, ids=range(len(REFUSED)))
def test_what_must_be_refused_is_left_to_the_strict_reader(data):
    assert quick_json.parse(data, documents.MAX_NESTING) is None
    with pytest.raises(LedgerError):
        documents.parse(data, "it")


@pytest.mark.parametrize("data", SOUND, ids=range(len(SOUND)))
def test_a_sound_document_has_the_same_value_and_types(data):
    assert repr(quick_json.parse(data, documents.MAX_NESTING)) == repr(json.loads(data))


def test_a_damaged_document_is_never_read_otherwise_than_strictly(monkeypatch):
    quick, chance, accepted = quick_json.parse, random.Random(0), 0
    monkeypatch.setattr(quick_json, "parse", lambda *_: None)
    for _ in range(20_000):
        data = bytearray(chance.choice([*SOUND[::2], b'{"a":1,"b":{"a":2.5e30,"b":"u003a"}}']))
        for _ in range(chance.randint(1, 2)):
            place = chance.randrange(len(data))
            data[place : place + chance.randint(0, 1)] = chance.choices(b'ab:",\\ude019.+- \0\xc3')
        if (value := quick(bytes(data), documents.MAX_NESTING)) is not None:
            accepted += 1
            assert repr(value) == repr(documents.parse(bytes(data), "it"))
    assert accepted > 1000
