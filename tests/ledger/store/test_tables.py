import json
import shutil
from pathlib import Path

import duckdb
import pytest
from support.ledgers import assert_fails, flip

import ledger
from ledger import records
from ledger.api.workspace import Workspace
from ledger.disk import files
from ledger.store import log, segments

COUNTS = [{"name": "notes.txt", "lines": 1}, {"name": "poem.txt", "lines": 3}]


def table_file(name):
    return next(Path(".ledger/tables").glob(f"{name}-*"))


@pytest.mark.parametrize(
    "damage",
    [
        lambda: shutil.rmtree(".ledger/tables"),
        lambda: table_file("counts").unlink(),
        lambda: flip(table_file("counts")),
        lambda: flip(Path(".ledger/tables/index.json")),
        lambda: flip(Path(".ledger/log.cache"), 70),
    ],
    ids=["all deleted", "one deleted", "one damaged", "index", "log cache"],
)
def test_what_is_derived_is_rebuilt(study, damage):
    damage()
    assert ledger.verify(full=True).passed
    assert Workspace().source.query("select name, lines from counts order by name") == COUNTS
    [check] = [check for check in ledger.verify(full=True).checks if check.check == "tables"]
    assert check.status == "ok"


def test_a_table_edited_with_its_index_redone_fails_in_full(study):
    workspace = Workspace()
    workspace.tables.refresh()
    store = segments.Store(study.ledger, workspace.tables.layout, files.scratch_for(workspace))
    stored = store.segments(store.read_index(), workspace.log.lines)
    written = {}
    for name in {name for segment in stored for name in segment.files}:
        change = "replace (9 as lines)" if name == "counts" else ""
        paths = [str(path) for path in store.fetch(stored, name)]
        duckdb.sql(f"copy (select * {change} from read_parquet({paths})) to '{name}.parquet'")
        written[name] = Path(f"{name}.parquet")
    store.save([], written, workspace.log.lines)
    assert_fails(ledger.verify(full=True), "table counts does not follow")


def test_the_files_stay_few_and_hold_every_row(cli):
    workspace = Workspace()
    for n in range(40):
        workspace.append([records.Step(records.ADD, {f"file{n}": b"%d" % n})])
    assert len(json.loads(Path(".ledger/tables/index.json").read_text())["segments"]) <= 5
    assert len(list(Path(".ledger/tables").iterdir())) <= 11
    assert Workspace().source.query("select count(distinct name) as n from objects") == [{"n": 41}]


def test_opening_a_ledger_reads_only_its_key_records(study):
    opened = log.Log(study.ledger, cached=True)
    for digest in (study.ledger / "log.txt").read_text().split()[1:]:
        (study.ledger / "objects" / digest[:2] / digest).unlink()
    opened.refresh()
    assert opened.size == 5


def test_lines_past_the_checkpoint_are_ignored_and_then_cut_off(study):
    with (study.ledger / "log.txt").open("a") as file:
        file.write("f" * 64 + "\nhalf a li")
    assert ledger.verify().passed
    ledger.add("author.pub")
    assert len((study.ledger / "log.txt").read_text()) == 6 * 65
    assert ledger.verify().passed
