"""Writes ZIP files with the same bytes every time, and unpacks a stranger's ZIP file safely."""

import hashlib
import io
import shutil
import stat
import struct
import zipfile
import zlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import BinaryIO

from ledger.disk import files, names
from ledger.errors import LedgerError, UnavailableError
from ledger.output.progress import track
from ledger.signing import leaks

MAX_MEMBERS = 1_000_000
MAX_NAME = 255
MAX_EXPANSION = 100
"""The members may hold this many times the bytes of the ZIP file, plus `FREE_EXPANSION`."""
FREE_EXPANSION = 16 * 2**20

_UNIX = 3
_ENCRYPTED = 1
_SECOND_NAME = 0x7075  # Info-ZIP's Unicode path, which a name in ASCII never needs.
_LOCAL_HEADER = struct.Struct("<26xHH")  # It ends with the lengths of the name and the extra field.
_MAX_DESCRIPTOR = 24
_DAMAGE = (zipfile.BadZipFile, zlib.error, struct.error, EOFError, ValueError, NotImplementedError)


@dataclass(frozen=True)
class Writer:
    """Adds members uncompressed, since compressed bytes change with the compressor's version."""

    archive: zipfile.ZipFile
    top: str
    time: datetime

    def add(self, name: str, content: bytes | Path) -> files.Hashed:
        time = min(max(self.time, datetime(1980, 1, 1)), datetime(2107, 1, 1))  # ZIP's own range.
        member = zipfile.ZipInfo(f"{self.top}/{name}", time.timetuple()[:6])
        member.create_system, member.external_attr = _UNIX, (stat.S_IFREG | 0o644) << 16
        member.file_size = len(content) if isinstance(content, bytes) else content.stat().st_size
        digest = hashlib.sha256()
        source = io.BytesIO(content) if isinstance(content, bytes) else content.open("rb")
        with source, self.archive.open(member, "w") as target:
            chunks = iter(lambda: source.read(files.CHUNK), b"")
            for chunk in leaks.without_private_key(chunks, name, binary_too=True):
                digest.update(chunk)
                target.write(chunk)
        return digest.hexdigest(), member.file_size


def unpack(path: Path, folder: Path) -> None:
    """Unpack into an empty folder. An unsafe ZIP file is refused before a byte is written."""
    try:
        with path.open("rb") as file, zipfile.ZipFile(file) as archive:
            members = archive.infolist()
            _refuse_unsafe(members, str(path))
            _refuse_expansion(members, path, folder)
            _refuse_hidden(members, file, archive.start_dir, str(path))
            for member in track(members, "Unpacking", len(members), after=0.5):
                if not member.is_dir():
                    target = folder / member.filename
                    target.parent.mkdir(parents=True, exist_ok=True)
                    with (
                        files.writing(target),
                        archive.open(member) as source,
                        target.open("xb") as copy,
                    ):
                        shutil.copyfileobj(source, copy, files.CHUNK)
    except _DAMAGE as error:
        raise LedgerError(f"{path} is damaged, cut short, or no ZIP file: {error}") from error
    except (FileExistsError, NotADirectoryError, IsADirectoryError) as error:
        raise LedgerError(f"{path} uses one name for both a file and a folder") from error


def _refuse_unsafe(members: Sequence[zipfile.ZipInfo], what: str) -> None:
    if len(members) > MAX_MEMBERS:
        raise LedgerError(f"{what} has {len(members):,} members; the limit is {MAX_MEMBERS:,}")
    for member in members:
        name = member.orig_filename
        if len(name.encode()) > MAX_NAME:
            raise LedgerError(f"{what}: the name {name[:60]!r}… is longer than {MAX_NAME} bytes")
        if stat.S_IFMT(member.external_attr >> 16) not in (0, stat.S_IFREG, stat.S_IFDIR):
            raise LedgerError(f"{what}: {name!r} is a link or a device, not a file")
        if member.flag_bits & _ENCRYPTED:
            raise LedgerError(f"{what}: {name!r} is encrypted")
        if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            raise LedgerError(f"{what}: {name!r} is neither stored nor deflated")
        if ".git" in name.lower().split("/"):  # No manifest covers it, and git runs what it holds.
            raise LedgerError(f"{what}: {name!r} belongs to a git repository")
        if _SECOND_NAME in _extra_fields(member.extra):  # Some tools would unpack it under that.
            raise LedgerError(f"{what}: {name!r} also goes by another name")
    names.check_all((member.orig_filename.removesuffix("/") for member in members), what)


def _extra_fields(extra: bytes) -> Iterator[int]:
    position = 0
    while position + 4 <= len(extra):
        field, size = struct.unpack_from("<HH", extra, position)
        position += 4 + size
        yield field


def _refuse_expansion(members: Sequence[zipfile.ZipInfo], path: Path, folder: Path) -> None:
    """Refuse a ZIP bomb by its stated sizes. `zipfile` reads no more than a member states."""
    total = sum(member.file_size for member in members)
    limit = MAX_EXPANSION * path.stat().st_size + FREE_EXPANSION
    if total > limit:
        raise LedgerError(f"{path} would expand to {total:,} bytes; its limit is {limit:,}")
    if total > shutil.disk_usage(folder).free:
        raise UnavailableError(
            f"{path} needs {total:,} bytes in {folder.parent}: set TMPDIR to a larger disk"
        )


def _refuse_hidden(members: Sequence[zipfile.ZipInfo], file: BinaryIO, end: int, what: str) -> None:
    """Refuse bytes outside the listed members, where another tool could find a hidden member."""
    position = 0
    for start, size in [*sorted((m.header_offset, m.compress_size) for m in members), (end, None)]:
        if not 0 <= start - position <= _MAX_DESCRIPTOR:
            raise LedgerError(f"{what} has members that overlap, or bytes that belong to none")
        if size is not None:
            file.seek(start)
            lengths = _LOCAL_HEADER.unpack(file.read(_LOCAL_HEADER.size))
            position = start + _LOCAL_HEADER.size + sum(lengths) + size
