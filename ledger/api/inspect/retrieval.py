"""Getting stored bytes back out."""

import re
import shutil
from collections.abc import Collection, Mapping
from pathlib import Path
from typing import BinaryIO

from ledger.api.inspect import trees
from ledger.api.sources import Source, open_source
from ledger.disk import documents, files, names
from ledger.errors import UnavailableError, UsageError
from ledger.output.progress import note
from ledger.output.text import count
from ledger.release import location
from ledger.release.location import PathLike
from ledger.results import Outcome, Row

_LIKE_AN_ID = re.compile(r"@[0-9]+|(sha256:)?[0-9a-f]{4,}|.*\.[A-Za-z]\w*|.*__sha256_.*")


class _Incomplete(Outcome):
    @property
    def exit_code(self) -> int:
        return UnavailableError.exit_code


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
    """Write an object to a file or, with `tree`, to a folder with all that it was made from.

    With `tree`, the target may also be a frozen number or figure, or "." for the whole study.
    A file that exists with other content is never replaced.
    """
    top = Path(destination)
    with open_source(release_dir, ledger) as source:
        if tree:
            return _restore_tree(trees.lay_out(source, target), top, source)
        wanted = {top: source.resolve(target).digest}
        _copy(wanted, (), source)
    return Outcome([f"Restored 1 file to {top}."], {"files": _listed(wanted)})


def is_id(text: str, release_dir: PathLike | None, ledger: PathLike | None) -> bool:
    """Tell whether a lone argument of `get --tree` is meant as an id, and not as a destination."""
    if _LIKE_AN_ID.fullmatch(text):
        return True
    with open_source(release_dir, ledger) as source:
        try:
            trees.lay_out(source, text)
        except UsageError:
            return False
    return True


def _restore_tree(tree: trees.Tree, top: Path, source: Source) -> Outcome:
    names.check_all(tree.stored, "cannot restore these files")
    names.check_all(tree.folders, "cannot restore these folders")
    _refuse_unsafe({*tree.stored, *tree.folders}, tree.stored, top)
    withheld = [name for name, digest in tree.stored.items() if source.objects.absence(digest)]
    if len(withheld) == len(tree.stored):
        source.objects.path(tree.stored[withheld[0]])  # This raises the error that says why.
    wanted = {top / n: d for n, d in tree.stored.items() if not source.objects.absence(d)}
    _copy(wanted, {top / name for name in tree.executable}, source)
    for name in tree.folders:
        (top / name).mkdir(parents=True, exist_ok=True)
    derived = [path for name, text in tree.derived.items() if (path := _derive(top, name, text))]
    lines = [
        f"Restored {count(len(wanted), 'file')} to {top if top.parts else 'the working folder'}."
    ]
    lines += [f"Warning: {warning}." for warning in tree.warnings]
    if derived:
        lines.append(f"From the records, wrote {', '.join(path.name for path in derived)}.")
    if withheld:
        lines.append(
            f"The release does not hold {count(len(withheld), 'file')}, such as {withheld[0]}."
        )
    facts = {
        "files": _listed(wanted),
        "derived": list(map(str, derived)),
        "withheld": withheld,
        "warnings": tree.warnings,
    }
    return (_Incomplete if withheld else Outcome)(lines, facts)


def _copy(wanted: Mapping[Path, str], executable: Collection[Path], source: Source) -> None:
    """Check every object and every place first, so that a refusal writes nothing."""
    for path, digest in wanted.items():
        if path.exists() and (not path.is_file() or files.hash_file(path)[0] != digest):
            raise UsageError(f"{path} exists with other content, and is not replaced")
    stored = {path: source.objects.path(d) for path, d in wanted.items() if not path.exists()}
    for path, original in stored.items():
        mode = 0o777 if path in executable else 0o666
        with files.new_file(path, mode=mode, durable=False) as partial:
            shutil.copyfile(original, partial)


def _derive(top: Path, name: str, text: str) -> Path | None:
    """Write a file that follows from the records, but never in the place of the study's own."""
    data = text.encode(errors="backslashreplace")
    for path in (top / name, top / f"recorded-{name.removeprefix('recorded-')}"):
        if not (path.exists() or path.is_symlink()):
            files.write(path, data)
        if path.is_file() and files.hash_file(path)[0] == documents.sha256(data):
            return path
    note(f"{path} exists with other content, and is not replaced.")
    return None


def _listed(wanted: Mapping[Path, str]) -> list[Row]:
    return [{"path": str(path), "sha256": digest} for path, digest in wanted.items()]


def _refuse_unsafe(placed: Collection[str], named: Collection[str], top: Path) -> None:
    for name in placed:
        path = top / name
        if not {".git", location.FOLDER}.isdisjoint(name.casefold().split("/")):
            raise UsageError(f"{path} lies in .git or {location.FOLDER}, and is not written")
        if not path.resolve().is_relative_to(top.resolve()):
            raise UsageError(f"{path} leads through a link to outside {top}")
        if any(parent.as_posix() in named for parent in Path(name).parents):
            raise UsageError(f"{path} lies under a name that the record gives to a file")
