"""A benchmark in a ledger."""

from dataclasses import replace

import pytest
from support import programs
from support.ledgers import assert_fails, assert_refused, contents
from support.manual import run_page
from support.programs import CAREFUL, SYNTHETIC, counts

import ledger
from ledger.api.programs import section
from ledger.api.programs.benchmarks import record_replay
from ledger.api.sources import open_source
from ledger.api.workspace import Workspace
from ledger.disk import schemas
from ledger.errors import LedgerError
from ledger.formats.programs import frozen, steps, tables
from ledger.formats.programs.release import Release
from ledger.records import Step
from ledger.store import rows


def values(frozen_report):
    return {number["name"]: number["value"] for number in frozen_report["numbers"]}


def reported(path=None):
    """Give each verdict's total in the report's section, or None where it is only stated."""
    with open_source(path) as source:
        data = section.of_source(source, {}).data
    totals = [sum(model[name] for model in data["models"]) for name in programs.COUNTS]
    return [*totals[:3], None, None] if data["stated"] else totals


def test_import_query_freeze_and_verify(cli, tmp_path):
    imported = cli("import", SYNTHETIC, "--format", "json").json
    schemas.validate(imported, "import-report", "import")
    assert cli("import", SYNTHETIC, "--format", "json").json == imported
    query = "select count(*) filter (signature) as n, min(origin) as origin from cells"
    assert cli("sql", query, "--format", "csv").stdout.split() == ["n,origin", "12,frozen"]
    assert "Apache-2.0" in cli("sql", "select distinct licence from source_rows").stdout
    assert f"{CAREFUL}_responses.jsonl" in cli("why", imported["id"]).stdout
    assert "17 / 24" in cli("show", imported["id"]).stdout
    frozen_report = cli("freeze", "--out", "snapshot", "--format", "json").json
    assert (counts(values(frozen_report)), frozen_report["warnings"]) == ([17, 16, 12, 11, 9], [])
    assert cli("verify", "snapshot", "--full").exit_code == 0
    assert reported(tmp_path / "snapshot") == [17, 16, 12, 11, 9]


def test_unlicensed_rows_get_a_warning_and_can_be_withheld(cli, tmp_path):
    release = programs.copy(tmp_path / "release")
    unlicensed = {"license_category": "no_license", "repo_license": None}
    programs.edit(release, "train.jsonl", lambda rows: rows[0]["metadata"].update(unlicensed))
    cli("import", release)
    warned = cli("freeze", "--out", "all", "--dry-run").stdout
    assert "data/splits/train.jsonl: of its 3 rows, 1 quote unlicensed" in warned
    assert "Warning" not in cli("freeze", "--out", "some", "--exclude", "data/splits/train*").stdout
    assert not any(b"qc.x(2)" in data for data in contents(tmp_path / "some").values())
    assert cli("reproduce", "--release-dir", "some").exit_code == 0
    assert cli("verify", "some", "--full").exit_code == 3


def test_refusals_record_nothing(cli, tmp_path):
    release = programs.copy(tmp_path / "release")
    assert_refused(cli("import", release, "--ledger", release / "inner"), 2, "break its manifest")
    assert_refused(cli("import", release / "data"), 2, "a PQID-Bench release")
    (release / "notes.txt").write_text("unlisted")
    assert_refused(cli("import", release), 1, "notes.txt is not listed")
    programs.edit(release, "*layer_audit.json", lambda d: d["counts"].update(E=18))
    assert_refused(cli("import", release), 1, "nothing was recorded")
    assert not (tmp_path / ".ledger").exists()


def test_signed_tables_that_the_files_do_not_give_fail(tmp_path):
    workspace, release = Workspace(tmp_path / "ledger"), Release.of_folder(SYNTHETIC)
    found = tables.of_release(release)
    found["cells"][0]["provider"] = "another"
    outputs = {tables.file_name(name): tables.dump(name, rows) for name, rows in found.items()}
    partial = {n: d for n, d in release.evidence().items() if "cell_audit" not in n}
    workspace.append(
        [
            Step(steps.IMPORT, {name: release.read(name) for name in release.files}),
            Step(steps.TABULATE, outputs, release.evidence()),
            Step(steps.TABULATE, outputs, partial),
        ]
    )
    report = ledger.verify(workspace.folder, full=True)
    assert_fails(report, "the table cells is not what the release's files give")
    assert_fails(report, "its inputs are not the evidence")


def test_a_recorded_replay_supplies_the_ordered_counts(cli, tmp_path):
    cells = frozen.cells(Release.of_folder(SYNTHETIC))
    folder = programs.copy(tmp_path / "release")
    programs.remove(folder, "*cell_audit.jsonl")
    cli("import", folder)
    assert reported() == [17, 16, 12, None, None]
    release, workspace = Release.of_folder(folder), Workspace()
    for wrong in (cells[1:], [replace(cells[0], signature=False), *cells[1:]]):
        with pytest.raises(LedgerError, match="nothing was recorded"):
            record_replay(workspace, release, wrong, environment={})
    record_replay(workspace, release, cells, environment={})
    assert reported() == [17, 16, 12, 11, 9]
    found = values(cli("freeze", "--out", "snapshot", "--format", "json").json)
    assert (found["cells"], counts(found)) == (24, [17, 16, 12, 11, 9])


@pytest.mark.slow
def test_two_benchmarks_keep_their_numbers_apart(cli, tmp_path):
    other = programs.copy(tmp_path / "other")
    programs.remove(other, "README.md")
    ids = [cli("import", path, "--format", "json").json["id"] for path in (SYNTHETIC, other)]
    found = values(cli("freeze", "--out", "snapshot", "--dry-run", "--format", "json").json)
    assert [found[f"cells_{name.replace('-', '_')}"] for name in ids] == [24, 24]


@pytest.mark.slow
def test_pqid_bench_is_imported_frozen_and_archived(cli, reference_data):
    folder = reference_data / "pqid"
    cli("import", folder / "release", "--manifest", folder / "SUBSET_MANIFEST.tsv")
    query = "select count(*) from source_rows where licence_category = 'no_license'"
    assert cli("sql", query, "--format", "csv").stdout.split()[-1] == "497"
    report = cli("freeze", "--out", "snapshot", "--format", "json").json
    assert (values(report)["signature_count"], len(report["warnings"])) == (1703, 3)
    assert cli("verify", "snapshot", "--full").exit_code == 0


@pytest.mark.slow
def test_the_manual(tmp_path):
    programs.copy(tmp_path / "examples/synthetic-benchmark")
    printed = run_page("docs/programs.md", tmp_path) + run_page("docs/run-model.md", tmp_path)
    for words in ("17 / 24", "Matched-subset comparison", "Would send 8 prompts"):
        assert words in printed


def test_a_frozen_select_of_all_columns_survives_new_columns(cli, tmp_path, monkeypatch):
    queries = {"every": "from cells order by all", "none": "from benchmark_tasks"}
    suite = [f'[[number]]\nname = "{n}"\nsql = "{q}"\ntable = true' for n, q in queries.items()]
    (tmp_path / "old.toml").write_text("\n".join(['[suite]\nname = "old"\nrelease = "1"', *suite]))
    layout = rows.layout

    def shorter(kinds):
        found = layout(kinds)
        return found | {n: dict([*found[n].items()][:-2]) for n in ("cells", "benchmark_tasks")}

    with monkeypatch.context() as earlier:
        earlier.setattr(rows, "layout", shorter)
        cli("import", SYNTHETIC)
        then = values(cli("freeze", "old.toml", "--out", "snapshot", "--format", "json").json)
    assert "rules" not in then["every"]["columns"]
    report = ledger.reproduce("snapshot", full=True)
    assert (report.errors, [number["matches"] for number in report.numbers]) == ([], [True, True])
