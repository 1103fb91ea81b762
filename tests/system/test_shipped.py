"""What the repository ships: the root manifest and the suite's snapshot."""

import pytest
from support.manual import ROOT

import ledger

SNAPSHOT = ROOT / "snapshots/vqe-suite-1.1.0"
RELEASED = ROOT / "tests/fixtures/vqe-suite-1.0.0"
SMALL = "molecule in ('H2', 'HF', 'LiH', 'BeH2', 'H2O')"


def test_the_root_verifies_and_reproduces_with_no_arguments(cli, monkeypatch):
    monkeypatch.chdir(ROOT)
    verified = cli("verify", "--format", "json")
    assert (verified.exit_code, verified.json["errors"]) == (0, []), "run make manifest"
    reproduced = cli("reproduce", "--format", "json")
    numbers = {number["name"]: number["recomputed"] for number in reproduced.json["numbers"]}
    assert (reproduced.exit_code, numbers["entries"]) == (0, 204)
    assert numbers["adapt_accurate_molecules"] == numbers["molecules"] == 18
    assert cli("reproduce", "--format", "latex").exit_code == 0
    assert sum(path.stat().st_size for path in SNAPSHOT.rglob("*") if path.is_file()) < 25e6


@pytest.mark.slow
def test_the_released_snapshot_still_verifies_in_full():
    report = ledger.verify(RELEASED, full=True)
    assert (report.errors, report.complete) == ([], True)


@pytest.mark.slow
@pytest.mark.parametrize("mode", ["strict", "certification"])
@pytest.mark.parametrize(
    ("snapshot", "count"), [(RELEASED, 45), (SNAPSHOT, 60)], ids=["1.0", "1.1"]
)
def test_its_small_entries_replay(mode, snapshot, count):
    rows = ledger.query(f"select id from entries where {SMALL}", release_dir=snapshot).items
    entries = [row["id"] for row in rows]
    report = ledger.verify(snapshot, mode=mode, entries=entries)
    assert (report.errors, report.complete) == ([], True)
    replayed = {check.subject for check in report.checks if check.check.startswith(mode)}
    assert (len(entries), replayed) == (count, set(entries))
