"""The examples in the pages on the core. Each kind of evidence tests its own pages."""

import pytest
from support.manual import run_page


@pytest.mark.slow
@pytest.mark.parametrize(
    ("page", "words"),
    [
        ("docs/trust.md", "2 trusted keys vouched for it"),
        ("docs/numbers.md", r"\newcommand{\ledgerMeanTime}{\ensuremath{2.0}}"),
        ("docs/sharing.md", "Pushed 1 record and 2 objects"),
        ("docs/extending.md", "lines\n-------\n29"),
    ],
)
def test_the_examples_run(page, words, tmp_path):
    assert words in run_page(page, tmp_path)
