"""Prepares a CSV or TSV file, or one with spaces between its columns, for DuckDB's CSV reader.

DuckDB splits the rows. Left to itself it would guess where the header is and what a quotation mark
means, and a wrong guess would be signed. So both are settled here, by rules that cannot change.
"""

import csv
import itertools
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from ledger.errors import LedgerError
from ledger.sql.readers import text_rows
from ledger.sql.readers.text_rows import END, HEADER_LINES, MAX_ROW_BYTES, TextRows
from ledger.sql.tabular import Table

_DELIMITERS = {"csv": ",;\t|", "tsv": "\t,;|"}
_SPACES = " "
_UNDIVIDED = "\x1f"
"""A file of one column is split at this control character, so that its commas stay in its cells."""
_WORD = re.compile(r'"[^"]*"|\S+')
_COMMENT = re.compile(rb"^#(?:[ \t#].*)?$", re.M)
_COMMENT_AMONG_NUMBERS = re.compile(rb"^#(?:[ \t#0-9.+-].*)?$", re.M)
_STARTS_WITH_NUMBER = re.compile(r"\s*[+-]?\.?[0-9]")
_SUBTOTAL_WORDS = (b"otal", b"OTAL", b"verage")
_ALL_BUT_QUOTES = bytes(set(range(256)) - set(b'"\n'))
_BLOCK_BYTES = 2**20


@dataclass(frozen=True)
class _Header:
    line: int
    """This many lines come before the data."""
    headings: Sequence[str]
    delimiter: str
    comments: re.Pattern[bytes] | None = None
    """The lines below that match this are comments."""


def read(table: Table, path: Path, copy: Path) -> TextRows:
    """Copy the lines under the header, with one kind of line end, and say how to split them."""
    csv.field_size_limit(MAX_ROW_BYTES)
    blocks = _blocks(table, path)
    head = b""
    while head.count(b"\n") <= HEADER_LINES and (block := next(blocks, b"")):
        head += block
    lines = head.split(b"\n", HEADER_LINES + 1)
    header, places = _find_header(table, [line.decode() for line in lines[: HEADER_LINES + 1]])
    has_quotes = has_open_quotes = has_underscores = may_have_subtotals = False
    with copy.open("wb") as file:
        for block in itertools.chain([b"\n".join(lines[header.line :])], blocks):
            file.write(_tidy(block, header))
            has_underscores |= b"_" in block
            may_have_subtotals |= b" " in block and any(word in block for word in _SUBTOTAL_WORDS)
            if b'"' in block:
                has_quotes = True
                has_open_quotes |= b'"' in block.translate(None, _ALL_BUT_QUOTES).replace(
                    b'""', b""
                )
    quoted = table.quotes
    if quoted is None:
        quoted = not (has_quotes and header.delimiter == "\t" and _splits_evenly(copy, header))
        if quoted and has_open_quotes:
            _refuse_stray_quotes(table, copy, header)
    with copy.open("ab") as file:
        file.write(f"\n{END}\n".encode())

    def locate(row: int) -> str:
        return f"line {header.line + _line_of_row(copy, header.delimiter, quoted, row)}"

    return TextRows(
        copy,
        header.headings,
        places,
        locate,
        header.delimiter,
        quoted,
        has_underscores=has_underscores,
        may_have_subtotals=may_have_subtotals,
    )


def _blocks(table: Table, path: Path) -> Iterator[bytes]:
    """Give the file in blocks of whole lines of UTF-8, each line ending in a line feed."""
    with path.open("rb") as file:
        if file.read(3) != b"\xef\xbb\xbf":
            file.seek(0)
        while block := file.read(_BLOCK_BYTES) + file.readline():
            try:
                block.isascii() or block.decode()
            except UnicodeDecodeError as error:
                raise LedgerError(
                    f"table {table.name} is not UTF-8 text; save it as UTF-8"
                ) from error
            yield block.replace(b"\r\n", b"\n").replace(b"\r", b"\n") if b"\r" in block else block


def _tidy(block: bytes, header: _Header) -> bytes:
    """Blank the comments and remove padding. Every line keeps its number."""
    if header.comments and b"#" in block:
        block = header.comments.sub(b"", block)
    if header.delimiter == _SPACES:
        split = _WORD.findall if b'"' in block else str.split
        return "\n".join(" ".join(split(line)) for line in block.decode().split("\n")).encode()
    if b'"' in block and b'  "' in block:  # DuckDB allows only one space before a quoted cell.
        padding = rb"(^|%b) +(?=\"[^\"])" % re.escape(header.delimiter).encode()
        return re.sub(padding, rb"\1", block, flags=re.M)
    return block


def _split(line: str, delimiter: str) -> list[str]:
    if delimiter == _SPACES:
        return [word.strip('"') for word in _WORD.findall(line)]
    return next(csv.reader([line], delimiter=delimiter, skipinitialspace=True), [])


def _find_header(table: Table, lines: Sequence[str]) -> tuple[_Header, list[int]]:
    tried = []
    for header in _candidates(table, lines):
        where = f"line {header.line}" if not table.header else "its stated header"
        if (places := text_rows.find_columns(table, header.headings, where)) is not None:
            if len(header.headings) == 1:
                header = replace(header, delimiter=_UNDIVIDED)
            return header, places
        tried.append((where, header.headings))
    raise text_rows.no_header(table, tried)


def _candidates(table: Table, lines: Sequence[str]) -> Iterator[_Header]:
    """Give each way to read a line as the header, the plainest first."""
    delimiters = _DELIMITERS[table.format]
    filled = [(number, line) for number, line in enumerate(lines, 1) if line.strip()]
    uncommented = [(number, line) for number, line in filled if not line.startswith("#")]

    def delimiter_below(number: int, width: int) -> str | None:
        """Find what splits the first line of data after this one into so many cells."""
        below = next((line for n, line in uncommented if n > number), None)
        ways = (delimiters.replace(",", "") if table.decimal == "," else "") + delimiters + _SPACES
        return next((d for d in ways if below is None or len(_split(below, d)) == width), None)

    def comments_below(number: int) -> re.Pattern[bytes]:
        """Where rows start with a number, "#3" is a row commented out. Elsewhere it is a label."""
        below = next((line for n, line in uncommented if n > number), "")
        return _COMMENT_AMONG_NUMBERS if _STARTS_WITH_NUMBER.match(below) else _COMMENT

    if table.header:
        delimiter = delimiter_below(0, len(table.header)) or delimiters[0]
        yield _Header(0, table.header, delimiter, comments_below(0))
        return
    for (number, line), delimiter in itertools.product(filled, delimiters):
        if not _COMMENT.fullmatch(line.encode()) or line.startswith("#\t"):
            yield _with_row_names(_Header(number, _split(line, delimiter), delimiter), lines)
    # numpy.savetxt puts the header in the last comment, and may separate the data in another way.
    first_data = uncommented[0][0] if uncommented else len(lines) + 1
    for number, line in reversed([pair for pair in filled if pair[0] < first_data]):
        for delimiter in delimiters + _SPACES:
            headings = _split(line.lstrip("#").strip(), delimiter)
            if found := delimiter_below(number, len(headings)):
                yield _Header(number, headings, found, comments_below(number))
    for (number, line), delimiter in itertools.product(filled, delimiters + _SPACES):
        comments = comments_below(number) if delimiter == _SPACES else None
        header = _with_row_names(
            _Header(number, _split(line, delimiter), delimiter, comments), lines
        )
        if len(header.headings) > 1 and delimiter_below(number, len(header.headings)) == delimiter:
            yield header


def _with_row_names(header: _Header, lines: Sequence[str]) -> _Header:
    """Allow for R's write.table, which quotes its headings, and each row's name under none."""
    delimiter, width = header.delimiter, len(header.headings) + 1
    as_r_writes = delimiter.join(f'"{heading}"' for heading in header.headings)
    # Between commas, a decimal comma would also give one cell too many.
    if delimiter == "," or lines[header.line - 1].strip() != as_r_writes:
        return header
    below = [row.strip().rstrip(delimiter) for row in lines[header.line :] if row.strip()]
    if below and all(row.startswith('"') and len(_split(row, delimiter)) == width for row in below):
        return replace(header, headings=["", *header.headings])
    return header


def _lines(copy: Path) -> Iterator[str]:
    with copy.open(encoding="utf-8", newline="\n") as file:
        yield from file


def _splits_evenly(copy: Path, header: _Header) -> bool:
    """Tell whether every line with a quotation mark is one whole row, as TSV defines its rows."""
    tabs = len(header.headings) - 1
    return all(line.count("\t") == tabs for line in _lines(copy) if '"' in line)


def _refuse_stray_quotes(table: Table, copy: Path, header: _Header) -> None:
    """Refuse a quoted cell that spans lines each of which would also be a whole row by itself.

    In a long text that happens now and then by chance. So it counts only if the mark stands alone
    in its cell, as a ditto mark does, or if it is true of every cell that spans lines.
    """
    mark = re.escape(header.delimiter)
    enclosed = re.compile(rf'(?<![^{mark}]) ?"(?:[^"]|"")*" *(?=[{mark}\n]|$)')
    doubtful, spans, start, whole, alone = [], 0, 0, False, False
    for number, line in enumerate(_lines(copy), header.line + 1):
        is_odd = line.count('"') % 2 == 1
        if not (start or is_odd):
            continue
        cells = [cell.strip() for cell in enclosed.sub("", line).split(header.delimiter)]
        is_row = len(cells) == len(header.headings) or not line.strip()
        if start:
            whole &= is_row
            if is_odd:
                if whole and (alone or header.delimiter == "\t"):
                    raise _stray_quote(table, start)
                doubtful += [start] if whole else []
                spans, start = spans + 1, 0
        elif any(cell.startswith('"') for cell in cells):
            start, whole, alone = number, is_row, '"' in cells
    if doubtful and len(doubtful) == spans:
        raise _stray_quote(table, doubtful[0])


def _stray_quote(table: Table, line: int) -> LedgerError:
    return LedgerError(
        f"table {table.name}, line {line}: a quotation mark joins several rows into one cell; "
        "state quotes = false if it is an ordinary character, or quotes = true if that is meant"
    )


def _line_of_row(copy: Path, delimiter: str, quoted: bool, row: int) -> int:
    """Find where a row starts, for a message. DuckDB counts neither empty nor continued lines."""
    reader = csv.reader(_lines(copy), delimiter=delimiter, quotechar='"' if quoted else None)
    start = 1
    for cells in reader:
        row -= bool(cells)
        if row <= 0:
            break
        start = reader.line_num + 1
    return start


def first_malformed_line(rows: TextRows, widest: int) -> tuple[str, int | None]:
    """Find the row that DuckDB refused: its place, and its width unless its quoting is at fault."""
    quote = '"' if rows.quoted else None
    reader = csv.reader(_lines(rows.path), delimiter=rows.delimiter, quotechar=quote, strict=True)
    row = 0
    try:
        for cells in reader:
            row += bool(cells)
            if len(cells) > widest:
                return rows.locate(row), len(cells)
    except csv.Error:
        return rows.locate(row + 1), None
    return "near its end", None
