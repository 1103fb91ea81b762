"""What moved between two releases: entries, files, outputs, figures, numbers and their cells."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from ledger import records
from ledger.api.inspect import cells
from ledger.api.registry import kinds
from ledger.api.sources import Source, open_source
from ledger.release import numbers, snapshots
from ledger.release.location import PathLike
from ledger.results import Result, Row, Section
from ledger.store.lineage import Lineage
from verifier.engine.staleness import Timeline

Things = Mapping[str, Any]

_MOST_CELLS = 50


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
        if (more := len(self.changes.get("cells", ())) - _MOST_CELLS) > 0:
            found[-1] = replace(found[-1], rows=found[-1].rows[:_MOST_CELLS])
            found.append(Section(lines=[f"{more:,} more cells differ: see --format json."]))
        return found or [Section(lines=["No entry, file, figure or frozen number differs."])]

    def _brief(self, what: str, row: Row) -> Row:
        def cell(value: Any) -> Any:
            if value is None or what in ("numbers", "cells"):
                return numbers.brief(value)
            if what in ("files", "outputs", "figures"):
                return value[:16]
            ids = [result["id"] for result in value]
            return "; ".join(f"{i[-16:]} {self.captions.get(i, '')}".strip() for i in ids)

        return {**row, "old": cell(row["old"]), "new": cell(row["new"])}


def diff(old: PathLike, new: PathLike) -> Difference:
    """Compare two snapshots, archives or ledgers. Use `verify` to learn whether either is sound."""
    with open_source(old) as before, open_source(new) as after:
        captions: dict[str, str] = {}
        was, now = (_results(source, captions) | _study(source) for source in (before, after))
        in_files = list(cells.of_files(before, after))
    changes = {what: _compare(was.get(what, {}), now.get(what, {})) for what in was | now}
    frozen = [c for n in changes["numbers"] for c in cells.changed(n["name"], n["old"], n["new"])]
    changes["cells"] = frozen + in_files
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


def _study(source: Source) -> dict[str, Things]:
    """Give the latest version of each working file that a source holds, and what it last froze."""
    timeline = Timeline(Lineage(list(source.log.records())), kinds())
    current = (record.index for record in timeline.current_steps())
    shown = set(source.snapshot.records if source.snapshot else current)
    added, written = dict[str, str](), dict[str, str]()
    for record in map(source.record, timeline.footprints):
        files = timeline.files(record).items()
        held = {path: digest for path, digest in files if not source.objects.absence(digest)}
        if record.step == records.ADD:
            added |= held
        elif record.index in shown:
            written |= held
    found = source.frozen()
    described = source.read(found[0].outputs[snapshots.DESCRIPTION]) if found else None
    figures = snapshots.Snapshot.parse(described).figures if described else ()
    return {
        "files": {path: digest for path, digest in added.items() if written.get(path) != digest},
        "outputs": written,
        "figures": {figure.name: figure.sha256 for figure in figures},
        "numbers": found[1].values if found else {},
    }


def _compare(before: Things, after: Things) -> list[Row]:
    rows: list[Row] = []
    for name in sorted(before.keys() | after.keys()):
        old, new = before.get(name), after.get(name)
        if not numbers.agree(old, new, 0):
            change = "added" if old is None else "removed" if new is None else "changed"
            rows.append({"name": name, "change": change, "old": old, "new": new})
    return rows
