"""The second process that reads many small files, and what is left to the first."""

import hashlib
import io
import os
import sys
from pathlib import Path

import psutil
import pytest

import ledger
from ledger.errors import LedgerError
from ledger.store import reading_ahead

FILES = {"empty": b"", "é and space": b"a\r\nb\0", "twin": b"a\r\nb\0", "large": bytes(2**16 + 1)}


@pytest.fixture(autouse=True)
def data(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(reading_ahead, "FEWEST_FILES", 2)
    monkeypatch.setattr(os, "cpu_count", lambda: 2)
    Path("data").mkdir()
    for name, content in FILES.items():
        Path("data", name).write_bytes(content)


def sha256(content):
    return hashlib.sha256(content).hexdigest()


def test_only_small_regular_files_are_answered_for(new_key):
    Path("hashlib.py").write_text("raise SystemExit")  # The user's modules are not imported.
    os.mkfifo("pipe")
    others = [Path("data/large"), b"bytes", Path("gone"), Path("data"), Path("pipe"), new_key()[0]]
    with reading_ahead.cleared([Path("data/empty"), *others, Path("data/é and space")]) as answers:
        first, *left, last = answers
    assert (first, last) == ((b"", sha256(b"")), (b"a\r\nb\0", sha256(b"a\r\nb\0")))
    assert left == [None] * len(others)


@pytest.mark.parametrize("fault", ["", "no interpreter", "ends at once"])
def test_the_same_files_are_stored_whether_or_not_the_process_works(fault, monkeypatch):
    if fault == "no interpreter":
        monkeypatch.setattr(sys, "executable", "absent/python")
    elif fault:
        monkeypatch.setattr(reading_ahead, "_START", "raise SystemExit(1)")
    listed = {f["name"]: (f["sha256"], f["bytes"]) for f in ledger.add("data").facts["files"]}
    assert listed == {f"data/{name}": (sha256(c), len(c)) for name, c in FILES.items()}
    assert ledger.verify().passed


def test_an_answer_that_is_cut_short_is_dropped():
    answer = reading_ahead._HEADER.pack(3, sha256(b"abc").encode()) + b"abc"
    for length in range(len(answer)):
        stream = io.BytesIO(answer + answer[:length])
        assert list(reading_ahead._answers(stream)) == [(b"abc", sha256(b"abc"))]


def test_a_private_key_is_refused_and_no_process_is_left(new_key):
    Path("data/secret").write_bytes(new_key()[0].read_bytes())
    before = set(psutil.Process().children())
    with pytest.raises(LedgerError, match="data/secret holds a private key"):
        ledger.add("data")
    assert set(psutil.Process().children()) <= before
