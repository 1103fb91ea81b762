"""Making a ledger, adding files to it, and retracting what is wrong."""

import fnmatch
import os
import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from ledger import records
from ledger.api.workspace import Workspace
from ledger.disk import files, names
from ledger.errors import LedgerError, UsageError
from ledger.output.progress import note
from ledger.output.text import count
from ledger.records import Record, Step
from ledger.release import location
from ledger.release.location import PathLike
from ledger.results import Outcome
from ledger.store import lineage

MAX_FILES = 200_000
IGNORED = (".git", location.FOLDER, ".venv", "__pycache__", ".DS_Store", f"{files.PARTIAL}*")


def init(
    ledger: PathLike | None = None, *, origin: str | None = None, key: PathLike | None = None
) -> Outcome:
    """Make a ledger: `.ledger` in the working folder, unless another place is named."""
    if origin is not None and not re.fullmatch("[!-*,-~]{1,200}", origin):
        raise UsageError("an origin is up to 200 ASCII characters, with no space and no +")
    workspace = Workspace(location.named(ledger) or location.FOLDER, key)
    created = not workspace.exists and workspace.create(origin)
    first = workspace.source.record(0)
    if origin and origin != first.origin:
        raise UsageError(f"{workspace.folder} is already the ledger {first.origin}")
    start = "Made the ledger" if created else "There is already the ledger"
    signer = first.signers[0].id
    line = f"{start} {first.origin} in {workspace.folder}, with the key {signer}."
    facts = {"ledger": str(workspace.folder), "origin": first.origin, "key": signer}
    return Outcome([line], {"created": created, **facts})


def add(
    *paths: PathLike,
    ignore: Sequence[str] = (),
    message: str = "",
    ledger: PathLike | None = None,
    key: PathLike | None = None,
) -> Outcome:
    """Copy files and folders into the ledger as one signed record, and mend damaged copies."""
    workspace = Workspace(ledger, key)
    found = collect(paths, [*IGNORED, *ignore], workspace.folder)
    step = Step(records.ADD, found, notes={"message": message} if message else {})
    [record] = workspace.append([step])
    size = sum(record.sizes.values())
    listed = [
        {"name": name, "sha256": digest, "bytes": record.sizes[name]}
        for name, digest in record.outputs.items()
    ]
    lines = [f"{file['sha256']}  {file['name']}" for file in listed] if len(listed) <= 20 else []
    lines.append(f"Record {record.index} holds {count(len(listed), 'file')}, {size:,} bytes.")
    return Outcome(lines, {"record": record.digest, "index": record.index, "files": listed})


def collect(paths: Sequence[PathLike], ignore: Sequence[str], ledger: Path) -> dict[str, Path]:
    """Find the files to add. Each is named relative to the working folder, if it lies under it."""
    ignored = re.compile("|".join(fnmatch.translate(glob.rstrip("/")) for glob in ignore))
    found: dict[str, Path] = {}
    for given in paths:
        top = Path(os.path.abspath(files.existing(given)))  # noqa: PTH100 (a link keeps its name)
        prefix = top.relative_to(Path.cwd() if top.is_relative_to(Path.cwd()) else top.parent)
        for name, path in _walk(top, prefix.as_posix(), ignored, str(ledger)):
            if found.setdefault(name, path) is not path and found[name] != path:
                raise UsageError(f"{found[name]} and {path} would both be named {name}")
            if len(found) > MAX_FILES:
                raise UsageError(f"one record holds at most {MAX_FILES:,} files: add them in parts")
    if not found:
        raise UsageError("there are no files to add")
    names.check_all(found, "cannot add these files")
    return found


def retract(
    target: str,
    *,
    reason: str,
    cascade: bool = False,
    ledger: PathLike | None = None,
    key: PathLike | None = None,
) -> Outcome:
    """Retract the step that made a result or file; with `cascade`, all that rests on it too."""
    if not reason.strip():
        raise UsageError("a retraction needs a reason")
    workspace = Workspace(ledger, key)
    with workspace.locked() as source:
        found = source.resolve(target)
        wrong = [found.record] if found.is_record else source.made_by(found.digest)
        if not wrong or source.retraction(wrong[0]):
            raise UsageError(f"{found.label} is already retracted")
        for record in wrong:
            if record.step in records.HOUSEKEEPING:
                raise UsageError(f"{record.label} governs the log, and cannot be retracted")
            if record.step == records.ADD and len(record.outputs) > 1 and not found.is_record:
                raise UsageError(
                    f"{found.label} is one of {len(record.outputs)} files in {record.label}: "
                    f"retract @{record.index}, then add the good ones again"
                )
        orphans = _orphans(list(source.log.records()), wrong)
        chosen = [*wrong, *orphans] if cascade else wrong
        workspace.append(
            [records.housekeeping(records.RETRACT, record=r.digest, reason=reason) for r in chosen]
        )
    lines = [f"Retracted {record.label}." for record in chosen]
    if orphans and not cascade:
        places = ", ".join(f"@{record.index}" for record in orphans[:10])
        lines.append(
            f"verify --full now fails {count(len(orphans), 'record')} resting on it ({places}). "
            "Retract those with --cascade, or run the step again."
        )
    facts = {
        "retracted": [record.digest for record in chosen],
        "dependents": [] if cascade else [record.digest for record in orphans],
    }
    return Outcome(lines, facts)


def _orphans(history: Sequence[Record], wrong: Sequence[Record]) -> list[Record]:
    live, gone = lineage.Lineage(history).live, {record.index for record in wrong}
    after = lineage.unsupported([record for record in live if record.index not in gone])
    tainted = {digest for record in wrong for digest in record.outputs.values()}
    orphans = []
    for index, lacking in sorted(after.items()):
        if not tainted.isdisjoint(lacking):
            orphans.append(history[index])
            tainted.update(history[index].outputs.values())
    return orphans


def _walk(
    top: Path, prefix: str, ignored: re.Pattern[str], ledger: str
) -> Iterator[tuple[str, Path]]:
    if not top.is_dir():
        if not top.is_file():
            raise LedgerError(f"{top} is not a regular file")
        yield prefix, top
        return
    entries = list(os.scandir(top))
    if not entries:
        note(f"The folder {prefix} is empty, and only files are recorded.")
    for entry in entries:
        name = f"{prefix}/{entry.name}".removeprefix("./")
        if ignored.match(entry.name) or ignored.match(name) or entry.path == ledger:
            continue
        if entry.is_symlink():
            raise LedgerError(f"{name} is a link: add what it points to, or give --ignore")
        if entry.is_file():
            yield name, top / entry.name
        else:
            yield from _walk(top / entry.name, name, ignored, ledger)
