from pathlib import Path

import duckdb
import pytest
from support.ledgers import assert_refused

import ledger
from ledger.sql import tabular

COLUMNS = {"name": "VARCHAR", "n": "BIGINT", "energy": "DOUBLE"}
ROWS = [("H, 2", 1, -1.5), ("007", 20, 0.002), ("é", 3, None)]
CLEAN = 'name,n,energy\n"H, 2",1,-1.5\n007,20,2e-3\né,3,\n'


def read(folder, content, form="csv", **options):
    path = folder / "file"
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    scan = tabular.scan(tabular.Table("t", "", form, COLUMNS, **options), path, folder)
    return duckdb.sql(scan).fetchall()


@pytest.mark.parametrize(
    ("content", "options"),
    [
        (CLEAN, {}),
        (CLEAN + "Total,24,\n", {"totals": "skip"}),
        ("\ufeff" + CLEAN.replace("\n", "\r\n") + ",,\r\n\r\n", {}),
        (CLEAN.replace("\n", "\r"), {}),
        ("Table 2\n\nsep=;\nName ; N ; Energy\nH, 2 ; 1 ; -1.5\n007;20.0;2.0D-3\né;3;\n", {}),
        (
            "energy;other;n;name\n-1,5;x;1;H, 2\n0,002;x;20;007\nNA;x;3;é\n",
            {"decimal": ",", "missing": ["NA"]},
        ),
        ("name\tn\tenergy\nH, 2\t1\t−1.5\n007\t20\t.002\né\t3\t\n", {"form": "tsv"}),
        (
            '\ufeff{"name": "H, 2", "n": 1, "energy": -1.5}\r\n\r\n'
            '{"name": "007", "n": 20, "energy": 0.002}\n{"name": "\\u00e9", "n": 3}',
            {"form": "jsonl"},
        ),
    ],
    ids=["clean", "totals", "windows", "old mac", "typed", "decimal commas", "tsv", "jsonl"],
)
def test_files_as_people_save_them(tmp_path, content, options):
    assert read(tmp_path, content, **options) == ROWS


@pytest.mark.parametrize(
    ("content", "options", "words"),
    [
        ("name;n;energy\na;1;1,5\n", {}, "line 2: '1,5' in column energy"),
        ("name;n;energy\na;1;1.234\n", {"decimal": ","}, "'1.234'"),
        ("name,n,energy\na,1,1,5\n", {}, "4 cells under 3 headings"),
        ("name,n,energy\na,1\n", {}, "2 cells under 3 headings"),
        ("name,n,energy\na,1.5,1\n", {}, "not a BIGINT"),
        ("name,n,energy\na,1.000,1\n", {}, "not a BIGINT"),
        ("name,n,energy\na,1,nan\n", {}, "not a DOUBLE"),
        ('name,n,energy\n"a,1,1\n', {}, "not valid CSV"),
        (CLEAN + "Total,24,\n", {}, "row of totals"),
        ("name,n,energy,n\n", {}, "repeated"),
        ("name,energy\n", {}, "no header line"),
        (CLEAN.encode("utf-16"), {}, "not UTF-8"),
        ('{"name": "a", "n": 1, "enrgy": 2}', {"form": "jsonl"}, "key 'energy'"),
    ],
    ids=range(13),
)
def test_what_is_ambiguous_is_named(tmp_path, content, options, words):
    with pytest.raises(ledger.LedgerError) as raised:
        read(tmp_path, content, **options)
    assert words in str(raised.value)


def test_numbers_and_a_whole_table_over_a_parquet_object(cli):
    duckdb.sql("copy (select unnest([1, 2, 4]) as n, 0.5 as half) to 'data.parquet'")
    suite = """
        [[table]]
        name = "results"
        file = "data.parquet"
        columns = { n = "integer", half = "double" }
        [[number]]
        name = "mean"
        sql = "select avg(n) from results"
        [[number]]
        name = "all"
        sql = "select n * half as y from results"
        table = true
    """
    Path("paper.toml").write_text(suite)
    Path("rounding.toml").write_text(suite.replace('"double"', '"integer"'))
    cli("init")
    assert_refused(cli("freeze", "paper.toml", "--out", "paper"), 2, "ledger add it")
    ledger.add("data.parquet")
    assert_refused(cli("freeze", "rounding.toml", "--out", "paper"), 1, "holds a fraction")
    ledger.freeze("paper.toml", out="paper")
    Path("data.parquet").unlink()
    report = ledger.reproduce("paper")
    assert report.passed
    assert [number["recomputed"] for number in report.numbers] == [
        7 / 3,
        {"columns": ["y"], "rows": [[0.5], [1.0], [2.0]]},
    ]
