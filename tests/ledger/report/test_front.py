"""A problem's front of gap against gates, in a real Chromium."""

import math

import pytest

import ledger


@pytest.mark.slow
def test_the_front_joins_the_entries_that_none_beats(visit, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    settings = {"classical": False, "multistart": 1, "jobs": 1}
    rows = ledger.run(molecule=["H2", "H4"], ansatz=["uccsd", "hea", "compact"], **settings).entries
    ledger.freeze(out="release")
    ledger.dashboard("release", output="report.html", jobs=1)
    page = visit("report.html")
    page.select_option("#front-problem", "H4")

    points = [(r["two_qubit_gates"], r["gap_mha"]) for r in rows if r["molecule"] == "H4"]
    unbeaten = sorted(
        p for p in points if not any(q != p and q[0] <= p[0] and q[1] <= p[1] for q in points)
    )
    line = page.evaluate("document.getElementById('front').data[0]")
    assert 1 < len(unbeaten) < len(points) == page.locator("#front .point").count()
    assert line["x"] == pytest.approx([math.log10(gates) for gates, _ in unbeaten])
    assert line["y"] == pytest.approx([gap for _, gap in unbeaten])
    assert "Compact*" in page.inner_text("#leaderboard")
    assert "used the exact state" in page.inner_text("#exact-state")
