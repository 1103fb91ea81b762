"""The examples in the pages on the core. Each kind of evidence tests its own pages."""

import subprocess
import sys

import pytest
from support.manual import ROOT, run_page

from ledger.api.registry import kinds
from ledger.store import rows


@pytest.mark.slow
@pytest.mark.parametrize(
    ("page", "words"),
    [
        ("docs/reviewing.md", "Passed: release (strict)"),
        ("docs/api.md", "| data.csv"),
        ("docs/trust.md", "2 trusted keys vouched for it"),
        ("docs/numbers.md", r"\newcommand{\ledgerMeanTime}{\ensuremath{2.0}}"),
        ("docs/printing.md", "| oak | 18.6 ± 0.6 |"),
        ("docs/sharing.md", "Pushed 1 record and 2 objects"),
    ],
)
def test_the_examples_run(page, words, tmp_path):
    assert words in run_page(page, tmp_path)


def test_the_example_of_a_kind_is_queried_and_reported(tmp_path):
    printed = run_page("docs/extending.md", tmp_path)
    lines = len((tmp_path / "line_counts.py").read_text().splitlines())
    assert f"lines\n-------\n{lines}" in printed
    assert f"has {lines} lines (verified)." in (tmp_path / "report.html").read_text()


def test_the_command_reference_is_current():
    printed = subprocess.check_output([sys.executable, ROOT / "docs/make_commands.py"], text=True)
    assert printed == (ROOT / "docs/commands.md").read_text(), "run make docs"


def test_the_data_dictionary_names_every_column():
    page = (ROOT / "docs/tables.md").read_text()
    for table, columns in rows.layout(kinds()).items():
        assert [name for name in (table, *columns) if f"`{name}`" not in page] == []
