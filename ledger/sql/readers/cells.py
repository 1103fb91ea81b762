"""The query that turns rows of text into typed rows, and the messages for what does not fit.

No type is guessed, and nothing is rounded or dropped in silence. Each rule is a CASE whose first
branch is cheap and settles an ordinary cell, so that only odd cells meet the regular expressions.
"""

import json
import re
from collections.abc import Iterable

from ledger import sql
from ledger.errors import LedgerError
from ledger.output.text import sql_name, sql_string
from ledger.sql.readers import totals
from ledger.sql.readers.text_rows import END, MAX_ROW_BYTES, TextRows
from ledger.sql.readers.workbooks import NO_RESULT
from ledger.sql.tabular import ISO_DATES, Table, fold

SPARE_CELLS = 2
"""A row may end in this many empty cells more than its header has."""

_SPACES = " \t\n\u00a0"
_FAULT = "misfit:"
_NUMBER = r"[+-]?([0-9]+\.?[0-9]*|\.[0-9]+)(e[+-]?[0-9]+)?"
# 1.000 may be a thousand, so it is not taken for a whole number with zeros after the point.
_WHOLE = r"([+-]?[0-9]+)(\.(0{0,2}|0{4,}))?"
_GROUPED = re.compile(r"[1-9][0-9]{0,2}([,.' \u00a0\u202f])[0-9]{3}(\1[0-9]{3})*([,.][0-9]+)?")
_GAP = re.compile(r"[-–—.?]+|[+-]?nan|n/?a|n\.[ad]\.?|null|none|missing|<na>|\\n", re.I)


def query(table: Table, rows: TextRows) -> str:
    """Give the query for a table's typed rows. It raises an error that `explain` can read."""
    count = len(rows.headings) + SPARE_CELLS
    quote = sql_string('"' if rows.quoted else "")
    source = f"""read_csv({sql.literal(rows.path)}, auto_detect = false, header = false,
        columns = {{{", ".join(f"c{place}: 'VARCHAR'" for place in range(count))}}},
        delim = {sql_string(rows.delimiter)}, quote = {quote}, escape = {quote}, new_line = '\\n',
        null_padding = true, nullstr = chr(1), parallel = false, compression = 'none',
        max_line_size = {MAX_ROW_BYTES}, buffer_size = {MAX_ROW_BYTES + 2**21},
        hive_partitioning = false)"""
    stated = list(zip(table.columns, rows.places, strict=True))
    quick = [f"{_quick(table, rows, name, f'c{place}')} as quick{place}" for name, place in stated]
    typed = [f"{_typed(table, rows, name, place)} as {sql_name(name)}" for name, place in stated]
    return (
        f"select {', '.join(typed)} from "
        f"(select *, row_number() over () as ordinal, {', '.join(quick)} from {source}) "
        f"where {_is_data(table, rows, source) if rows.laid_out else 'true'}"
    )


def explain(table: Table, rows: TextRows, error: str) -> LedgerError | None:
    """Turn an error of the query into a message that names the place, the value and the remedy."""
    if _FAULT not in error:
        return None
    ordinal, cause, detail = json.JSONDecoder().raw_decode(error.partition(_FAULT)[2])[0]
    where = f"table {table.name}, {rows.locate(int(ordinal))}"
    if cause == "width":
        return wrong_width(table, rows, rows.locate(int(ordinal)), int(detail))
    if cause == "totals":
        return LedgerError(
            f"{where} looks like a row of totals or averages ({detail!r}): "
            'state totals = "skip" or totals = "data"'
        )
    if cause == "header":
        return LedgerError(f"{where} is another header, with the columns in another order")
    name = list(table.columns)[int(cause)]
    kind = table.columns[name]
    advice = _advice(table, name, detail)
    return LedgerError(f"{where}: {detail[:40]!r} in column {name} is not a {kind}; {advice}")


def wrong_width(table: Table, rows: TextRows, place: str, found: int) -> LedgerError:
    width = _width(rows)
    advice = ""
    if found > width and rows.delimiter == ",":
        advice = "; a cell with a comma in it, even a decimal one, must be in quotation marks"
    elif found == width + 1:
        advice = "; if each row starts with its name, as R writes them, save it with col.names = NA"
    cells = "1 cell" if found == 1 else f"{found} cells"
    return LedgerError(f"table {table.name}, {place}: {cells} under {width} headings{advice}")


def missing_numbers(table: Table, kind: str) -> list[str]:
    """Give the numbers among the table's marks for a gap, as SQL values of this type."""
    texts = [text.strip().lower().replace("−", "-").replace(",", ".") for text in table.missing]
    numbers = [text for text in texts if re.fullmatch(_NUMBER, text)]
    if kind == "BIGINT":
        wholes = (re.fullmatch(r"([+-]?[0-9]{1,19})(\.0*)?", text) for text in numbers)
        return [whole[1] for whole in wholes if whole]
    return [
        f"{sql_string(text)}::{kind}"
        for text in numbers
        if abs(float(text)) < 3e38 or kind == "DOUBLE"
    ]


def _width(rows: TextRows) -> int:
    return max(place for place, heading in enumerate(rows.headings) if heading.strip()) + 1


def _fault(cause: str, detail: str) -> str:
    return f"error('{_FAULT}' || json_array(ordinal, '{cause}', {detail}))"


def _among(expression: str, texts: Iterable[str]) -> str:
    return f"{expression} in ({', '.join(map(sql_string, texts))})"


def _trimmed(cell: str) -> str:
    return f"trim({cell}, '{_SPACES}\ufeff')"


def _is_unpadded(cell: str) -> str:
    """Tell quickly, of most cells, that they have no spaces, quotes or # to be taken off."""
    ends = " or ".join(f"suffix({cell}, '{space}')" for space in _SPACES)
    return f"({cell} >= '$' and {cell} < '~' and not ({ends}))"


def _is_data(table: Table, rows: TextRows, source: str) -> str:
    """Give the condition that keeps a row, leaves it out, or refuses it."""
    width, cells = _width(rows), [f"c{place}" for place in range(len(rows.headings) + SPARE_CELLS)]
    surplus = " or ".join(f"trim({cell}) <> ''" for cell in cells[width:])
    misshapen = f"(c{width - 1} is null or (c{width} is not null and ({surplus})))"
    kinds = dict(zip(rows.places, table.columns.values(), strict=True))
    numeric = [f"quick{place}" for place, kind in kinds.items() if kind in ("DOUBLE", "BIGINT")]
    found = f"len(list_filter([{', '.join(cells)}], lambda cell: cell is not null))"
    blank = " and ".join(f"coalesce({_trimmed(cell)}, '') = ''" for cell in cells)
    named = [(f"c{p}", fold(name)) for p, name in enumerate(rows.headings) if fold(name)]
    folded = [
        (f"lower(nfc_normalize(ltrim({_trimmed(c)}, '# ')))", h.lstrip("# ")) for c, h in named
    ]
    same_header = " and ".join(_among(cell, [heading]) for cell, heading in folded)
    other_header = " and ".join(_among(cell, (h for _, h in folded)) for cell, _ in folded[:8])
    on_totals = (
        "false" if table.totals == "skip" else _fault("totals", "coalesce(nullif(c0, ''), c1)")
    )
    is_total = totals.is_labelled(rows, source)
    summary = "" if table.totals == "data" else f"when {is_total} then {on_totals}"
    if numeric:
        is_value = f"{numeric[0]} is not null"
    else:
        first = f"c{rows.places[0]}"
        is_value = (
            f"{_is_unpadded(first)} and not {_among(f'lower({first})', (h for _, h in named))}"
        )
    ordinary = f"when {is_value} and not {misshapen} then true"
    return f"""case {summary} {ordinary}
        when c0 = {sql_string(END)} or ({blank}) or ({same_header}) then false
        when c{width - 1} is null and starts_with(c0, '#') then false
        when {misshapen} then {_fault("width", found)}
        when {len(named) > 1} and {other_header} and {folded[0][0]} <> {folded[-1][0]}
            then {_fault("header", "''")}
        else true end"""


def _quick(table: Table, rows: TextRows, name: str, cell: str) -> str:
    """Give a number where DuckDB's own cast agrees with our rules, and otherwise NULL."""
    kind, separator = table.columns[name], table.decimal_of(name)
    if kind == "BIGINT":
        return f"if(regexp_full_match({cell}, '-?[0-9]+'), try_cast({cell} as BIGINT), null)"
    if kind != "DOUBLE":
        return "null"
    if separator == ",":
        cast = f"try_cast(replace({cell}, ',', '.') as DOUBLE)"
        return f"if(contains({cell}, '.') or contains({cell}, '_'), null, {cast})"
    cast = f"try_cast({cell} as DOUBLE)"  # It would read 1_0 as 10.
    return f"if(contains({cell}, '_'), null, {cast})" if rows.has_underscores else cast


def _typed(table: Table, rows: TextRows, name: str, place: int) -> str:
    kind, cell, quick = table.columns[name], f"c{place}", f"quick{place}"
    cell = _trimmed(cell) if rows.laid_out else cell
    if not rows.quoted:
        inner = f"""replace({cell}[2:-2], '""', '"')"""
        cell = f"""if(regexp_full_match({cell}, '"([^"]|"")*"'), {inner}, {cell})"""
    fault = _fault(str(list(table.columns).index(name)), f"left({cell}, 80)")
    if kind == "VARCHAR":
        refusal = f"when c{place} = '{NO_RESULT}' then {fault}" if table.format == "xlsx" else ""
        marks = ["", *table.missing]
        plain = f"{_is_unpadded(f'c{place}')} and not {_among(f'c{place}', marks)}"
        return (
            f"case {refusal} when {plain} then nfc_normalize(c{place}) "
            f"when {_among(cell, marks)} then null else nfc_normalize({cell}) end"
        )
    text = f"lower(trim({cell}))"
    gap = _among(text, ["", *(mark.strip().lower() for mark in table.missing)])
    value = _value(table, name, cell if kind in ("JSON", "DATE") else text)
    careful = f"when {gap} then null else coalesce({value}, {fault})"
    if kind not in ("DOUBLE", "BIGINT"):
        return f"case {careful} end"
    typed = f"case when isfinite({quick}) then {quick} {careful} end"
    if kind == "BIGINT":
        typed = f"case when {quick} is not null then {quick} {careful} end"
    if marks := missing_numbers(table, kind):
        return f"if({typed} in ({', '.join(marks)}), null, {typed})"
    return typed


def _value(table: Table, name: str, text: str) -> str:
    """Give the value of a cell's text, or NULL if the text does not fit the column's type."""
    kind, separator = table.columns[name], table.decimal_of(name)
    if kind == "JSON":
        return f"json(try_cast({text} as JSON))"
    if kind == "DATE":
        day = f"regexp_replace({text}, '[ T]00:00(:00)?$', '')"
        # With the year first, the order is not in doubt.
        forms = [table.dates, "%Y/%m/%d"] if table.dates == ISO_DATES else [table.dates]
        parsed = f"try_strptime({day}, [{', '.join(map(sql_string, forms))}])"
        return f"if(year({parsed}) >= 100, {parsed}::DATE, null)"
    if kind == "BOOLEAN":
        truths = (
            _among(text, ["true", "1", "1.0", "yes"]),
            _among(text, ["false", "0", "0.0", "no"]),
        )
        return f"case when {truths[0]} then true when {truths[1]} then false end"
    text = f"translate({text}, '−d\u00a0\u202f', '-e  ')"
    if (mark := table.thousands) and mark != separator:
        grouped = rf"[+-]?[0-9]{{1,3}}([{mark}][0-9]{{3}})+([{separator}][0-9]*)?"
        ungrouped = f"replace({text}, {sql_string(mark)}, '')"
        text = f"if(regexp_full_match({text}, {sql_string(grouped)}), {ungrouped}, {text})"
    if separator == ",":
        text = f"translate({text}, ',.', '.,')"
    number = f"try_cast(regexp_extract({text}, '^{_NUMBER}$') as DOUBLE)"
    if kind == "DOUBLE":
        return f"if(isfinite({number}), {number}, null)"
    # numpy.savetxt and R write whole numbers with an exponent, which is exact up to 2^53.
    exact = f"contains({text}, 'e') and {number} % 1 = 0 and abs({number}) < 2 ** 53"
    whole = f"try_cast(regexp_extract({text}, '^{_WHOLE}$', 1) as BIGINT)"
    return f"coalesce({whole}, if({exact}, try_cast({number} as BIGINT), null))"


def _advice(table: Table, name: str, cell: str) -> str:
    kind, listed = table.columns[name], f"missing = [{json.dumps(cell[:40], ensure_ascii=False)}]"
    if cell == NO_RESULT:
        return "it is a formula with no saved result, so open the workbook and save it again"
    if re.fullmatch(r"#[A-Z/0]+[!?]?", cell):
        return (
            f"it is a spreadsheet's error, so mend the formula, or state {listed} to leave it out"
        )
    if _GAP.fullmatch(cell):
        return f"if it marks a gap, state {listed}"
    if re.fullmatch(r"[+-]?inf(inity)?", cell, re.I):
        return f"a number must be finite, so state {listed} to leave it out"
    if kind == "DATE":
        return 'write it as 2026-01-31, or state the order, such as dates = "%d/%m/%Y"'
    if kind in ("DOUBLE", "BIGINT") and (advice := _number_advice(table, name, cell)):
        return advice
    return f"state another type, or state {listed} if it marks a gap"


def _number_advice(table: Table, name: str, cell: str) -> str | None:
    digits, separator, remedies = cell.lstrip("+-−"), table.decimal_of(name), []
    if grouped := _GROUPED.fullmatch(digits):
        mark = grouped[1] if grouped[1] in ",.'" else " "
        needs_comma = separator == "." and (mark == "." or (grouped[3] or ".")[0] == ",")
        also = ' and decimal = ","' if needs_comma else ""
        remedies.append(f'state thousands = "{mark}"{also} if it separates thousands')
    alone = f'decimal = {{ {json.dumps(name, ensure_ascii=False)} = "," }}'
    if table.columns[name] == "BIGINT":
        if re.fullmatch(_NUMBER, digits.replace(",", "."), re.I):
            remedies.append("state the column as DOUBLE for fractions, or VARCHAR for long codes")
    elif separator == "." and re.fullmatch(_NUMBER, digits.replace(",", "."), re.I):
        remedies.append(f'state decimal = "," for decimal commas ({alone} for this column alone)')
    elif re.fullmatch(_NUMBER, digits, re.I):
        remedies.append(
            'if only some columns have decimal commas, name them: decimal = { x = "," }'
        )
    if not remedies and re.search(r"\d", digits):
        return "write a plain number, or state the column as VARCHAR and convert it in the query"
    return ", or ".join(remedies) or None
