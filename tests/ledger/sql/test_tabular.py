import datetime
import io
import json
import unicodedata
from pathlib import Path

import duckdb
import numpy as np
import openpyxl
import pytest
from support.ledgers import assert_refused
from support.mutations import mutants

import ledger
from ledger import sql
from ledger.sql.readers import loading
from ledger.sql.tabular import Table

COLUMNS = {"name": "VARCHAR", "n": "BIGINT", "energy": "DOUBLE"}
ROWS = [("H, 2", 1, -1.5), ("007", 20, 0.002), ("é", 3, None)]
CLEAN = 'name,n,energy\n"H, 2",1,-1.5\n007,20,2e-3\né,3,\n'
RECORDS = [dict(zip(COLUMNS, row, strict=True)) for row in ROWS]
BY_COLUMN = {name: [record[name] for record in RECORDS] for name in COLUMNS}
MASS = {"mass": "DOUBLE"}


@pytest.fixture(scope="module")
def read(tmp_path_factory):
    folder, connection = tmp_path_factory.mktemp("tables"), sql.connect(threads=1)

    def read(content, form="csv", columns=COLUMNS, **options):
        path = folder / "file"
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        connection.sql("drop table if exists t")
        loading.load(connection, Table("t", "", form, columns, **options), path, folder)
        return connection.sql("from t").fetchall()

    return read


def workbook(**sheets):
    book, file = openpyxl.Workbook(), io.BytesIO()
    book.remove(book.active)
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    book.save(file)
    return file.getvalue()


SAME_ROWS = {
    "clean": (CLEAN, {}),
    "no last line end": (CLEAN.rstrip("\n"), {}),
    "totals": (CLEAN + "Total,24,\nAverage:,8,\nMean (n = 3),8\n", {"totals": "skip"}),
    "totals in other words": (
        CLEAN + "All,24,\nGesamtergebnis,24,\nTotal général,24,\n合计,24,\nStd Dev,10,\n",
        {"totals": "skip"},
    ),
    "subtotals": (
        CLEAN.replace("é", "007 Total,20,\né") + "é Average,3,\nGrand Total,24,\n",
        {"totals": "skip"},
    ),
    "subtotals in a sheet": (
        workbook(Data=[list(COLUMNS), *ROWS, ["é Total", 3], ["Grand Total", 24]]),
        {"form": "xlsx", "totals": "skip"},
    ),
    "row names": (
        '"name" "n" "energy"\n"1" "H, 2" 1 -1.5\n"2" "007" 20 0.002\n"3" "é" 3 NA\n',
        {"missing": ("NA",)},
    ),
    "row names and tabs": (
        '"name"\t"n"\t"energy"\n"1"\t"H, 2"\t1\t-1.5\n"2"\t"007"\t20\t0.002\n"3"\t"é"\t3\tNA\n',
        {"form": "tsv", "missing": ("NA",)},
    ),
    "windows": ("\ufeff" + CLEAN.replace("\n", "\r\n") + ",,\r\n\r\n", {}),
    "old mac": (CLEAN.replace("\n", "\r"), {}),
    "mixed line ends": (CLEAN.replace("\n", "\r\n", 2), {}),
    "repeated header": (CLEAN.replace("007", "\ufeffName,N,Energy\n007"), {}),
    "comments": ("# name, n, energy\n" + CLEAN + "# end\n", {}),
    "padded quotes": ('n,   name,energy\n1,   "H, 2",-1.5\n20,007,2e-3\n3,e\u0301,\n', {}),
    "typed": ("Table 2\n\nsep=;\nName ; N ; Energy\nH, 2 ; 1 ; -1.5\n007;20.0;2.0D-3\né;3;\n", {}),
    "decimal commas": (
        "energy;other;n;name\n-1,5;x;1;H, 2\n0,002;x;20;007\nNA;x;3;é\n",
        {"decimal": ",", "missing": ("NA",)},
    ),
    "gap as a number": (CLEAN.replace("3,\n", "3,-9.99e2\n"), {"missing": ("-999",)}),
    "no header": (CLEAN.partition("\n")[2], {"header": ("name", "n", "energy")}),
    "tsv": ("name\tn\tenergy\nH, 2\t1\t−1.5\n007\t20\t.002\né\t3\t\n", {"form": "tsv"}),
    "quoted tsv": (
        '"name"\t"n"\t"energy"\n"H, 2"\t1\t"-1.5"\n"007"\t20\t.002\n"é"\t3\t""\n',
        {"form": "tsv"},
    ),
    "spaces": (
        'name    n  energy\n"H, 2"  1  -1.5\n007    20   0.002\né       3   nan\n',
        {"missing": ("NaN",)},
    ),
    "jsonl": (
        '\ufeff{"name": "H, 2", "n": 1, "energy": -1.5, "loss": NaN}\r\n\r\n'
        '{"name": "007", "N": 20, "Energy": 0.002}\n{"name": "\\u00e9", "n": 3, "energy": -999}',
        {"form": "jsonl", "missing": ("-999.0",)},
    ),
    "records": (json.dumps(RECORDS), {"form": "json"}),
    "nested": (json.dumps({"a.b": [{"c": RECORDS}]}), {"form": "json", "path": "$.a.b[0].c"}),
    "lists": (json.dumps(BY_COLUMN | {"seed": 1}), {"form": "json"}),
    "data frame": (
        json.dumps({name: dict(enumerate(cells)) for name, cells in BY_COLUMN.items()}),
        {"form": "json"},
    ),
    "split": (json.dumps({"columns": list(COLUMNS), "data": ROWS}), {"form": "json"}),
    "keyed": (json.dumps(dict(zip("abc", RECORDS, strict=True))), {"form": "json"}),
    "sheet": (
        workbook(Notes=[["x"]], Data=[["Title"], [], list(COLUMNS), *ROWS, [], ["Total", 24]]),
        {"form": "xlsx", "sheet": "data", "totals": "skip"},
    ),
}


@pytest.mark.parametrize("case", SAME_ROWS)
def test_files_as_people_save_them(read, case):
    content, options = SAME_ROWS[case]
    assert read(content, **options) == ROWS


MASSES = {
    "ditto marks": ('soil\tmass\nclay\t1.5\n"\t2\n"\t4\n', {"form": "tsv"}),
    "one ditto mark": ('soil\tmass\nclay\t1.5\n"\t2\n"big" pit\t4\n', {"form": "tsv"}),
    "inches": ('pipe,mass\n5" wide,1.5\n6" wide,2\nx,4\n', {}),
    "stated ditto marks": ('soil,mass\nclay,1.5\n",2\n",4\n', {"quotes": False}),
    "lines in a cell": ('note,mass\n"a\n\nb, c",1.5\n"""q""",2\nx,4\n', {}),
    "lines in a tsv cell": ('note\tmass\n"a\nb"\t1.5\nx\t2\nx\t4\n', {"form": "tsv"}),
    "long cell": (f"mass,text\n1.5,{'ab ' * 10**6}\n2,\n4,\n", {}),
    "one column of decimal commas": ("mass\n1,5\n2\n4,0\n", {"decimal": ","}),
    "one of the columns": ("a;mass\n0.5;1,5\n1.5;2\n2.5;4\n", {"decimal_commas": ("mass",)}),
    "statistics": ("statistic,mass\nmean,1.5\nmedian,2\nstd,4\n", {}),
    "a rating": ("id,rating,mass\n1,average,1.5\n2,good,2\n3,mean,4\n", {}),
    "a row commented out": ("# day mass\n1 1.5\n#2 90\n2 2\n3 4\n", {}),
    "labels with a hash": ("# pit,mass\n#1,1.5\n#2,2\nx,4\n", {}),
    "totals of no group": ("test,mass\nBilirubin Total,1.5\nALL,2\nall,4\n", {}),
    "a title": ("The mass of each\nday mass\n1 1.5\n2 2\n3 4\n", {}),
}


@pytest.mark.parametrize("case", MASSES)
def test_no_row_is_lost(read, case):
    content, options = MASSES[case]
    assert read(content, columns=MASS, **options) == [(1.5,), (2.0,), (4.0,)]


@pytest.mark.parametrize("delimiter", [" ", ",", "\t"])
@pytest.mark.parametrize(
    "header", ["step energy", "step,energy", "step\tenergy", "A run\nstep, energy"]
)
def test_what_numpy_writes(read, delimiter, header):
    file = io.BytesIO()
    np.savetxt(
        file, [[1, 2.5], [2, -0.1]], delimiter=delimiter, header=header, footer="a, b, c, d, e"
    )
    columns = {"step": "BIGINT", "energy": "DOUBLE"}
    assert read(file.getvalue(), columns=columns) == [(1, 2.5), (2, -0.1)]


def test_each_type(read):
    columns = {"größe": "BIGINT", "on": "DATE", "ok": "BOOLEAN", "more": "JSON", "x": "DOUBLE"}
    header = unicodedata.normalize("NFD", ";".join(columns))
    content = f"{header}\n9223372036854775807;31.01.2026;Yes;[1, 2];1.234,5\n-1.000;;0;;-7\n"
    assert read(content, columns=columns, dates="%d.%m.%Y", decimal=",", thousands=".") == [
        (2**63 - 1, datetime.date(2026, 1, 31), True, "[1,2]", 1234.5),
        (-1000, None, False, None, -7.0),
    ]


def test_one_json_object_is_one_row(read):
    document = '{"fit": {"slope": 2.5}, "n": 12, "curve": [1, NaN]}'
    assert read(document, "json", {"fit.slope": "DOUBLE", "n": "BIGINT"}) == [(2.5, 12)]


def test_dates_in_a_workbook(read):
    content = workbook(Notes=[["x"]], Days=[["on"], [datetime.date(2026, 1, 31)], ["2026/02/01"]])
    assert [day.day for (day,) in read(content, "xlsx", {"on": "DATE"})] == [31, 1]


def test_a_gap_in_parquet(read, tmp_path):
    duckdb.sql(f"copy (select unnest([1.5, -99.9])::FLOAT as Mass) to '{tmp_path}/a.parquet'")
    content = (tmp_path / "a.parquet").read_bytes()
    assert read(content, "parquet", MASS, missing=("-99.9",)) == [(1.5,), (None,)]


HEAD = "name,n,energy\n"
REFUSED = [
    ("name;n;energy\na;1;1,5\n", {}, "line 2: '1,5' in column energy is not a DOUBLE; state deci"),
    ("name;n;energy\na;1;1.234\n", {"decimal": ","}, "'1.234'"),
    (HEAD + "a,1,1,5\n", {}, "line 2: 4 cells under 3 headings"),
    (HEAD + "\na,1,1,5,6,7,8\n", {}, "line 3: 7 cells under 3 headings"),
    (HEAD + '"a\nb",1,1\n\na,1\n', {}, "line 5: 2 cells under 3 headings"),
    (HEAD + "a,1.5,1\n", {}, "not a BIGINT; state the column as DOUBLE"),
    (HEAD + "a,1.000,1\n", {}, "not a BIGINT"),
    (HEAD + "a,0x10,1\n", {}, "not a BIGINT"),
    (HEAD + "a,9223372036854775808,1\n", {}, "not a BIGINT"),
    (HEAD + "a,1,1_0\n", {}, "not a DOUBLE"),
    (HEAD + "a,1,(0.25)\n", {}, "write a plain number"),
    (HEAD + "a,1,1e999\n", {}, "not a DOUBLE"),
    (HEAD + 'a,1,"1,234.5"\n', {}, 'thousands = ","'),
    (HEAD + "a,1,NaN\n", {}, 'if it marks a gap, state missing = ["NaN"]'),
    (HEAD + "a,1,#DIV/0!\n", {}, "spreadsheet's error, so mend the formula"),
    (HEAD + 'a,1,1\n"a,1,1\nb,2,2\n', {}, "line 3: a quotation mark opens a cell"),
    (HEAD + 'a,1,1\n",1,1\nb,2,2\n",2,2\n', {}, "line 3: a quotation mark joins several rows"),
    (CLEAN + "Total,24,\n", {}, "line 5 looks like a row of totals"),
    (CLEAN + "007 Total,20,\n", {}, "line 5 looks like a row of totals or averages ('007 Total')"),
    ("name\tn\tenergy\ng1\ta\t1\t1\n", {"form": "tsv"}, "col.names = NA"),
    ('"name","n","energy"\n"a",1,1,5\n', {}, "even a decimal one"),
    (CLEAN + "AVERAGE,8,1\n", {}, "row of totals or averages"),
    (",name,n,energy\n0,a,1,1\n1,Mean,1,1\n", {}, "row of totals or averages"),
    (CLEAN + "n,name,energy\n", {}, "line 5 is another header"),
    ("name,n,energy,n\n", {}, "the heading 'n' is repeated"),
    ("Title\nname,energy\n", {}, "has no column n: line 2 has name, energy"),
    ("", {}, "is empty"),
    (CLEAN.encode("utf-16"), {}, "not UTF-8"),
    ('{"name": "a", "n": 1, "enrgy": 2}', {"form": "jsonl"}, "no key energy: its keys are name"),
    ('{"name": "a", "n": 1, "energy": NaN}', {"form": "jsonl"}, 'missing = ["NaN"]'),
    ('{"name": "a", "n": 1, "n": 2, "energy": 2}', {"form": "jsonl"}, "'n' is repeated"),
    ('{"runs": []}', {"form": "json", "path": "run"}, "has only the keys runs"),
    ('{"a": 1}\n{"a": 2}', {"form": "json"}, 'format = "jsonl"'),
    (workbook(A=[], B=[]), {"form": "xlsx"}, "its sheets are A, B"),
    (workbook(A=[list(COLUMNS), ["a", 1, "=1+1"]]), {"form": "xlsx"}, "no saved result"),
    (workbook(A=[list(COLUMNS), ["a", 1, "#DIV/0!"]]), {"form": "xlsx"}, "sheet A, row 2: '#DIV"),
    (CLEAN, {"form": "xlsx"}, "not a readable .xlsx workbook"),
]


@pytest.mark.parametrize(("content", "options", "words"), REFUSED, ids=range(len(REFUSED)))
def test_what_is_ambiguous_is_named(read, content, options, words):
    with pytest.raises(ledger.LedgerError) as raised:
        read(content, **options)
    assert words in str(raised.value)


@pytest.mark.slow
@pytest.mark.parametrize("case", ["clean", "quoted tsv", "spaces", "jsonl", "nested", "sheet"])
def test_a_mutated_file_is_read_or_cleanly_refused(read, case):
    content, options = SAME_ROWS[case]
    refused = 0
    for mutant in mutants(content if isinstance(content, bytes) else content.encode(), 18, 100):
        try:
            read(mutant, **options)
        except ledger.LedgerError:
            refused += 1
    assert refused > 20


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


def test_a_last_row_of_sums_with_no_label_is_not_taken_for_data(read):
    summed = "name,n,energy\na,1,0.1\nb,2,0.2\n,3,0.3\n"
    with pytest.raises(ledger.LedgerError, match="last row has no label"):
        read(summed)
    assert read(summed, totals="skip") == [("a", 1, 0.1), ("b", 2, 0.2)]
    assert len(read(summed, totals="data")) == 3
    for old, new in [("\n,3", "\nc,3"), ("0.3", "0.4"), ("b,", ","), (",3,0.3", ",0,")]:
        assert len(read(summed.replace(old, new))) == 3
