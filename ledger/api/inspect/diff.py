"""What moved between two releases: entries, files and frozen numbers."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from ledger import records
from ledger.api.sources import Source, open_source
from ledger.release import numbers
from ledger.release.location import PathLike
from ledger.results import Result, Row, Section

Things = Mapping[str, Any]


@dataclass(frozen=True)
class Difference(Result):
    changes: Mapping[str, Sequence[Row]]

    def data(self) -> dict[str, Any]:
        return {"identical": not self.rows(), **self.changes}

    def rows(self) -> Sequence[Row]:
        return [{"what": what, **row} for what, rows in self.changes.items() for row in rows]

    def sections(self) -> Sequence[Section]:
        found = [
            Section(what.capitalize(), rows=[_brief(what, row) for row in rows])
            for what, rows in self.changes.items()
            if rows
        ]
        return found or [Section(lines=["No entry, file or frozen number differs."])]


def diff(old: PathLike, new: PathLike) -> Difference:
    """Compare two snapshots, archives or ledgers. Use `verify` to learn whether either is sound."""
    with open_source(old) as before, open_source(new) as after:
        parts = {"entries": _entries, "files": _files, "numbers": _numbers}
        return Difference({what: _compare(of(before), of(after)) for what, of in parts.items()})


def _entries(source: Source) -> Things:
    """By the id less its digest, so that a result which was made again shows as one change."""
    query = """select results.id, gap_mha, tier from results left join entries using (record)
               order by record"""
    grouped: dict[str, list[Row]] = {}
    for row in source.query(query):
        facts = {name: value for name, value in row.items() if value is not None}
        grouped.setdefault(row["id"].partition("__sha256_")[0], []).append(facts)
    return {name: sorted(rows, key=lambda row: row["id"]) for name, rows in grouped.items()}


def _files(source: Source) -> Things:
    query = """select name, objects.digest from objects join records using (record)
               where step = ? and records.digest not in (select digest from retractions)
               order by record"""
    return {row["name"]: row["digest"] for row in source.query(query, [records.ADD])}


def _numbers(source: Source) -> Things:
    found = source.frozen()
    return found[1].values if found else {}


def _compare(before: Things, after: Things) -> list[Row]:
    rows: list[Row] = []
    for name in sorted(before.keys() | after.keys()):
        old, new = before.get(name), after.get(name)
        if not numbers.agree(old, new, 0):
            change = "added" if old is None else "removed" if new is None else "changed"
            rows.append({"name": name, "change": change, "old": old, "new": new})
    return rows


def _brief(what: str, row: Row) -> Row:
    def cell(value: Any) -> Any:
        if value is None or what == "numbers":
            return numbers.brief(value)
        return value[:16] if what == "files" else "; ".join(map(_entry, value))

    return {**row, "old": cell(row["old"]), "new": cell(row["new"])}


def _entry(facts: Row) -> str:
    gap = f" {facts['gap_mha']:.6g} mHa {facts.get('tier', '')}" if "gap_mha" in facts else ""
    return f"{facts['id'][-16:]}{gap}"
