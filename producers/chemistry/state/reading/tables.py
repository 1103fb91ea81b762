"""Reads the columns alpha, beta and coefficients from a CSV or a Parquet file."""

import csv
import glob
import itertools
import re
from array import array
from collections.abc import Iterator, Sequence
from functools import lru_cache, partial
from pathlib import Path
from typing import TextIO

import numpy as np

from ledger.errors import LedgerError
from ledger.formats.chemistry.state.documents import MAX_DETERMINANTS
from ledger.formats.chemistry.state.vectors import require_within_limit
from ledger.output.text import sql_name
from producers.chemistry.state.reading.columns import Columns, read_string

MAX_CSV_BYTES = 4 * 2**30
_LONG_LINE = 2**20
_HEADINGS = (
    ("alpha",),
    ("beta",),
    ("coefficients", "coefficient", "real"),
    ("imaginary", "imag"),
)
"""The names that each column may have. The last column is optional."""
_HEADER_LINES = 20
_SPELLINGS = str.maketrans({"−": "-", "d": "e", "D": "e", ",": ".", " ": None})


def read_parquet(path: Path) -> Columns:
    """Read a Parquet file, which holds complex coefficients as two columns."""
    import duckdb

    settings: dict[str, str | bool | int | float | list[str]] = {
        "autoinstall_known_extensions": False,
        "autoload_known_extensions": False,
    }
    try:
        with duckdb.connect(config=settings) as connection:
            table = connection.read_parquet(glob.escape(str(path.resolve())))
            places = _places(table.columns, path)
            if places is None:
                raise LedgerError(f"{path} lacks one of the columns alpha, beta and coefficients")
            require_within_limit(len(table), str(path))
            names = [table.columns[place] for place in places]
            found = table.select(", ".join(map(sql_name, names))).fetchnumpy()
    except duckdb.Error as error:
        raise LedgerError(f"{path} is not a readable Parquet file: {error}") from error
    for name in names:
        if (empty := np.ma.getmaskarray(found[name])).any():
            place = f"row {empty.argmax()} (counting from 0)"
            raise LedgerError(f"{path}, {place}: {name} is empty, or NaN")
    alpha, beta, real, *imaginary = (np.asarray(found[name]) for name in names)
    return Columns(alpha, beta, real + 1j * imaginary[0] if imaginary else real)


def read_csv(path: Path, orbitals: int) -> Columns:
    """Read a table whose cells are separated by commas, semicolons, tabs, bars or spaces."""
    _refuse_oversized(path)
    try:
        with path.open(encoding="utf-8-sig", newline="") as file:
            return _columns(_cells(file, path), path, orbitals)
    except UnicodeDecodeError as error:
        raise LedgerError(f"{path} is not UTF-8 text: save it as UTF-8") from error
    except csv.Error as error:
        raise LedgerError(f"{path} is not valid CSV: {error}") from error


def _refuse_oversized(path: Path) -> None:
    """Refuse too many lines, or an endless one, before any line is held in memory."""
    if (size := path.stat().st_size) > MAX_CSV_BYTES:
        raise LedgerError(f"{path} has {size:,} bytes; the limit is {MAX_CSV_BYTES:,}")
    breaks = 0
    with path.open("rb") as raw:
        for chunk in iter(partial(raw.read, _LONG_LINE), b""):
            if len(chunk) == _LONG_LINE and b"\n" not in chunk and b"\r" not in chunk:
                raise LedgerError(f"{path} has a line of over {_LONG_LINE:,} bytes: is it a table?")
            breaks += chunk.count(b"\n")
    if breaks > MAX_DETERMINANTS + _HEADER_LINES:
        require_within_limit(breaks - 1, str(path))


def _columns(rows: Iterator[tuple[int, list[str]]], path: Path, orbitals: int) -> Columns:
    lines, alphas, betas, values = array("q"), array("Q"), array("Q"), array("d")
    string = lru_cache(2**16)(partial(read_string, orbitals=orbitals))
    marks: set[str] = set()

    def place(row: int) -> str:
        return f"row {row + 1} (line {lines[row]})"

    for line, cells in rows:
        lines.append(line)
        column = 0
        try:
            alphas.append(string(cells[column]))
            betas.append(string(cells[column := 1]))
            value = _number(cells[column := 2], marks)
            if len(cells) > 3:
                value += 1j * _number(cells[column := 3], marks)
        except ValueError as error:
            cell = f"{_HEADINGS[column][0]} {cells[column][:70]!r}"
            raise LedgerError(f"{path}, {place(len(lines) - 1)}: {cell} {error}") from error
        values.extend((value.real, value.imag))
    coefficients = np.frombuffer(values, complex)
    return Columns(
        np.frombuffer(alphas, np.uint64),
        np.frombuffer(betas, np.uint64),
        coefficients if coefficients.imag.any() else coefficients.real,
        place,
    )


def _number(text: str, marks: set[str]) -> complex:
    """Read a real or complex number. `marks` collects the decimal marks that the file has used."""
    marks.update(mark for mark in ".," if mark in text)
    if len(marks) > 1:
        raise ValueError("mixes decimal points and commas with the other rows: use only points")
    if text.startswith("(") and not text.lower().endswith(("j)", "i)")):
        raise ValueError("is in brackets, which may or may not mean a minus sign: leave them out")
    try:
        return complex(text)
    except ValueError:
        spelled = re.sub(r"i(?=\)?$)", "j", text.translate(_SPELLINGS))
    try:
        if re.search(r"\d\s+\d", text):
            raise ValueError  # This would be two numbers run together.
        return complex(spelled)
    except ValueError:
        raise ValueError("is not a number such as -0.25 or 0.1+0.2j") from None


def _cells(file: TextIO, path: Path) -> Iterator[tuple[int, list[str]]]:
    """Yield each row's line number and wanted cells, from below the header."""
    skipped, delimiter, header, places = _find_header(file, path)
    width = max(place for place, name in enumerate(header) if name.strip()) + 1
    lines = map(str.strip, file) if delimiter == " " else file
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=True)
    for cells in reader:
        if not "".join(cells).strip() or cells[0].startswith("#"):
            continue
        line = skipped + reader.line_num
        if len(cells) < width or "".join(cells[width:]).strip():
            raise LedgerError(f"{path}, line {line} has {len(cells)} cells under {width} headings")
        yield line, [cells[place].strip() for place in places]


def _find_header(file: TextIO, path: Path) -> tuple[int, str, list[str], list[int]]:
    for number, line in enumerate(itertools.islice(file, _HEADER_LINES), 1):
        for delimiter in ",;\t| ":
            text = line.lstrip("# ").rstrip()  # NumPy's savetxt writes the header as a comment.
            header = next(csv.reader([text], delimiter=delimiter, skipinitialspace=True), [])
            if places := _places(header, path):
                return number, delimiter, header, places
    raise LedgerError(f"{path} has no header line with the columns alpha, beta and coefficients")


def _places(header: Sequence[str], path: Path) -> list[int] | None:
    """Find the wanted columns among some headings. Return None if a required one is absent."""
    names = [name.strip().casefold() for name in header]
    found = [[i for i, name in enumerate(names) if name in accepted] for accepted in _HEADINGS]
    if not all(found[:3]):
        return None
    if any(len(places) > 1 for places in found):
        raise LedgerError(f"{path} has two headings for one column: {', '.join(header)[:200]}")
    return [places[0] for places in found if places]
