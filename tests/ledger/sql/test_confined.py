from pathlib import Path

from ledger.errors import LedgerError, UnavailableError
from ledger.sql import confined

TABLES = {"t": "select unnest([3, 1, 2]) as x"}


def test_what_a_frozen_query_may_not_do(tmp_path):
    secret, written = tmp_path / "secret.csv", tmp_path / "written"
    secret.write_text("x\n1\n")
    queries = [
        f"select * from read_csv('{secret}')",
        f"select * from '{secret}'",
        f"""with "{secret}" as (select * from "{secret}") select * from "{secret}" """,
        f"select * from glob('{tmp_path}/*')",
        f"select * from query('from read_text(''{secret}'')')",
        f"copy t to '{written}'",
        f"attach '{written}'",
        f"select 1; copy t to '{written}'",
        "set enable_external_access = true",
        "delete from t",
        "select random() from t",
        "select (select max(now()) from t)",
        "select current_date",
        "select age(timestamp '2020-01-01')",
        "select version()",
        "select current_setting('home_directory')",
        "select x from t using sample 1",
        "select count(*) from duckdb_settings()",
        "select count(*) from information_schema.tables",
        "select count(*) from sqlite_master, (with sqlite_master as (select 1) select 1)",
    ]
    answers = confined.run([*queries, "select sum(x) from t"], TABLES, repeatable=True)
    assert [q for q, a in zip(queries, answers, strict=False) if type(a) is not LedgerError] == []
    assert answers[-1].rows == [[6]]
    assert not written.exists()


def test_queries_that_read_no_evidence_are_flagged():
    expected = {
        "select 42": False,
        "select 42 from t limit 1": False,
        "select max(6 * 7) from t": False,
        "with unused as (from t) select n from (select 42 as n)": False,
        "with t as (select 42 as x) select x from t": False,
        "with recursive r(n) as (select 1 union select n from r) select n from r": False,
        "with a as (from t), b as (from a) select max(x) from b join t using (x)": True,
        "select count(*) from t": True,
        "select (select max(x) from t)": True,
    }
    answers = confined.run(list(expected), TABLES, repeatable=True)
    assert {q: a.reads_evidence for q, a in zip(expected, answers, strict=True)} == expected


def test_rows_are_sorted_unless_the_query_orders_them():
    plain, ordered = confined.run(["from t", "from t order by -x"], TABLES, repeatable=True)
    assert (plain.rows, ordered.rows) == ([[1], [2], [3]], [[3], [2], [1]])


def test_an_endless_query_is_ended_and_the_rest_are_skipped(monkeypatch):
    monkeypatch.setattr(confined, "SECONDS", 1)
    endless, later = confined.run(
        ["select sum(range) from range(100000000000000)", "select 1"], {}, repeatable=True
    )
    assert "limit of 1 s" in str(endless)
    assert isinstance(later, UnavailableError)


def test_a_greedy_query_is_refused(monkeypatch):
    monkeypatch.setattr(confined, "MEMORY", 2**28)
    monkeypatch.setattr(confined, "MAX_CELLS", 100)
    queries = ["from range(101)", "select length(repeat('x', 3000000000))"]
    assert [type(a) for a in confined.run(queries, {}, repeatable=True)] == [LedgerError] * 2


def test_a_module_in_the_working_folder_is_not_loaded(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("duckdb.py").write_text("open('loaded', 'w')")
    assert confined.run(["select 1"], {}, repeatable=True)[0].rows == [[1]]
    assert not Path("loaded").exists()
