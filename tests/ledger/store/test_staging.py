"""The flush that runs while the record of many files is signed."""

import errno
import sys
import threading
from pathlib import Path

import pytest

import ledger
from ledger.disk import files

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="only Linux flushes early")


@pytest.fixture
def many(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("data").mkdir()
    for number in range(70):
        Path("data", f"é{number}").write_text(str(number))
    ledger.init()


def stored():
    return len(list(Path(".ledger/objects").glob("*/*")))


def test_the_early_flush_replaces_no_other(many, monkeypatch):
    before, flushes, sync = stored(), [], files.sync

    def watched(paths):
        sync(paths)
        if any(Path(path).parent.name == "staging" for path in paths):
            is_main = threading.current_thread() is threading.main_thread()
            flushes.append((is_main, len(paths), stored()))

    monkeypatch.setattr(files, "sync", watched)
    ledger.add("data")
    assert flushes == [(False, 70, before), (True, 71, before)]
    assert ledger.verify(full=True).passed


def test_a_fault_that_only_the_early_flush_sees_stops_the_add(many, monkeypatch):
    before, sync = (stored(), Path(".ledger/checkpoint").read_bytes()), files.sync

    def failing(paths):
        if threading.current_thread() is not threading.main_thread():
            raise OSError(errno.EIO, "Input/output error")
        sync(paths)

    monkeypatch.setattr(files, "sync", failing)
    with pytest.raises(OSError, match="Input/output"):
        ledger.add("data")
    assert (stored(), Path(".ledger/checkpoint").read_bytes()) == before
    assert not Path(".ledger/staging").exists()
