"""The example study, taken through every command of its page in the docs."""

import re
import shutil

import pytest
from support.manual import ROOT, blocks, run_page
from support.pipelines import needs_bubblewrap

import ledger

PAGE, EXAMPLE = "docs/own-analysis.md", ROOT / "examples/pendulum"


def test_the_page_quotes_the_suite_as_it_is():
    quoted = [text for language, _, text in blocks(PAGE) if language == "toml"]
    assert quoted
    assert [text for text in quoted if text not in (EXAMPLE / "paper.toml").read_text()] == []


@pytest.mark.slow
@needs_bubblewrap
@pytest.mark.skipif(not shutil.which("pdflatex"), reason="run apt install texlive-latex-base")
def test_from_raw_data_to_a_reviewed_manuscript(tmp_path):
    shutil.copytree(EXAMPLE, tmp_path, dirs_exist_ok=True)
    printed = run_page(PAGE, tmp_path)
    for shown in (text for language, _, text in blocks(PAGE) if language == "text"):
        assert shown.strip() in printed
    assert not re.search("warning:", printed, re.I)
    assert len(re.findall("^FAILED", printed, re.M)) == 1
    assert "Standing of 5 numbers: 5 replayed." in printed

    review = tmp_path / "review"
    report = ledger.reproduce(review / "study.zip", manuscript=review / "paper.pdf")
    values = {number["name"]: number["frozen"] for number in report.numbers}
    # The timings were simulated with 9.81.
    assert abs(values["gravity"] - 9.81) < 2 * values["gravity_error"] < 0.05
    assert {row["number"] for row in report.manuscript if row["status"] == "agrees"} >= {*values}
    for name in ("data/timings.csv", "scripts/fit.py", "build/fit.png"):
        assert (review / "study" / name).read_bytes() == (tmp_path / name).read_bytes()
