"""The page in a real Chromium."""

import re
import shutil
from pathlib import Path

import pytest
from support.manual import ROOT
from support.report import MARKUP, column, plotted

import ledger
from ledger.api.programs import section

BENCHMARK = ROOT / "examples/synthetic-benchmark"


def assert_no_markup(page):
    assert page.locator("img, #bold, a[*|href*=planted]").count() == 0
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")


def test_entries(visit, entries):
    page, chains = visit(entries[0]), entries[1]
    assert page.inner_text("h1") == MARKUP
    assert page.inner_text("#numbers .value").strip() == 'wide<b id="bold">'
    assert_no_markup(page)

    assert page.inner_text("#verification h2") == "Verification failed"
    assert chains[4].id in page.inner_text("#failures")
    assert page.locator("#gaps .point").count() == page.locator("#cost .point").count() == 4
    assert set(column(page, "#leaderboard", "Check")) == {"verified"}
    assert page.inner_text("#left-out").startswith("1 of 5 entries failed")
    page.click("#boards [name=unranked]")
    assert column(page, "#leaderboard", "Check") == ["failed"]

    page.click("#boards [name=cost]")
    gates = sorted(chain.entry.resources.two_qubit_gates for chain in chains[:4])
    for expected in (gates, gates[::-1]):
        page.click("#leaderboard th >> text=Two-qubit gates")
        assert list(map(int, column(page, "#leaderboard", "Two-qubit gates"))) == expected

    page.select_option("#vqe [name=molecule]", "wide")
    assert column(page, "#leaderboard", "Mapping") == ["Jordan–Wigner", "Parity"]
    assert page.locator("#gaps .point").count() == 2
    page.click("#leaderboard tbody tr >> nth=0")
    assert chains[3].id in page.inner_text("#entry")
    steps = [step.name for step in chains[3].steps()]
    assert page.locator(".lineage b").all_inner_texts() == steps
    start = 1000 * (chains[3].entry.hf_ha - chains[3].entry.reference_ha)
    assert plotted(page, "convergence")[0]["y"][0] == pytest.approx(start, abs=1e-6)
    page.fill("#vqe [name=search]", "no such entry")
    assert page.inner_text("#vqe output") == "0 of 5 entries"
    assert page.locator("#gaps .point, #leaderboard td").count() == 0


@pytest.mark.slow
def test_programs_on_a_phone(visit, cli, monkeypatch):
    found = ledger.reproduce(BENCHMARK).to_dict()
    honest = section.gather

    def planted(*arguments):
        gathered = honest(*arguments)
        gathered["models"][0] |= {"model": "<a href='#planted'>m", "provider": MARKUP}
        return gathered

    monkeypatch.setattr(section, "gather", planted)
    assert cli("dashboard", "--release-dir", BENCHMARK, "--output", "a.html").exit_code == 0
    page = visit("a.html", width=360)
    assert page.inner_text("#verification h2") == "Verified, but unsigned"
    rungs = ("execution", "assembly", "signature", "ordered", "parameter")
    shares = [100 * found[f"{rung}_count"] / found["cells"] for rung in rungs]
    assert plotted(page, "ladder")[0]["x"][:5] == pytest.approx(shares)
    assert "on 4 of the 8 prompts" in page.inner_text("#programs")
    assert "by The artifact-ledger project" in page.inner_text("#programs")
    assert column(page, "#models", "Rank") == ["1", "2", "3"]
    assert len(plotted(page, "components")[0]["z"]) == 3
    assert page.locator("#repeatability .point").count() == 9
    assert "<a href='#planted'>m" in page.text_content("#profiles")
    assert_no_markup(page)
    page.select_option("#programs [name=provider]", MARKUP)
    assert column(page, "#models", "Provider") == [MARKUP]
    page.fill("#programs [name=search]", "no such model")
    assert page.locator("#programs .scatterlayer .point, #models td").count() == 0


def test_being_in_the_log_does_not_make_an_entry_verified(entries, cli):
    release = entries[0].with_name("release")
    ledger.prove(entries[1][4].id, out="proof.json", lineage=True, release_dir=release)
    assert ledger.dashboard("proof.json", output="a.html", level="integrity")
    assert set(re.findall(r'"standing":"(\w+)"', Path("a.html").read_text())) == {"unchecked"}


@pytest.mark.slow
def test_both_kinds_in_one_ledger_at_phone_width(visit, entries, cli):
    shutil.copytree(entries[0].parent / ".ledger", ".ledger")
    assert cli("import", BENCHMARK).exit_code == 0
    ledger.dashboard(output="a.html", level="integrity")
    page = visit("a.html", width=360)
    assert page.inner_text("#verification h2") == "Integrity verified"
    assert set(column(page, "#leaderboard", "Check")) == {"unchecked"}
    assert page.locator(".js-plotly-plot").count() == 9
    assert_no_markup(page)


@pytest.mark.slow
def test_the_published_benchmark(visit, cli, reference_data):
    release, subset = reference_data / "pqid/release", reference_data / "pqid/SUBSET_MANIFEST.tsv"
    assert ledger.dashboard(release, output="a.html", manifest=subset)
    page = visit("a.html")
    shown = page.locator("#ladder .bartext").all_text_contents()
    counts = ["2,950", "2,944", "1,703", "1,576", "1,545"]
    assert [text.partition(")")[2] for text in shown] == [f"{n} of 3,234" for n in counts]
    assert "As the release states them" in page.inner_text("#programs")
    assert ledger.dashboard(release, output="b.html").exit_code == 1
    assert "is missing" in visit("b.html").inner_text("#failures")
