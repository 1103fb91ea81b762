"""The kept places of a log's retractions."""

from pathlib import Path

from ledger.api.workspace import Workspace
from ledger.store import retractions


def test_a_writer_leaves_a_reader_little_of_the_log_to_scan(cli, tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    monkeypatch.setattr(retractions, "WORTH_KEEPING", 3)
    for name in "abcde":
        Path(name).write_text(name)
        cli("add", name)
        if name == "a":
            cli("retract", name, "--reason", "wrong")
    scanned = []
    monkeypatch.setattr(retractions, "_claimed_step", lambda _, what: scanned.append(what))
    assert [record.index for record in retractions.signed(Workspace().source.log)] == [2]
    assert scanned == ["record 6"]
