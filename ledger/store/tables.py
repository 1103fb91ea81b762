"""SQL over a log. Rows come from a ledger's Parquet files where it has them, else from records."""

import contextlib
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from functools import cached_property
from typing import Any

from ledger import sql
from ledger.disk import files
from ledger.errors import LedgerError
from ledger.kinds import Kind, Read
from ledger.output.progress import note
from ledger.output.text import sql_name
from ledger.records import Record
from ledger.store import lock, rows, segments
from ledger.store.log import Log, Readable
from ledger.store.segments import Segment, StaleError


class Tables:
    """Tables derived afresh from the records, as for a snapshot, whose own are never believed."""

    def __init__(
        self,
        log: Readable,
        kinds: Mapping[str, Kind],
        read: Read,
        shown: Callable[[Record], bool] = lambda record: True,
    ) -> None:
        self.layout = rows.layout(kinds)
        self._scratch = files.scratch_for(self)
        self._log, self._kinds, self._read, self._shown = log, kinds, read, shown
        self._tail: rows.Derived | None = None
        self._views: dict[str, str] = {}
        self._retractions: dict[int, int] | None = None

    def query(self, query: str, parameters: Sequence[Any] = ()) -> list[dict[str, Any]]:
        """Run one of our own queries on the tables as users see them."""
        return self._run(query, parameters, self.visible(sql.mentioned(query, self.layout)))

    def look_up(self, query: str, parameters: Sequence[Any] = ()) -> list[dict[str, Any]]:
        """As `query`, with retracted rows and despite gaps. The caller checks what it finds."""
        return self._run(query, parameters, self._scans(sql.mentioned(query, self.layout)))

    def visible(self, names: Collection[str]) -> dict[str, str]:
        """A query for each table's rows, less the retracted ones in the tables of results."""
        scans = self._scans([*names, "retractions"])  # Together, so that both see one log.
        hidden = self.retractions()
        self._derived().require_whole(names, excused=hidden)
        condition = f"record not in ({', '.join(map(str, hidden))})" if hidden else "true"
        return {
            name: scan if name in rows.HISTORY else f"select * from ({scan}) where {condition}"
            for name, scan in scans.items()
            if name in names
        }

    def retractions(self) -> Mapping[int, int]:
        """The index of each retracted record, and of the record that retracts it."""
        if self._retractions is None:
            query = """select records.record as target, retractions.record as retraction
                       from retractions join records using (digest) order by all"""
            found = self.look_up("from retractions limit 1") and self.look_up(query)
            self._retractions = {row["target"]: row["retraction"] for row in found}
        return self._retractions

    @cached_property
    def _connection(self) -> Any:
        return sql.connect()

    def _derived(self) -> rows.Derived:
        if self._tail is None:
            self._derive(0)
        assert self._tail is not None
        return self._tail

    def _derive(self, start: int) -> None:
        self._views, self._retractions = {}, None
        self._tail = rows.derive(
            self._log.records(start),
            self._kinds,
            self._read,
            self._scratch / "tail",
            shown=self._shown,
        )

    def _scans(self, names: Iterable[str]) -> dict[str, str]:
        return {name: self._derived().scans[name] for name in names}

    def _run(
        self, query: str, parameters: Sequence[Any], scans: Mapping[str, str]
    ) -> list[dict[str, Any]]:
        import duckdb

        try:
            for name, scan in scans.items():
                if self._views.get(name) != scan:
                    self._connection.sql(f"create or replace view {sql_name(name)} as {scan}")
                    self._views[name] = scan
            cursor = self._connection.execute(query, list(parameters))
            columns = [column[0] for column in cursor.description]
            return [dict(zip(columns, row, strict=True)) for row in cursor.fetchall()]
        except duckdb.Error as error:
            raise LedgerError(f"cannot read the tables: {str(error).splitlines()[0]}") from error


class StoredTables(Tables):
    """A ledger's tables: stored segments, then rows derived from whatever records lie past them."""

    def __init__(self, log: Log, kinds: Mapping[str, Kind]) -> None:
        super().__init__(log, kinds, log.objects.read)
        self._ledger = log
        self._store = segments.Store(log.folder, self.layout, self._scratch)
        self._index = b""
        self._segments: Sequence[Segment] = ()
        self._size = 0

    def refresh(self) -> None:
        """Catch up with the ledger. The index is read before the log, so it is never ahead."""
        index = self._store.read_index()
        self._ledger.refresh()
        if self._tail is None or (index, self._ledger.size) != (self._index, self._size):
            self._index = index
            self._use(self._store.segments(index, self._ledger.lines))

    def store(self) -> None:
        """Bring the Parquet files up to the log. A failure loses nothing, so is only noted."""
        import duckdb

        try:
            self.refresh()
            try:
                self._save()
            except StaleError:
                self._use(())
                self._save()
        except (OSError, duckdb.Error, LedgerError) as error:
            self._tail = None
            note(f"The tables are behind the log, and will catch up: {str(error).splitlines()[0]}")

    def _use(self, stored: Sequence[Segment]) -> None:
        self._segments, self._size = stored, self._ledger.size
        self._derive(stored[-1].end if stored else 0)

    def _derived(self) -> rows.Derived:
        if self._tail is None:
            self.refresh()
            if not self._segments:
                self._rebuild()
        return super()._derived()

    def _scans(self, names: Iterable[str]) -> dict[str, str]:
        self._derived()
        try:
            return {name: self._union(name, self._segments) for name in names}
        except StaleError:
            if self._store.read_index() == self._index:
                self._use(())
                self._rebuild()
            else:
                self.refresh()
            return self._scans(names)

    def _union(self, name: str, stored: Sequence[Segment]) -> str:
        tail, paths = super()._derived(), self._store.fetch(stored, name)
        if paths and name in tail.filled:
            return f"{sql.scan_parquet(paths)} union all {tail.scans[name]}"
        return sql.scan_parquet(paths) if paths else tail.scans[name]

    def _rebuild(self) -> None:
        """A reader mends the files if it can do so without waiting."""
        import duckdb

        with (
            contextlib.suppress(OSError, duckdb.Error, LedgerError),
            lock.held(self._ledger.folder, wait=False),
        ):
            self._ledger.refresh()
            if self._ledger.size != self._size:
                self._use(())
            self._save()

    def _save(self) -> None:
        if self._segments and self._segments[-1].end == self._size:
            return
        if super()._derived().gaps:
            super()._derived().require_whole(self.layout, excused=self.retractions())
        kept = segments.to_keep(self._segments, self._size)
        merged = self._segments[len(kept) :]
        written = {}
        for name in {*super()._derived().filled, *(name for s in merged for name in s.files)}:
            written[name] = self._scratch / f"new-{name}"
            # In digest order, a look-up by digest can pass over most row groups.
            order = " order by digest" if name in ("objects", "edges") else ""
            query = f"select * from ({self._union(name, merged)}){order}"
            sql.write_parquet(self._connection, query, written[name])
        self._segments = self._store.save(kept, written, self._ledger.lines)
        self._index = self._store.read_index()
        self._derive(self._size)
