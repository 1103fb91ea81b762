"""Finds rows of totals and averages among a table's data, by their labels or by their sums."""

import math
import re
from typing import Any

from ledger.errors import LedgerError
from ledger.output.text import sql_name, sql_string
from ledger.sql.readers.text_rows import TextRows
from ledger.sql.tabular import Table, fold

_SUMS = (
    r"(grand |sub-? ?|overall )?(totals?|sum)"
    r"|(zwischen|gesamt)?summe|(ins)?gesamt|gesamtergebnis|sous-total|total g[ée]n[ée]ral"
    r"|total geral|totale( complessivo)?|(eind|sub)?totaal|итого|всего|合计|总计|合計|総計|합계"
)
_AVERAGES = (
    r"(grand |overall |weighted |macro |micro )?(average|avg|mean|median)|overall"
    r"|mittelwert|durchschnitt|promedio|среднее|平均值?"
    r"|(?-i:All)"  # These are pandas' margins. In other letter cases it is an ordinary word.
)
_SPREADS = r"std|std?\.? ?dev|standard deviation"
_STATISTICS = re.compile(r"(summary )?(stat|statistic|metric|measure|quantity|parameter|method)s?")
"""Under such a heading, "mean" names an ordinary row."""
_SUBTOTAL = r"(.+) (?:[Tt]otal|TOTAL|[Ss]ubtotal|[Aa]verage)"


def is_labelled(rows: TextRows, source: str) -> str:
    """Give the SQL that finds a label such as "Total" or "Average:" in a row's first words."""

    def labelled(place: int) -> str:
        of_statistics = _STATISTICS.fullmatch(fold(rows.headings[place]))
        words = _SUMS if of_statistics else f"{_SUMS}|{_AVERAGES}|{_SPREADS}"
        pattern = rf'(?i)[\s"*]*({words})\.?\s*(\(.*\)|± ?s[de]m?|:)?[\s"*]*'
        # No label starts as a number does, and that is quick to see.
        return (
            f"(case when ascii(c{place}) between 43 and 57 then false "
            f"else regexp_full_match(c{place}, {sql_string(pattern)}) end)"
        )

    tests = [labelled(0)]
    if len(rows.headings) > 1 and not fold(rows.headings[0]):  # A data frame's index comes first.
        tests.append(labelled(1))
    elif len(rows.headings) > 1:
        # In the second column "average" may be a rating, so after a first cell only totals count.
        may_be_label = "c0 = '' or contains(c1, 'otal') or contains(c1, 'OTAL')"
        tests.append(f"(case when {may_be_label} then {labelled(1)} else false end)")
    if len(rows.headings) > 2:
        tests.append(f"(case when c0 = '' and c1 = '' then {labelled(2)} else false end)")
    if rows.may_have_subtotals and not _STATISTICS.fullmatch(fold(rows.headings[0])):
        tests += [_is_subtotal(f"c{place}", source) for place in range(min(2, len(rows.headings)))]
    return " or ".join(tests)


def _is_subtotal(cell: str, source: str) -> str:
    """Find "East Total" in a column that also holds "East", as a spreadsheet writes subtotals.

    Without such a group, as in "Bilirubin Total", the words name an ordinary row.
    """
    group = f"nullif(regexp_extract(trim({cell}), {sql_string(f'^{_SUBTOTAL}$')}, 1), '')"
    return f"coalesce({group} in (select trim({cell}) from {source}), false)"


def settle_last_row(connection: Any, table: Table) -> None:
    """Refuse a loaded table's unlabelled last row of sums, or drop or keep it, as `totals` says."""
    name = sql_name(table.name)
    above = connection.execute(f"select count(*) - 1 from {name}").fetchall()[0][0]
    if table.totals == "data" or above < 2 or not _ends_in_sums(connection, table, above):
        return
    if table.totals != "skip":
        raise LedgerError(
            f"table {table.name}: its last row has no label, and holds the sums of the rows above: "
            'state totals = "skip" or totals = "data"'
        )
    connection.execute(f"create or replace table {name} as from {name} limit {above}")


def _ends_in_sums(connection: Any, table: Table, above: int) -> bool:
    """Tell whether the last row alone lacks a label, and holds nothing but its columns' sums."""
    name = sql_name(table.name)
    cells = connection.execute(f"from {name} limit 1 offset {above}").fetchall()[0]
    last = dict(zip(table.columns, cells, strict=True))
    filled = {column: cell for column, cell in last.items() if cell is not None}
    labels = [column for column, kind in table.columns.items() if kind in ("VARCHAR", "DATE")]
    are_numbers = all(table.columns[column] in ("DOUBLE", "BIGINT") for column in filled)
    if not (labels and are_numbers and any(filled.values())):
        return False
    counts = ", ".join(f"count({sql_name(column)})" for column in labels)
    sums = ", ".join(f"coalesce(sum({sql_name(column)}), 0)" for column in filled)
    query = f"select greatest({counts}), {sums} from (from {name} limit {above})"
    labelled, *totals = connection.execute(query).fetchall()[0]
    return labelled == above and all(map(math.isclose, totals, filled.values()))
