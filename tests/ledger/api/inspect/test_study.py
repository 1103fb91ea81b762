"""A reviewer restores a study, compares two releases of it, and reads its report."""

import base64
import subprocess
from pathlib import Path

import pytest
from support.ledgers import assert_refused, contents
from support.pipelines import sh

import ledger

SUITE = """
[[table]]
name = "res"
file = "res.csv"
columns = { site = "VARCHAR", v = "BIGINT" }
[[number]]
name = "sites"
sql = "SELECT * FROM res ORDER BY site"
table = true
[[figure]]
name = "map"
file = "map.svg"
description = "<b>Sites</b>"
"""


@pytest.fixture(scope="module")
def releases(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(top := tmp_path_factory.mktemp("releases"))
        patch.setattr("producers.command.toolchain._ask", lambda *_: None)
        software = ["python 3.12.1", "numpy 2.1.0", "--index-url x"]
        patch.setattr("producers.command.toolchain.Toolchain.software", lambda _: software)
        Path("paper.toml").write_text(SUITE)
        Path("go.sh").write_text("#!/bin/sh\necho sorting; (echo site,v; sort raw.txt) > res.csv\n")
        Path("go.sh").chmod(0o755)
        for name, rows in (("v1", "b,2\nc,3\n"), ("v2", "a,1\nb,2\nc,4\n")):
            Path("raw.txt").write_text(rows)
            Path("notes.txt").write_text(name)
            ledger.add("notes.txt")
            ledger.record_command(["./go.sh"], inputs=["go.sh", "raw.txt"], outputs=["res.csv"])
            sh("wc -l < res.csv > map.svg", "res.csv", "map.svg")
            ledger.freeze("paper.toml", out=name)
        ledger.freeze("paper.toml", out="part", exclude=["raw.txt"])
    return top


def test_a_whole_study_is_restored_and_its_commands_give_it_again(releases, cli):
    assert cli("get", "--tree", "back", "--release-dir", releases / "v2").exit_code == 0
    restored = contents("back")
    logs = {name: restored.pop(name) for name in list(restored) if name.endswith("command.log")}
    assert sorted(logs.values()) == [b"", b"sorting\n"]
    assert restored.pop("requirements.txt").splitlines()[1:] == [b"numpy==2.1.0"]
    assert set(restored) == {"go.sh", "raw.txt", "res.csv", "map.svg", "recorded-steps.sh"}
    for name in ("res.csv", "map.svg"):
        Path("back", name).unlink()
    subprocess.run(["sh", "recorded-steps.sh"], cwd="back", check=True, capture_output=True)
    assert restored.items() <= contents("back").items()


def test_a_number_is_restored_with_what_it_rests_on_and_nothing_is_replaced(releases, cli):
    Path("requirements.txt").write_text("mine")
    assert cli("get", "--tree", "sites", "--release-dir", releases / "v2").exit_code == 0
    assert [Path(name).exists() for name in ("raw.txt", "map.svg")] == [True, False]
    assert Path("requirements.txt").read_text() == "mine"
    assert "numpy" in Path("recorded-requirements.txt").read_text()
    assert_refused(cli("get", "--tree", "--release-dir", releases / "v1"), 2, "is not replaced")
    assert_refused(cli("get", "--tree", "rse.csv", "--release-dir", releases / "v1"), 2, "rse.csv")


def test_a_withheld_file_is_named_and_the_rest_is_restored(releases, cli):
    done = cli("get", "--tree", "--release-dir", releases / "part", "--format", "json")
    assert (done.exit_code, done.json["withheld"]) == (3, ["raw.txt"])
    assert Path("res.csv").exists()


def test_diff_names_outputs_figures_and_cells_and_nothing_that_is_not_held(releases):
    changes = ledger.diff(releases / "v1", releases / "v2").changes
    named = {
        what: [row["name"] for row in changes[what]] for what in ("files", "outputs", "figures")
    }
    assert named == {"files": ["raw.txt"], "outputs": ["map.svg", "res.csv"], "figures": ["map"]}
    for table in ("sites", "table res"):
        own = [cell for cell in changes["cells"] if cell["name"] == table]
        cells = {(cell["row"], cell["column"], cell["old"], cell["new"]) for cell in own}
        assert cells == {("c", "v", 3, 4), ("a", "site", None, "a"), ("a", "v", None, 1)}


def test_the_report_shows_the_steps_and_the_figures(releases, tmp_path):
    ledger.dashboard(releases / "v2", output=tmp_path / "report.html", level="integrity")
    page = (tmp_path / "report.html").read_text()
    assert "<code>./go.sh</code>" in page and "&lt;b&gt;Sites" in page
    assert "data:image/svg+xml;base64," + base64.b64encode(b"4\n").decode() in page
