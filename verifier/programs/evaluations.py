"""Reads a file of evaluations, one cell a line, straight into DuckDB: it may hold millions."""

import glob
from pathlib import Path

import duckdb

from ledger.errors import LedgerError
from ledger.formats.programs.cells import FLAG_NAMES
from ledger.output.text import sql_string

MAX_LINE = 4 * 2**20
SUPPLIED = "supplied left join prompts using (prompt_id)"

_KEYS = ["model", "prompt_id", "equivalence_method", "rules",
         *(name for names in FLAG_NAMES.values() for name in names)]  # fmt: skip
_TRUE, _FALSE = "'true', '1', '1.0'", "'false', '0', '0.0'"
_IMPLIED = {
    "assembly": "execution",
    "signature": "execution",
    "ordered": "signature",
    "parameter": "ordered",
    "equivalent": "execution",
}


def load(connection: duckdb.DuckDBPyConnection, path: Path) -> None:
    """Load the file as the view `supplied`, or raise an error that names the first bad line.

    If the database's table `prompts` has any rows, every cell must be about one of them.
    """
    if not path.is_file():
        raise LedgerError(f"{path} is not a regular file")
    try:
        connection.execute(f"create table lines as {_lines(path)}")
    except duckdb.Error as error:
        raise LedgerError(
            f"{path} is not UTF-8 text with one JSON object a line, of at most {MAX_LINE:,} bytes"
        ) from error
    connection.execute("create view supplied as select rowid + 1 as n, * from lines where filled")
    for query in (
        "select n, fault from supplied where fault is not null",
        *(
            f"select n, '{name} holds without {needed}' from supplied "
            f"where {name} and not coalesce({needed}, false)"
            for name, needed in _IMPLIED.items()
        ),
        "select n, 'it lacks the assembly verdict, which other lines have' from supplied "
        "where assembly is null and (select count(assembly) > 0 from supplied)",
        "select n, 'it was judged by other rules than the first line, and the two do not mix' "
        "from supplied where rules != (select arg_min(rules, n) from supplied)",
        "select max(n), concat('it repeats ', prompt_id, ' of ', model) from supplied "
        "group by model, prompt_id having count(*) > 1",
        f"select n, concat('the release has no prompt ', prompt_id) from {SUPPLIED} "
        "where identifiable is null and exists (select 1 from prompts)",
    ):
        if found := connection.execute(f"{query} order by 1 limit 1").fetchone():
            raise LedgerError(f"{path}, line {found[0]}: {found[1]}")
    if not connection.execute("select 1 from supplied limit 1").fetchone():
        raise LedgerError(f"{path} holds no evaluations")


def rules_of(connection: duckdb.DuckDBPyConnection) -> str:
    """Return the rules by which the loaded cells were judged."""
    return str(connection.execute("select rules from supplied limit 1").fetchall()[0][0])


def _lines(path: Path) -> str:
    # DuckDB's JSON reader loses line numbers. Read as one column, a line's row is its number.
    source = (
        f"read_csv({sql_string(glob.escape(str(path.absolute())))}, columns = {{line: 'VARCHAR'}}, "
        "delim = chr(10), quote = '', escape = '', header = false, auto_detect = false, "
        f"strict_mode = false, compression = 'none', max_line_size = {MAX_LINE}, "
        f"buffer_size = {2 * MAX_LINE}, hive_partitioning = false)"
    )
    value = {key: f"nullif(found[{n}]::varchar, 'null')" for n, key in enumerate(_KEYS, 1)}
    faults = {
        "coalesce(len(keys), 0) = 0": "it is not a JSON object; the file must hold one a line",
        "len(keys) != list_unique(keys)": "a key is repeated",
    }
    for key in _KEYS[:2]:
        faults[f"not coalesce(starts_with({key}, '\"') and {key} != '\"\"', false)"] = (
            f"it needs {key}, as text"
        )
    faults["""rules not in ('"published"', '"tolerant"')"""] = "rules must be published or tolerant"
    flags = []
    for verdict, names in FLAG_NAMES.items():
        for name in names:
            faults[f"{name} not in ({_TRUE}, {_FALSE})"] = f"{name} must be true, false, 0 or 1"
        stated = ", ".join(f"{name} in ({_TRUE})" for name in names)
        faults[f"least({stated}) != greatest({stated})"] = f"{' and '.join(names)} must agree"
        if verdict in ("execution", "signature"):
            faults[f"coalesce({stated}) is null"] = f"it needs one of {', '.join(names)}"
        flags.append(f"coalesce({stated}) as flag_{verdict}")
    cases = " ".join(f"when {when} then {sql_string(fault)}" for when, fault in faults.items())
    return f"""
    with parsed as (
      select line, try(json_keys(line)) as keys,
        try(json_extract(line, {[f"$.{key}" for key in _KEYS]})) as found from {source}
    ), named as (
      select line, keys, {", ".join(f"{text} as {key}" for key, text in value.items())} from parsed
    ), judged as (
      select line, model, prompt_id, equivalence_method, rules, case {cases} end as fault,
        {", ".join(flags)} from named
    )
    select regexp_matches(line, '\\S') as filled, fault,
      trim(regexp_replace(model ->> '$', '[\\s\\p{{Zs}}]+', ' ', 'g')) as model,
      equivalence_method, coalesce(rules ->> '$', 'published') as rules,
      trim(prompt_id ->> '$') as prompt_id, {", ".join(f"flag_{v} as {v}" for v in FLAG_NAMES)}
    from judged
    """
