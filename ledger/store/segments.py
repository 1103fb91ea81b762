"""A ledger's Parquet files: a cache of derived rows, which can be deleted at any time.

`tables/index.json` lists segments, each covering a range of the log with one file for each table
that has rows there, named by its digest. A new segment swallows older ones until each is over twice
as long as the next, so there are never more than log2(records) of them.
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
    def __init__(self, ledger: Path, layout: Mapping[str, Columns], scratch: Path) -> None:
        self._folder = ledger / FOLDER
        self._layout = documents.sha256(documents.dump([PACKAGE, layout]))
        self._scratch = scratch

    def read_index(self) -> bytes:
        try:
            return documents.read_bytes(self._folder / _INDEX)
        except LedgerError:
            return b""

    def segments(self, index: bytes, log_lines: bytes) -> list[Segment]:
        """The segments, or none unless they were derived from this very log by this release."""
        try:
            document = schemas.load(index, "table-index", _INDEX)
        except LedgerError:
            return []
        segments = [
            Segment(int(s["start"]), int(s["end"]), s["files"]) for s in document["segments"]
        ]
        fits = (
            document["layout"] == self._layout
            and document["log_sha256"] == _stamp(segments, log_lines)
            and segments[-1].end * LINE <= len(log_lines)
        )
        return segments if fits else []

    def fetch(self, segments: Sequence[Segment], table: str) -> list[Path]:
        """Checked private copies of a table's files, which no writer can take away."""
        copies = []
        for segment in segments:
            if table in segment.files:
                copies.append(copy := self._scratch / segment.file_name(table))
                if not copy.exists() and (self._folder / copy.name).is_file():
                    with contextlib.suppress(FileNotFoundError):
                        shutil.copyfile(self._folder / copy.name, self._scratch / "copying")
                        if files.hash_file(self._scratch / "copying")[0] == segment.files[table]:
                            (self._scratch / "copying").replace(copy)
                if not copy.exists():
                    raise StaleError(f"{FOLDER}/{copy.name} is missing or damaged")
        return copies

    def save(
        self, kept: Sequence[Segment], written: Mapping[str, Path], log_lines: bytes
    ) -> list[Segment]:
        """Add a segment that reaches the end of the log. The caller holds the lock."""
        digests = {table: files.hash_file(path)[0] for table, path in written.items()}
        segments = [*kept, Segment(kept[-1].end if kept else 0, len(log_lines) // LINE, digests)]
        if self._folder.is_symlink():  # Even a reader comes here, in what may be a stranger's copy.
            raise LedgerError(f"{self._folder} is a link, and nothing is written through it")
        self._folder.mkdir(exist_ok=True)
        (self._folder / files.PARTIAL).unlink(missing_ok=True)
        for table, path in written.items():  # No sync: digests reveal what a crash tears.
            shutil.copyfile(path, self._folder / files.PARTIAL)
            (self._folder / files.PARTIAL).replace(self._folder / segments[-1].file_name(table))
            path.replace(self._scratch / segments[-1].file_name(table))
        index = {
            "layout": self._layout,
            "log_sha256": _stamp(segments, log_lines),
            "segments": [asdict(segment) for segment in segments],
        }
        schemas.validate(index, "table-index", _INDEX)
        files.write(self._folder / _INDEX, documents.dump(index))
        wanted = {_INDEX, *(s.file_name(table) for s in segments for table in s.files)}
        for path in self._folder.iterdir():
            if path.name not in wanted:
                path.unlink()
        return segments


def to_keep(segments: Sequence[Segment], log_size: int) -> Sequence[Segment]:
    """Those that a new segment, reaching to `log_size`, leaves as they are."""
    while segments and segments[-1].end - segments[-1].start <= 2 * (log_size - segments[-1].end):
        segments = segments[:-1]
    return segments


def _stamp(segments: Sequence[Segment], log_lines: bytes) -> str:
    listed = documents.dump([asdict(segment) for segment in segments])
    return documents.sha256(listed + log_lines[: segments[-1].end * LINE])
