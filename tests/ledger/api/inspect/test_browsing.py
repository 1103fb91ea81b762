import csv
import io
from pathlib import Path

from support.ledgers import assert_refused

import ledger


def test_why_reaches_the_source_of_a_result_and_of_a_number(study, cli):
    lines = cli("why", study.poem).stdout.splitlines()
    assert [line.split(" [")[0] for line in lines[:2]] == [study.poem, "└── text"]
    assert lines[1].endswith("@1 ledger/add] 2 files added together")
    root = cli("why", "total_lines", "--release-dir", "release", "--format", "json").json["lineage"]
    assert root["name"] == "total_lines = 4"
    assert [node["name"] for node in root["inputs"][0]["inputs"]] == [study.poem, study.notes]


def test_show_gives_a_frozen_number_with_its_standing(study, cli):
    shown = cli("show", "total_lines", "--release-dir", "release", "--format", "json")
    assert (shown.json["rows"][0]["recomputed"], shown.json["standing"]) == (4, "unchecked")
    ledger.retract(study.poem, reason="A wrong edition")
    shown = cli("show", "total_lines")
    assert shown.exit_code == 1
    assert "Standing: unsound" in shown.stdout


def test_an_id_can_be_shortened_to_a_unique_prefix(study, cli):
    for target in ("lines_p", study.poem[-16:], "@2"):
        assert cli("show", target, "--format", "json").json["record"]["index"] == 2
    assert_refused(cli("show", "lines_"), 2, "ambiguous")
    assert_refused(cli("show", "count.json"), 2, "ambiguous")
    assert_refused(cli("show", "' or 1=1 --"), 2, "nothing here")
    assert_refused(cli("show", "@99"), 1, "5 records")


def test_show_says_what_was_checked(study):
    assert "Passed just now" in ledger.show(study.poem).to_markdown()
    assert "Nothing: these are" in ledger.show(study.poem, check=False).to_markdown()


def test_the_log_is_newest_first(study):
    assert [row["index"] for row in ledger.history(limit=3).items] == [4, 3, 2]
    assert [row["summary"] for row in ledger.history(step="toy/").items] == [
        study.notes,
        study.poem,
    ]


def test_sql_keeps_its_order_and_touches_no_file(study, cli):
    ordered = ledger.query("select lines, lines from counts order by 1 desc").items
    assert ordered == [{"lines": 3, "lines_2": 3}, {"lines": 1, "lines_2": 1}]
    assert_refused(cli("sql", "from read_text('poem.txt')"), 2, "disabled")
    assert_refused(cli("sql", "copy counts to 'out.csv'"), 2, "one SELECT")
    assert not Path("out.csv").exists()


def test_a_stranger_s_text_stays_text(study, cli):
    ledger.retract(study.poem, reason="=cmd|<b>[x](y)\x1b[2J\nPassed")
    query = ["sql", "select reason from retractions", "--format"]
    assert "\x1b" not in cli("log").stdout + cli("show", study.poem).stdout
    assert "\nPassed" not in cli("show", study.poem).stdout
    assert r"=cmd\|\<b\>\[x\](y)" in cli(*query, "markdown").stdout
    assert list(csv.reader(io.StringIO(cli(*query, "csv").stdout)))[1][0].startswith("'=cmd")
