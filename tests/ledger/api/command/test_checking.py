import unicodedata
from pathlib import Path

import pytest
from support import pipelines
from support.ledgers import assert_refused
from support.pipelines import sh

from ledger.api.command import checking

folder = pipelines.folder
pytestmark = pipelines.needs_bubblewrap


@pytest.fixture(autouse=True)
def no_wait(folder, monkeypatch):
    monkeypatch.setattr(checking, "CLOCK_SECONDS", 0)


@pytest.mark.parametrize(
    ("script", "output", "code", "words"),
    [
        ("cat raw.txt > out", "out", 1, "declare that with --in raw.txt"),
        ("date +%N > plot.pdf", "plot.pdf", 1, "SOURCE_DATE_EPOCH"),
        ("date +%N > book.xlsx", "book.xlsx", 1, "--not-compared book.xlsx"),
        ("date +%F > day", "day", 0, "day holds today's date"),
        ("echo 1 > out", "out", 0, "Replayed: 1 output with the same bytes"),
    ],
)
def test_the_author_learns_what_a_reviewer_would(script, output, code, words):
    outcome = sh(script, "", output, check=True)
    assert outcome.exit_code == code
    assert words in str(outcome)


@pytest.mark.slow
def test_a_date_in_whole_seconds_is_exposed(monkeypatch):
    monkeypatch.setattr(checking, "CLOCK_SECONDS", 3)
    assert sh("echo $(($(date +%s) / 2)) > out", "", "out", check=True).exit_code == 1


def test_links_empty_folders_and_decomposed_names_are_replayed_as_they_were():
    name = unicodedata.normalize("NFD", "é")
    for path in (f"data/{name}-empty", "annex/more", "nothing"):
        Path(path).mkdir(parents=True)
    Path("annex/more/2").write_text("2")
    Path(f"data/{name}").symlink_to("../raw.txt")
    Path("data/more").symlink_to("../annex/more")
    script = f"mkdir {name}; ls data nothing > {name}/{name}; cat data/{name} data/more/2 > out"
    outcome = sh(script, "data nothing", f"{name} out", check=True)
    assert outcome.exit_code == 0, str(outcome)
    assert pipelines.ledger.status().up_to_date


@pytest.mark.parametrize(("target", "words"), [("absent", "datalad get"), (".", "has no end")])
def test_a_link_that_leads_nowhere_is_named(cli, target, words):
    Path("data").mkdir()
    Path("data/link").symlink_to(target)
    assert_refused(cli("exec", "--in", "data", "--out", "out", "--", "touch", "out"), 1, words)
