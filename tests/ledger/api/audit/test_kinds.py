"""The built-in kinds, and the hooks through which generic code reaches them."""

import re
from dataclasses import replace
from pathlib import Path
from pkgutil import resolve_name

import pytest
from support import toy

import ledger
from ledger.api.registry import kinds
from ledger.checks import Check, Status
from ledger.kinds import DiffSection, ForeignFiles, ReportSection
from ledger.results import Outcome


def test_a_kind_has_one_name_whatever_its_steps_are_called():
    names = {prefix: kinds()[prefix].name for prefix in ("vqe", "qencode", "programs", "command")}
    assert list(names.values()) == ["chemistry", "chemistry", "programs", "command"]


@pytest.mark.parametrize("kind", ["chemistry", "programs", "command"])
def test_deferred_hooks_exist_and_stay_within_their_kind(kind):
    """Neither mypy nor import-linter can follow a function that is named in a string."""
    files = (Path(ledger.__file__).parent / "api" / kind).rglob("*.py")
    names = [name for f in files for name in re.findall(r'deferred\(\s*"(.+?)"', f.read_text())]
    assert names
    assert all(callable(resolve_name(name)) for name in names)
    # `run` hands a suite's commands to a public function, as any caller could.
    assert {name for name in names if f".{kind}." not in name} <= {"ledger:run_steps"}


def test_a_kind_gives_its_section_of_the_report(study):
    template = Path("toy.html")
    template.write_text('<section id="toy">{{ data.total }} {{ data.state }}</section>')

    def section(source, standings):
        [row] = source.query("select sum(lines) as total from counts")
        return ReportSection("toy", "Toy", template, row | {"state": f"<{standings[study.poem]}>"})

    with toy.installed(replace(toy.KIND, report=section, meanings={"lines": "It was recounted"})):
        assert ledger.dashboard(study.release, output="page.html").passed
    page = Path("page.html").read_text()
    assert '<section id="toy">4 &lt;verified&gt;</section>' in page
    assert '<a href="#toy">Toy</a>' in page
    assert "It was recounted" in page
    assert "plotly.js" not in page


def test_a_kind_gives_its_section_of_diff(study):
    Path("more.txt").write_text("a\nb\n")
    ledger.add("more.txt")
    added = toy.record_count("more.txt")
    section = DiffSection("select record, lines from counts", "{0[lines]} lines".format, "counts")
    with toy.installed(replace(toy.KIND, diff=section)):
        found = ledger.diff(study.release, study.ledger)
    assert found.data()["entries"] == []
    assert [row["new"] for row in found.data()["counts"]] == [[{"id": added, "lines": 2}]]
    assert f"{added[-16:]} 2 lines" in str(found)


def test_a_kind_selects_a_suites_results(study):
    Path("suite.toml").write_text('[suite]\nname = "poems"\n')
    poem = replace(toy.KIND, select=lambda suite, workspace: [workspace.resolve(study.poem).digest])
    with toy.installed(poem):
        frozen = ledger.freeze("suite.toml", out="poems")
    assert frozen.facts["numbers"] == [{"name": "total_lines", "value": 3}]


def test_a_kind_checks_and_imports_foreign_files(study):
    foreign = ForeignFiles(
        description="tallies",
        resembles=lambda path: path.name.endswith(".tally.json"),
        mark="tally",
        check=lambda paths, options, keys: [Check(p.name, "tally", Status.FAILED) for p in paths],
        store=lambda paths, workspace, executor: Outcome([], {"stored": len(paths)}),
    )
    Path("a.tally.json").write_text('{"tally": 1}')
    with toy.installed(replace(toy.KIND, files=foreign)):
        assert ledger.verify("a.tally.json").errors == ["a.tally.json: tally: "]
        assert ledger.import_evidence("a.tally.json").data() == {"stored": 1}
