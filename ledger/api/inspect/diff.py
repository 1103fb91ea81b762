"""What moved between two releases: entries, files and frozen numbers."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from ledger import records
from ledger.api.registry import kinds
from ledger.api.sources import Source, open_source
from ledger.release import numbers
from ledger.release.location import PathLike
from ledger.results import Result, Row, Section

Things = Mapping[str, Any]


@dataclass(frozen=True)
class Difference(Result):
    changes: Mapping[str, Sequence[Row]]
    captions: Mapping[str, str] = field(default_factory=dict)
    """What each result's kind says of it, by the result's id."""

    def data(self) -> dict[str, Any]:
        return {"identical": not self.rows(), **self.changes}

    def rows(self) -> Sequence[Row]:
        return [{"what": what, **row} for what, rows in self.changes.items() for row in rows]

    def sections(self) -> Sequence[Section]:
        found = [
            Section(what.capitalize(), rows=[self._brief(what, row) for row in rows])
            for what, rows in self.changes.items()
            if rows
        ]
        return found or [Section(lines=["No entry, file or frozen number differs."])]

    def _brief(self, what: str, row: Row) -> Row:
        def cell(value: Any) -> Any:
            if value is None or what == "numbers":
                return numbers.brief(value)
            if what == "files":
                return value[:16]
            ids = [result["id"] for result in value]
            return "; ".join(f"{i[-16:]} {self.captions.get(i, '')}".strip() for i in ids)

        return {**row, "old": cell(row["old"]), "new": cell(row["new"])}


def diff(old: PathLike, new: PathLike) -> Difference:
    """Compare two snapshots, archives or ledgers. Use `verify` to learn whether either is sound."""
    with open_source(old) as before, open_source(new) as after:
        captions: dict[str, str] = {}
        was, now = (
            _results(source, captions) | {"files": _files(source), "numbers": _numbers(source)}
            for source in (before, after)
        )
    changes = {what: _compare(was.get(what, {}), now.get(what, {})) for what in was | now}
    return Difference(changes, captions)


def _results(source: Source, captions: dict[str, str]) -> dict[str, Things]:
    """Group results by their ids without the digest, so that one made again is one change."""
    sections = [kind.diff for kind in kinds().values() if kind.diff]
    described = {row["record"]: (s, row) for s in sections for row in source.query(s.query)}
    headings = ["entries", *(section.name for section in sections)]
    grouped = {heading: defaultdict[str, list[Row]](list) for heading in headings}
    for result in source.query("select id, record from results order by id, record"):
        section, row = described.get(result["record"], (None, {}))
        values = {key: value for key, value in row.items() if value is not None and key != "record"}
        if section:
            captions[result["id"]] = section.caption(row)
        stem = result["id"].partition("__sha256_")[0]
        grouped[section.name if section else "entries"][stem].append({"id": result["id"]} | values)
    return dict(grouped)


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
