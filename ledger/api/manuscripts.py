"""The check of a manuscript, as `ledger reproduce --manuscript` makes and reports it."""

import os
from collections.abc import Sequence

from ledger.checks import Check
from ledger.disk.files import existing
from ledger.release.location import PathLike
from ledger.results import Row, Section
from verifier.integrity.inspection import Part

_SHOWN = 200


def check(
    paths: PathLike | Sequence[PathLike], parts: Sequence[Part], numbers: Sequence[Row]
) -> tuple[list[Check], list[Row]]:
    """Give the checks of a paper's files, and a row for each thing that they print."""
    from ledger.release.manuscripts import reading
    from verifier.numbers import manuscripts

    several = [paths] if isinstance(paths, str | os.PathLike) else paths
    papers = [reading.read(existing(path)) for path in several]
    checks, items = manuscripts.check(papers, manuscripts.claims_of(parts, numbers))
    return checks, [
        vars(item.place)
        | {"text": item.text, "number": item.number, "status": item.status.value}
        | {"detail": item.detail}
        for item in items
    ]


def sections(rows: Sequence[Row]) -> list[Section]:
    """Show where each frozen number is printed, and then what is printed without evidence."""

    def where(row: Row) -> str:
        if row["page"]:
            return f"{row['file']}, page {row['page']}"
        return f"{row['file']}:{row['line']}" if row["line"] else ""

    frozen = [
        {"number": row["number"], "where": where(row), "text": row["text"]}
        | {"status": row["status"].replace("_", " ")}
        for row in sorted(rows, key=lambda row: row["number"] or "")
        if row["number"]
    ]
    others: dict[str, list[str]] = {}
    for row in rows:
        if row["status"] == "no_evidence":
            others.setdefault(where(row), []).append(row["text"])
    lines = [f"{place}: {'; '.join(dict.fromkeys(texts))}" for place, texts in others.items()]
    if len(lines) > _SHOWN:
        lines[_SHOWN:] = [f"And {len(lines) - _SHOWN:,} more places, which --format json lists."]
    found = [Section("In the manuscript", rows=frozen)]
    return [*found, Section("Printed without evidence", lines)] if lines else found
