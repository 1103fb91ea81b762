"""Answers SQL about a log. Rows come from a ledger's Parquet files, or else from its records."""

import contextlib
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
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

Rows = list[dict[str, Any]]


class Tables:
    """Tables derived afresh from the records. A snapshot's own Parquet files are never believed."""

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
        self._views: dict[str, str] = {}
        self._retractions: dict[int, int] | None = None

    def query(self, query: str, parameters: Sequence[Any] = ()) -> Rows:
        """Run one of our own queries on the tables as users see them."""
        return self._run(query, parameters, self.visible(sql.mentioned(query, self.layout)))

    def look_up(self, query: str, parameters: Sequence[Any] = ()) -> Rows:
        """Run a query that sees retracted rows and allows gaps. The caller checks its answer."""
        return self._run(query, parameters, self._scans(sql.mentioned(query, self.layout)))

    def visible(self, names: Collection[str]) -> dict[str, str]:
        """Give a query for each table's rows. Tables of results leave out retracted records."""
        scans = self._scans([*names, "retractions"])  # Together, so that both see one log.
        hidden = self.retractions()
        self._tail.require_whole(names, excused=hidden)
        condition = f"record not in ({', '.join(map(str, hidden))})" if hidden else "true"
        return {
            name: scan if name in rows.HISTORY else f"select * from ({scan}) where {condition}"
            for name, scan in scans.items()
            if name in names
        }

    def retractions(self) -> Mapping[int, int]:
        """Map the index of each retracted record to that of the record that retracts it."""
        if self._retractions is None:
            query = """select records.record as target, retractions.record as retraction
                       from retractions join records using (digest) order by all"""
            found = self.look_up("from retractions limit 1") and self.look_up(query)
            self._retractions = {row["target"]: row["retraction"] for row in found}
        return self._retractions

    @cached_property
    def _connection(self) -> Any:
        return sql.connect()

    @cached_property
    def _tail(self) -> rows.Derived:
        """These are the rows that no Parquet file holds, which here is all of them."""
        return self._derive(0)

    def _derive(self, start: int) -> rows.Derived:
        self._views, self._retractions = {}, None
        history, folder = self._log.records(start), self._scratch / "tail"
        return rows.derive(history, self._kinds, self._read, folder, shown=self._shown)

    def _scans(self, names: Iterable[str]) -> dict[str, str]:
        return {name: self._tail.scans[name] for name in names}

    def _run(self, query: str, parameters: Sequence[Any], scans: Mapping[str, str]) -> Rows:
        with _plain_errors("read"):
            for name, scan in scans.items():
                if self._views.get(name) != scan:
                    self._connection.sql(f"create or replace view {sql_name(name)} as {scan}")
                    self._views[name] = scan
            cursor = self._connection.execute(query, list(parameters))
            columns = [column[0] for column in cursor.description]
            return [dict(zip(columns, row, strict=True)) for row in cursor.fetchall()]


class StoredTables(Tables):
    """A ledger's tables: stored segments, then rows derived from whatever records lie past them."""

    def __init__(self, log: Log, kinds: Mapping[str, Kind]) -> None:
        super().__init__(log, kinds, log.objects.read)
        self._ledger = log
        self._store = segments.Store(log.folder, self.layout, self._scratch)
        self._index: bytes | None = None  # None means that the files must be read again.
        self._segments: Sequence[Segment] = ()
        self._size = 0

    def refresh(self) -> None:
        """Catch up with the ledger. The index is read before the log, so it is never ahead."""
        index = self._store.read_index()
        self._ledger.refresh()
        if (index, self._ledger.size) != (self._index, self._size):
            self._use(self._store.segments(index, self._ledger.lines))
            self._index = index

    def store(self) -> None:
        """Bring the Parquet files up to the log. A failure loses nothing, so it is only noted."""
        try:
            self.refresh()
            try:
                self._save()
            except StaleError:
                self._use(())
                self._save()
        except (OSError, LedgerError) as error:
            note(f"The tables are behind the log, and will catch up: {str(error).splitlines()[0]}")
        self._index, self._retractions = None, None

    def _use(self, stored: Sequence[Segment]) -> None:
        index, self._index = self._index, None  # If deriving fails, the next query starts over.
        self._tail = self._derive(stored[-1].end if stored else 0)
        self._index, self._segments, self._size = index, stored, self._ledger.size

    def _scans(self, names: Iterable[str]) -> dict[str, str]:
        if self._index is None:
            self.refresh()
            if not self._segments:
                self._rebuild()
        try:
            return {name: self._union(name, self._segments) for name in names}
        except StaleError:
            if self._store.read_index() == self._index:  # No writer took the file: it is damaged.
                self._use(())
                self._rebuild()
            else:
                self.refresh()
            return self._scans(names)

    def _union(self, name: str, stored: Sequence[Segment]) -> str:
        paths = self._store.fetch(stored, name)
        if paths and name in self._tail.filled:
            return f"{sql.scan_parquet(paths)} union all {self._tail.scans[name]}"
        return sql.scan_parquet(paths) if paths else self._tail.scans[name]

    def _rebuild(self) -> None:
        """Write all the files anew, but only if that is possible without waiting for a writer."""
        with contextlib.suppress(OSError, LedgerError), lock.held(self._ledger.folder, wait=False):
            self._ledger.refresh()
            if self._ledger.size != self._size:
                self._use(())
            self._save()
        self.refresh()

    def _save(self) -> None:
        if self._segments and self._segments[-1].end == self._size:
            return
        if self._tail.gaps:
            self._tail.require_whole(self.layout, excused=self.retractions())
        kept = segments.to_keep(self._segments, self._size)
        merged = self._segments[len(kept) :]
        names = {*self._tail.filled, *(name for segment in merged for name in segment.files)}
        written = {name: self._scratch / f"new-{name}" for name in names}
        for name, path in written.items():
            # In digest order, a look-up by digest can pass over most row groups.
            order = " order by digest" if name in ("objects", "edges") else ""
            query = f"select * from ({self._union(name, merged)}){order}"
            with _plain_errors("write"):
                sql.write_parquet(self._connection, query, path)
        self._store.save(kept, written, self._ledger.lines)


@contextlib.contextmanager
def _plain_errors(verb: str) -> Iterator[None]:
    import duckdb

    try:
        yield
    except duckdb.Error as error:
        raise LedgerError(f"cannot {verb} the tables: {str(error).splitlines()[0]}") from error
