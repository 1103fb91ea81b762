"""A ledger's Parquet files: a cache of derived rows, which can be deleted at any time.

`tables/index.json` lists segments. Each covers a range of the log, and has one file for each table
with rows in that range. A new segment absorbs older ones until each is over twice as long as the
next, so there are never more than log2(records) of them.
"""

import contextlib
import shutil
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path

from ledger.disk import documents, files, schemas
from ledger.errors import LedgerError
from ledger.kinds import Columns
from ledger.store.log import LINE
from ledger.versions import PACKAGE

FOLDER = "tables"
_INDEX = "index.json"


class StaleError(LedgerError):
    """A file is gone or damaged; a writer may just have merged it into another."""


@dataclass(frozen=True)
class Segment:
    start: int
    end: int
    files: Mapping[str, str]

    def file_name(self, table: str) -> str:
        return f"{table}-{self.start}-{self.end}-{self.files[table][:16]}.parquet"


class Store:
    """Reads and writes the files. A reader works on checked copies in the folder `scratch`."""

    def __init__(self, ledger: Path, layout: Mapping[str, Columns], scratch: Path) -> None:
        self._folder, self._scratch = ledger / FOLDER, scratch
        self._layout = documents.sha256(documents.dump([PACKAGE, layout]))

    def read_index(self) -> bytes:
        return documents.read_cache(self._folder / _INDEX)

    def segments(self, index: bytes, log_lines: bytes) -> list[Segment]:
        """List an index's segments, or none unless this release derived them from this log."""
        try:
            listed = schemas.load(index, "table-index", _INDEX)["segments"]
        except LedgerError:
            return []
        segments = [Segment(int(s["start"]), int(s["end"]), s["files"]) for s in listed]
        within_log = segments[-1].end * LINE <= len(log_lines)
        return segments if within_log and index == self._index_of(segments, log_lines) else []

    def fetch(self, segments: Sequence[Segment], table: str) -> list[Path]:
        """Give checked copies of a table's files, which no writer can take away."""
        holding = [segment for segment in segments if table in segment.files]
        return [self._copy(s.file_name(table), s.files[table]) for s in holding]

    def save(self, kept: Sequence[Segment], written: Mapping[str, Path], log_lines: bytes) -> None:
        """Add a segment that reaches the end of the log. The caller holds the lock."""
        if self._folder.is_symlink():  # Even a reader comes here, in what may be a stranger's copy.
            raise LedgerError(f"{self._folder} is a link, and nothing is written through it")
        digests = {table: files.hash_file(path)[0] for table, path in written.items()}
        new = Segment(kept[-1].end if kept else 0, len(log_lines) // LINE, digests)
        for table, path in written.items():  # No sync is needed: a digest reveals a torn file.
            with files.new_file(self._folder / new.file_name(table), durable=False) as partial:
                shutil.copyfile(path.replace(self._scratch / new.file_name(table)), partial)
        index = self._index_of([*kept, new], log_lines)
        schemas.load(index, "table-index", _INDEX)
        files.write(self._folder / _INDEX, index)
        wanted = {_INDEX, *(s.file_name(table) for s in (*kept, new) for table in s.files)}
        for path in self._folder.iterdir():
            if path.name not in wanted:
                path.unlink()

    def _copy(self, name: str, digest: str) -> Path:
        stored, copy, draft = self._folder / name, self._scratch / name, self._scratch / "draft"
        if copy.exists():
            return copy
        with contextlib.suppress(FileNotFoundError), files.writing(draft):
            if stored.is_file() and files.hash_file(shutil.copyfile(stored, draft))[0] == digest:
                return draft.replace(copy)
        raise StaleError(f"{FOLDER}/{name} is missing or damaged")

    def _index_of(self, segments: Sequence[Segment], log_lines: bytes) -> bytes:
        listed = [asdict(segment) for segment in segments]
        stamp = documents.sha256(documents.dump(listed) + log_lines[: segments[-1].end * LINE])
        return documents.dump({"layout": self._layout, "log_sha256": stamp, "segments": listed})


def to_keep(segments: Sequence[Segment], log_size: int) -> Sequence[Segment]:
    """Return the segments that a new one, which reaches to `log_size`, does not absorb."""
    while segments and segments[-1].end - segments[-1].start <= 2 * (log_size - segments[-1].end):
        segments = segments[:-1]
    return segments
