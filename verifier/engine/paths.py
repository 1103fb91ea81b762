"""Decides what a path holds, and so which checks apply to it."""

import tempfile
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from ledger.checks import Check, Status
from ledger.disk import documents
from ledger.errors import LedgerError, UsageError, failing_closed
from ledger.kinds import ForeignFiles, ForeignFolder, Kinds
from ledger.release import location, proofs, snapshots
from ledger.release.archives import bag
from ledger.release.manifest import NAME as MANIFEST
from verifier.integrity import inspection
from verifier.integrity.inspection import Label, Part


def is_release(folder: Path) -> bool:
    """Say whether a folder is a snapshot, or has a manifest."""
    return snapshots.is_snapshot(folder) or (folder / MANIFEST).exists()


def is_loose(path: Path) -> bool:
    """Say whether a path is an ordinary folder, and no release, archive or ledger."""
    if not path.is_dir() or is_release(path) or bag.is_archive(path):
        return False
    return not location.is_ledger(location.inside(path))


@contextmanager
def inspected(path: Path, manifest: Path | None, label: Label) -> Iterator[list[Part]]:
    """Check the integrity of each part of a path. The part that stands for the whole is first.

    There are no parts if the path holds none of our formats.
    """
    if bag.is_archive(path):
        from verifier.integrity import archive

        if manifest:
            raise UsageError("an archive is checked against its own manifests, not --manifest")
        with archive.of_archive(path, label) as part:
            yield [part]
    elif path.is_dir() and (manifest or is_release(path)):
        yield inspection.of_release(path, manifest, label=label)
    elif path.is_dir():
        yield [] if is_loose(path) else [inspection.of_ledger(location.inside(path), label)]
    elif manifest:
        raise UsageError(f"--manifest goes with a folder, and {path} is a file")
    elif path.name == MANIFEST:
        yield inspection.of_release(path.parent, label=label)
    elif proofs.resembles_proof(path):
        with tempfile.TemporaryDirectory(prefix="ledger-") as scratch:
            yield [inspection.of_proof(path, Path(scratch))]
    else:
        yield []


def file_format(path: Path, kinds: Kinds) -> ForeignFiles | None:
    """Find the other tool's format that a file resembles, even if the file is damaged."""
    return next((k.files for k in kinds.values() if k.files and k.files.resembles(path)), None)


def folder_format(path: Path, kinds: Kinds) -> ForeignFolder | None:
    """Find the other tool's layout that a folder resembles, even if the folder is damaged."""
    return next((k.folder for k in kinds.values() if k.folder and k.folder.resembles(path)), None)


def loose_entries(folder: Path, kinds: Kinds) -> tuple[list[Path], list[Check]]:
    """List the entry files in an ordinary folder, and warn of all else that may hold a result."""
    entries, passed_over = [], {}
    for path in sorted(folder.iterdir()):
        if path.is_dir():
            if not path.name.startswith(".") and any(path.glob("*.json")):
                passed_over[path] = "it is a folder, and was not checked: name its path too"
        elif path.suffix.lower() != ".json":
            continue
        elif _may_be_entry(path, kinds):
            entries.append(path)
        else:
            passed_over[path] = "it is no entry, and was not checked"
    if not entries:
        raise UsageError(f"{folder} holds no ledger, snapshot, {MANIFEST} or entry")
    return entries, [Check(str(p), "files", Status.WARNING, why) for p, why in passed_over.items()]


def why_unreadable(path: Path) -> str | None:
    """Say why a file is not JSON, if it is not."""
    try:
        documents.parse(documents.read_bytes(path), path.name)
    except LedgerError as error:
        return str(error)
    return None


def _may_be_entry(path: Path, kinds: Kinds) -> bool:
    """An entry that is cut short or damaged beyond recognition must not be passed over."""
    if "__sha256_" in path.name or why_unreadable(path):
        return True
    return bool(file_format(path, kinds)) or proofs.resembles_proof(path)


def enclosed_results(part: Part, kinds: Kinds) -> list[Path]:
    """List the results under a plain manifest, which shows only that their bytes are unchanged."""
    top, names = part.objects.folder, part.manifest.files if part.manifest else ()
    folders = {top / parent for name in names for parent in Path(name).parents}
    files = [top / name for name in names if _holds_results(top / name, kinds)]
    return sorted([*files, *(folder for folder in folders if folder_format(folder, kinds))])


def _holds_results(path: Path, kinds: Kinds) -> bool:
    try:
        with failing_closed():
            if path.suffix.lower() == ".zip":
                with zipfile.ZipFile(path) as archive:
                    mark = f"{bag.SNAPSHOT}/{snapshots.DESCRIPTION}"
                    return any(name.endswith(mark) for name in archive.namelist())
            if path.suffix.lower() != ".json":
                return False
            if foreign := file_format(path, kinds):
                return foreign.mark in documents.parse(documents.read_bytes(path), path.name)
            return proofs.is_proof(path)
    except LedgerError:
        return False  # What cannot be read states no result.
