"""Making a ledger, and adding files to it."""

import re
from collections.abc import Mapping, Sequence
from pathlib import Path

from ledger import records
from ledger.api.record.retracting import has_retractions, refuse_retracted, retracted_among
from ledger.api.workspace import Workspace
from ledger.disk import files
from ledger.disk.walking import IGNORED, collect
from ledger.errors import UsageError
from ledger.output.text import count
from ledger.records import Step
from ledger.release import location
from ledger.release.location import PathLike
from ledger.results import Outcome
from ledger.runtime import collector
from verifier.engine import premises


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
    lines = [line]
    if workspace.folder.name == location.FOLDER:
        location.keep_from_git(workspace.folder)
        lines.append(
            "Git ignores it, since two signed logs cannot be merged. Commit your scripts and "
            "suite, and share the ledger with ledger push and pull. If git tracks it already: "
            "git rm -r --cached .ledger"
        )
    return Outcome(lines, {"created": created, **facts})


@collector.paused()
def add(
    *paths: PathLike,
    ignore: Sequence[str] = (),
    message: str = "",
    ledger: PathLike | None = None,
    key: PathLike | None = None,
    reinstate: str | None = None,
) -> Outcome:
    """Copy files and folders into the ledger as one signed record, and mend damaged copies.

    Retracted bytes are refused, unless `reinstate` gives the public reason why they are right.
    """
    workspace = Workspace(ledger, key)
    found = collect(paths, [*IGNORED, *ignore], workspace.folder)
    notes = {"message": message} if message else {}
    step = Step(records.ADD, found, notes=notes | _reinstatement(workspace, found, reinstate))
    [record] = workspace.append([step])
    size = sum(record.sizes.values())
    listed = [
        {"name": name, "sha256": digest, "bytes": record.sizes[name]}
        for name, digest in record.outputs.items()
    ]
    lines = [f"{file['sha256']}  {file['name']}" for file in listed] if len(listed) <= 20 else []
    lines.append(f"Record {record.index} holds {count(len(listed), 'file')}, {size:,} bytes.")
    return Outcome(lines, {"record": record.digest, "index": record.index, "files": listed})


def _reinstatement(
    workspace: Workspace, found: Mapping[str, Path], reason: str | None
) -> dict[str, object]:
    """Give the notes by which an `add` brings retracted bytes back, or refuse those bytes."""
    if reason is not None and not reason.strip():
        raise UsageError("--reinstate needs a reason")
    hashed = found if has_retractions(workspace) else {}
    digests = {name: files.hash_file(path)[0] for name, path in hashed.items()}
    if reason is None:
        refuse_retracted(workspace, digests)
        return {}
    barred = retracted_among(workspace, digests).values()
    retracted = sorted({each.record.digest for withdrawals in barred for each in withdrawals})
    if not retracted:
        raise UsageError("none of these files is retracted: leave out --reinstate")
    return {premises.REINSTATES: retracted, premises.REASON: reason}
