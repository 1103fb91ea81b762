"""Getting stored bytes back out."""

import shutil
from collections.abc import Collection
from pathlib import Path
from typing import BinaryIO

from ledger.api.sources import open_source
from ledger.disk import files, names
from ledger.errors import UsageError
from ledger.output.text import count
from ledger.release import location
from ledger.release.location import PathLike
from ledger.results import Outcome


def get(
    target: str, *, release_dir: PathLike | None = None, ledger: PathLike | None = None
) -> bytes:
    """Return the bytes of a stored object, after checking them against its digest."""
    with open_source(release_dir, ledger) as source:
        return source.objects.path(source.resolve(target).digest).read_bytes()


def stream(
    target: str, output: BinaryIO, release_dir: PathLike | None, ledger: PathLike | None
) -> None:
    """Copy an object of any size to `output`. Nothing is written until all of it is checked."""
    with open_source(release_dir, ledger) as source:
        path = source.objects.path(source.resolve(target).digest)
        with path.open("rb") as file:
            shutil.copyfileobj(file, output)


def restore(
    target: str,
    destination: PathLike = ".",
    *,
    tree: bool = False,
    release_dir: PathLike | None = None,
    ledger: PathLike | None = None,
) -> Outcome:
    """Write an object to a file or, with `tree`, its step's inputs and outputs to a folder.

    A file that exists with other content is never replaced.
    """
    top = Path(destination)
    with open_source(release_dir, ledger) as source:
        found = source.resolve(target)
        if tree:
            named = {**found.record.inputs, **found.record.outputs}
            names.check_all(named, found.record.label)
            _refuse_unsafe(named, top)
            wanted = {top / name: digest for name, digest in named.items()}
        else:
            wanted = {top: found.digest}
        for path, digest in wanted.items():
            if path.exists() and (not path.is_file() or files.hash_file(path)[0] != digest):
                raise UsageError(f"{path} exists with other content, and is not replaced")
        stored = {path: source.objects.path(d) for path, d in wanted.items() if not path.exists()}
        for path, original in stored.items():
            with files.new_file(path, durable=False) as partial:
                shutil.copyfile(original, partial)
    listed = [{"path": str(path), "sha256": digest} for path, digest in wanted.items()]
    return Outcome([f"Restored {count(len(wanted), 'file')} to {top}."], {"files": listed})


def _refuse_unsafe(named: Collection[str], top: Path) -> None:
    for name in named:
        path = top / name
        if not {".git", location.FOLDER}.isdisjoint(name.casefold().split("/")):
            raise UsageError(f"{path} lies in .git or {location.FOLDER}, and is not written")
        if not path.resolve().is_relative_to(top.resolve()):
            raise UsageError(f"{path} leads through a link to outside {top}")
        if any(parent.as_posix() in named for parent in Path(name).parents):
            raise UsageError(f"{path} lies under a name that the record gives to a file")
