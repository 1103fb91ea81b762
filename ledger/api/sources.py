"""Reading a ledger, a snapshot or an entry file through one interface."""

import re
import tempfile
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ledger import records
from ledger.api.registry import kinds
from ledger.disk import documents, encoding, names
from ledger.disk.files import existing
from ledger.errors import LedgerError, UsageError, failing_closed
from ledger.records import Record
from ledger.release import location, manifest, proofs, snapshots
from ledger.release.archives import bag
from ledger.release.location import PathLike
from ledger.release.numbers import Frozen
from ledger.release.snapshots import Snapshot
from ledger.results import Row
from ledger.store.lineage import Lineage, ancestry
from ledger.store.log import Log, Readable
from ledger.store.objects import Objects
from ledger.store.tables import Rows, StoredTables, Tables
from verifier.integrity.snapshot import freeze_record

_HEX = re.compile("(?:sha256:)?([0-9a-f]{4,64})")
_NEVER_A_NAME = re.compile("(?:sha256:)?[0-9a-f]{12,64}|[^/]*__sha256_[0-9a-f]+", re.I)
"""A file with such a name could pose as a digest or a result, so only `./NAME` finds it."""
_INDEX = re.compile("@([0-9]{1,9})")


@dataclass(frozen=True)
class Target:
    """What an id stands for: an object and the record that made it, or a record itself."""

    label: str
    digest: str
    record: Record

    @property
    def is_record(self) -> bool:
        return self.digest == self.record.digest


@dataclass(frozen=True)
class Source:
    """Gives records whose signatures are valid, and objects that are checked as they are read.

    Tables serve only to find records, which are then read themselves.
    """

    log: Readable
    objects: Objects
    tables: Tables
    snapshot: Snapshot | None = None

    def read(self, digest: str) -> bytes:
        return self.objects.read(digest)

    def record(self, index: int) -> Record:
        return self.log.record(index)

    def query(self, sql: str, params: Sequence[Any] = ()) -> Rows:
        return self.tables.query(sql, params)

    def retraction(self, record: Record) -> Record | None:
        index = self.tables.retractions().get(record.index)
        return None if index is None else self.record(index)

    def makers(self, digests: Sequence[str]) -> list[Record]:
        """Find the records, retracted or not, that have one of these digests as an output."""
        found, wanted = self._records_where("objects", "digest", digests), set(digests)
        return [record for record in found if not wanted.isdisjoint(record.outputs.values())]

    def with_file_names(self, paths: Collection[str]) -> list[Record]:
        """Find the records that have an output with the last name of one of these paths."""
        query = "select distinct record from objects where parse_filename(name) in "
        query += "(select unnest(string_split(?, '/'))) order by record"
        last = "/".join({path.rpartition("/")[2] for path in paths})
        return [self.record(row["record"]) for row in self.tables.look_up(query, [last]) if last]

    def made_by(self, digest: str) -> list[Record]:
        return [record for record in self.makers([digest]) if not self.retraction(record)]

    def with_recipes(self, recipes: Sequence[str], column: str = "recipe") -> list[Record]:
        found, wanted = self._records_where("records", column, recipes), set(recipes)
        return [record for record in found if getattr(record, column) in wanted]

    def with_ancestors(self, record: Record) -> list[Record]:
        return ancestry([record], self._live_makers)

    def _live_makers(self, digests: Sequence[str]) -> Lineage:
        return Lineage([maker for maker in self.makers(digests) if not self.retraction(maker)])

    def frozen(self) -> tuple[Record, Frozen] | None:
        """Return the latest freeze that is not retracted, with its numbers, if there is one."""
        for record in reversed(self._records_where("records", "step", [records.FREEZE])):
            if record.step == records.FREEZE and not self.retraction(record):
                digest = freeze_record(record).outputs[snapshots.NUMBERS]
                return record, Frozen.parse(self.read(digest))
        return None

    def resolve(self, prefix: str) -> Target:
        """Find what a result's id, a digest, a unique prefix, a file's name or `@INDEX` means."""
        encoding.require_utf8(prefix, "the id")
        if match := _INDEX.fullmatch(prefix):
            record = self.record(int(match[1]))
            return Target(record.digest, record.digest, record)
        found = self._by_result(prefix)
        if prefix not in (target.label for target in found.values()):
            found = self._by_name(prefix) or self._by_digest(prefix.strip().lower()) | found
        if not found:
            raise UsageError(f"nothing here has the id, digest or name {prefix!r}")
        if len(found) > 1:
            some = ", ".join(sorted(target.label for target in found.values())[:3])
            raise UsageError(f"{prefix!r} is ambiguous: it starts {some}")
        return next(iter(found.values()))

    def resolve_or_number(self, name: str) -> Target | tuple[Record, Frozen]:
        """Return the latest freeze if it has a number of this name, and else resolve the name."""
        found = self.frozen()
        return found if found and name in found[1].values else self.resolve(name)

    def results(self, record: Record) -> Mapping[str, str]:
        kind = kinds().get(record.kind)
        with failing_closed():
            return kind.results(record, self.read) if kind else {}

    def _by_result(self, prefix: str) -> dict[str, Target]:
        query = "select * from results where starts_with(lower(id), lower(?))"
        rows = self.tables.look_up(query, [prefix]) if prefix else []
        rows = [row for row in rows if row["id"] == prefix] or rows
        live = [row for row in rows if row["record"] not in self.tables.retractions()]
        return self._targets(live or rows, lambda row: row["id"])

    def _by_name(self, name: str) -> dict[str, Target]:
        if _NEVER_A_NAME.fullmatch(name.strip()):
            return {}
        name = names.normalise(name.removeprefix("./"))
        rows = self.tables.look_up("select * from objects where name = ? order by record", [name])
        rows = [row for row in rows if row["record"] not in self.tables.retractions()] or rows
        if rows and self.results(self.record(rows[-1]["record"])):
            # Results that share a file name are not versions of one file, so the name is ambiguous.
            return self._targets(rows, lambda row: row["digest"])
        return self._targets(rows[-1:], lambda row: name)

    def _by_digest(self, prefix: str) -> dict[str, Target]:
        if not (match := _HEX.fullmatch(prefix)):
            return {}
        bounds = [match[1], match[1] + "g"]
        where = "where digest >= ? and digest < ?"
        labels = self.tables.look_up(f"select * from results {where}", bounds)
        ids = {row["digest"]: row["id"] for row in labels}
        rows = self.tables.look_up(f"select record, digest from objects {where}", bounds)
        rows = [r for r in rows if r["digest"] not in ids] + labels
        rows += self.tables.look_up(f"select record, digest from records {where}", bounds)
        return self._targets(rows, lambda row: ids.get(row["digest"]) or row["digest"])

    def _targets(self, rows: Sequence[Row], label: Callable[[Row], str]) -> dict[str, Target]:
        """Give a target for each of the first few digests, preferring an unretracted maker."""
        retracted = self.tables.retractions()
        found: dict[str, Target] = {}
        for row in sorted(rows, key=lambda row: (row["record"] in retracted, row["record"])):
            if row["digest"] not in found and len(found) < 3:
                record = self.record(row["record"])
                if row["digest"] not in (record.digest, *record.outputs.values()) or (
                    "id" in row and not self._bears_id(record, row["id"], row["digest"])
                ):
                    raise LedgerError("the tables disagree with the records: delete tables/")
                found[row["digest"]] = Target(label(row), row["digest"], record)
        return found

    def _bears_id(self, record: Record, result: str, digest: str) -> bool:
        try:
            return self.results(record).get(result) == digest
        except LedgerError:
            return True  # A damaged result can still be named, to retract it. It passes no check.

    def _records_where(self, table: str, column: str, values: Sequence[str]) -> list[Record]:
        if not values:
            return []
        among = "= ?" if len(values) == 1 else "in (select unnest(string_split(?, ' ')))"
        query = f"select distinct record from {table} where {column} {among} order by record"
        return [self.record(r["record"]) for r in self.tables.look_up(query, [" ".join(values)])]


def of_ledger(folder: Path) -> Source:
    location.require_format(folder)
    log = Log(folder, cached=True)
    log.refresh()
    return Source(log, log.objects, StoredTables(log, kinds()))


@contextmanager
def open_source(path: PathLike | None = None, ledger: PathLike | None = None) -> Iterator[Source]:
    """Open a path; or else the ledger; or else the snapshot that the working folder holds."""
    if path is None:
        path = location.find(ledger)
        here = Path(manifest.NAME).exists() and not location.named(ledger)
        if not here or location.is_ledger(path):
            yield of_ledger(path)
            return
        path = "."
    path = existing(path)
    if bag.is_archive(path):
        with bag.opened(path) as folder:
            yield _of_snapshot(folder / bag.SNAPSHOT)
    elif path.is_file():
        proof = proofs.check(documents.read_bytes(path), str(path))
        with tempfile.TemporaryDirectory(prefix="ledger-") as scratch:
            objects = proof.unpack(Path(scratch))
            yield Source(proof, objects, Tables(proof, kinds(), objects.read))
    elif snapshots.is_snapshot(path) or (path / manifest.NAME).exists():
        yield _of_snapshot(only_snapshot(path))
    else:
        yield of_ledger(location.inside(path))


def only_snapshot(folder: Path) -> Path:
    if snapshots.is_snapshot(folder):
        return folder
    listing = manifest.parse(documents.read_bytes(folder / manifest.NAME, manifest.MAX_BYTES))
    inner = snapshots.listed_in(folder, listing)
    if len(inner) != 1:
        advice = f"choose among {', '.join(inner)}" if inner else "it has no records to read"
        raise UsageError(f"{folder} holds {len(inner)} snapshots: {advice}")
    return folder / inner[0]


def _of_snapshot(folder: Path) -> Source:
    snapshots.refuse_newer(folder)
    log = Log(folder)
    log.refresh()
    freeze = freeze_record(log.record(log.size - 1))
    snapshot = Snapshot.parse(log.objects.read(freeze.outputs[snapshots.DESCRIPTION]))
    objects, selected = snapshot.view(folder, list(log.records())), set(snapshot.records)
    tables = Tables(log, kinds(), objects.read, lambda record: record.index in selected)
    return Source(log, objects, tables, snapshot)
