"""Copies a ledger to or from another place. Missing objects go first, and the checkpoint last."""

import contextlib
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

from ledger import records
from ledger.api.registry import kinds
from ledger.api.workspace import Workspace
from ledger.checks import Status
from ledger.disk import documents, files, schemas
from ledger.errors import AbsentError, LedgerError, UsageError
from ledger.output.progress import track
from ledger.output.text import count
from ledger.release import location
from ledger.release.location import PathLike
from ledger.results import Outcome
from ledger.signing import note
from ledger.signing.keys import PublicKey, SigningKey
from ledger.store import checkpoints, lock, log, merkle, objects, remotes
from ledger.store.lineage import Lineage
from ledger.store.objects import Objects
from ledger.store.remotes import Remote
from ledger.store.staging import Staging
from ledger.versions import FORMAT
from verifier.engine.staleness import Timeline
from verifier.integrity.demands import read_trust
from verifier.integrity.history import History, check_log
from verifier.integrity.trust import Trust, check_signers

_Value = TypeVar("_Value")

_TRANSFERS = 8
_RACES = 5
_DIVERGED = "the two histories have diverged, and neither was changed: run ledger pull --rebase"


@dataclass(frozen=True)
class _Head:
    """A checkpoint and the lines that hash to its root. Its signatures are not yet checked."""

    signed: bytes = b""
    lines: bytes = b""

    @property
    def size(self) -> int:
        return len(self.lines) // log.LINE


@dataclass(frozen=True)
class _Moved:
    records: int
    objects: int
    ahead: int = 0
    """Only the receiving side has this many records."""
    dropped: int = 0
    contested: Sequence[str] = ()
    """Both sides wrote these paths, with different bytes."""


@dataclass(frozen=True)
class _Request:
    remote: Remote
    trusted: Sequence[PublicKey] | None = None
    rebaser: Workspace | None = None
    """If this is given, its key may sign a rebased log."""


def push(url: PathLike, *, ledger: PathLike | None = None) -> Outcome:
    """Copy the ledger to a folder or an s3:// URL, if that only appends to what is there."""
    workspace = Workspace(ledger)
    location.require_format(workspace.folder)
    with remotes.connect(str(url)) as remote:
        if isinstance(remote, remotes.Bucket):
            workspace.log.refresh()
            moved = _upload(workspace.log, remote)
        elif isinstance(remote, remotes.Folder):
            request = _Request(remotes.Folder(workspace.folder))
            moved = _receive(Workspace(remote.path).folder, request)
        else:
            raise UsageError("a web server can only be pulled from: push to a folder or to S3")
    lines = [f"Pushed {count(moved.records, 'record')} and {count(moved.objects, 'object')}."]
    if moved.ahead:
        lines.append(f"The remote has {count(moved.ahead, 'record')} more: run ledger pull.")
    return Outcome(lines, {"records": moved.records, "objects": moved.objects})


def pull(
    url: PathLike,
    *,
    rebase: bool = False,
    trust: PathLike | Sequence[PathLike] | None = None,
    ledger: PathLike | None = None,
    key: PathLike | None = None,
) -> Outcome:
    """Check another copy's signatures and digests, and take what it adds.

    Damaged objects are mended. With `rebase`, our own new records go after the remote's.
    """
    workspace, trusted = Workspace(ledger, key), read_trust(trust)
    with remotes.connect(str(url)) as remote:
        if isinstance(remote, remotes.Folder):
            remote = remotes.Folder(location.inside(files.existing(remote.path)))
        moved = _receive(workspace.folder, _Request(remote, trusted, workspace if rebase else None))
    with workspace.locked():
        workspace.log.write_cache()
        workspace.tables.store()
    lines = [f"Pulled {count(moved.records, 'record')} and {count(moved.objects, 'object')}."]
    if moved.ahead:
        unpushed = count(moved.ahead, "record")
        lines.append(f"The remote lacks {unpushed} of this copy: run ledger push.")
    if moved.dropped:
        lines.append("A freeze counts the records before it, so none was moved: freeze again.")
    warnings = [
        f"both copies wrote {path}, with different bytes. This copy's version is now the latest, "
        "and supersedes the remote's: run ledger status to see what rests on that"
        for path in moved.contested
    ]
    lines += [f"Warning: {warning}." for warning in warnings]
    facts = {"records": moved.records, "objects": moved.objects, "ahead": moved.ahead}
    return Outcome(lines, facts | ({"warnings": warnings} if warnings else {}))


def _head(remote: Remote) -> _Head:
    def read(name: str, limit: int) -> bytes:
        try:
            return remotes.read(remote, name, limit)
        except remotes.ForbiddenError as error:
            if name in (log.CHECKPOINT, log.LOG):
                raise
            raise AbsentError(str(error)) from error  # A sound copy may well lack the others.

    with contextlib.suppress(AbsentError):  # A snapshot has none.
        marker = read(location.MARKER, note.MAX_BYTES)
        schemas.load_versioned(marker, "ledger", f"the remote's {location.MARKER}")
    signed, lines = log.read_head(read)
    claimed = checkpoints.unverified(signed)
    lines = log.committed(lines, claimed.size)
    if merkle.root(checkpoints.leaves(log.split(lines))) != claimed.root:
        raise LedgerError("the log does not match its checkpoint")
    return _Head(signed, lines)


def _shared(ours: _Head, theirs: _Head) -> int:
    """Count the records that two logs have in common at their start."""
    pairs = zip(log.split(ours.lines), log.split(theirs.lines), strict=False)
    shared = next((n for n, (a, b) in enumerate(pairs) if a != b), min(ours.size, theirs.size))
    if ours.size and theirs.size and not shared:
        one, other = (checkpoints.unverified(head.signed).origin for head in (ours, theirs))
        raise LedgerError(f"{one} and {other} are different ledgers: name a new place for the copy")
    return shared


def _receive(folder: Path, request: _Request) -> _Moved:
    if not location.is_ledger(folder):
        try:
            with files.new_folder(folder) as partial:
                location.mark(partial)
                if folder.name == location.FOLDER:
                    location.keep_from_git(partial)
                return _take(partial, _Head(), request)
        except OSError:
            if not location.is_ledger(folder):  # If it is one now, another process made it first.
                raise
    location.require_format(folder)
    with lock.held(folder):
        return _take(folder, _head(remotes.Folder(folder)), request)


def _take(folder: Path, ours: _Head, request: _Request) -> _Moved:
    remote, rebaser = request.remote, request.rebaser
    theirs, store = _head(remote), Objects(folder)
    shared = _shared(ours, theirs)
    diverged = shared < min(ours.size, theirs.size)
    if diverged and not rebaser:
        raise LedgerError(_DIVERGED)
    with Staging(store) as staging:
        envelopes = dict.fromkeys(log.split(theirs.lines), documents.MAX_BYTES)
        copied = _fetch(envelopes, remote, store, staging)
        history = _verified(theirs, staging, request.trusted)
        sizes = _sizes(history.records)
        # Where no record is taken, the remote may be a partial snapshot that mends what it can.
        copied += _fetch(sizes, remote, store, staging, required=theirs.size > shared)
        for digest, size in sizes.items():
            if staging.size(digest) not in (None, size):
                raise LedgerError(f"object {digest} does not have the size that its record states")
        head, ahead, dropped, contested = theirs, ours.size - shared, 0, list[str]()
        if diverged and rebaser:
            own = log.split(ours.lines)[shared:]
            origin = checkpoints.new_origin(history.authority.origin)
            head, dropped = _rebased(theirs, history, own, store, rebaser.key, origin)
            rebaser.log.refresh()
            contested = _contested(list(rebaser.log.records()), history.records)
            ahead = head.size - theirs.size
            files.write(folder / log.SIGNS_AS, f"{origin}\n".encode())
        staging.commit()
    if theirs.size > shared:
        log.publish(folder, ours.lines, head.lines, head.signed)
    return _Moved(theirs.size - shared, copied, ahead, dropped, contested)


def _contested(ours: Sequence[records.Record], theirs: Sequence[records.Record]) -> list[str]:
    """List the paths to which each side's own records gave different bytes."""
    common = {record.digest for record in ours} & {record.digest for record in theirs}
    mine, other = (
        Timeline(Lineage([r for r in side if r.digest not in common]), kinds()).latest
        for side in (ours, theirs)
    )
    return sorted(p for p in mine.keys() & other.keys() if mine[p].digest != other[p].digest)


def _verified(head: _Head, staging: Staging, trusted: Sequence[PublicKey] | None) -> History:
    history = check_log("", head.signed, head.lines, staging.read)
    signers = {*history.checkpoint_signers, *(k for r in history.records for k in r.signers)}
    for check in (*history.checks, *check_signers("", signers, Trust(trusted, history.authority))):
        if check.status is Status.FAILED:
            raise LedgerError(f"the copy fails the check of its {check.check}: {check.detail}")
    return history


def _sizes(history: Iterable[records.Record]) -> dict[str, int]:
    sizes: dict[str, int] = {}
    for record in history:
        for name, digest in record.outputs.items():
            if sizes.setdefault(digest, record.sizes[name]) != record.sizes[name]:
                raise LedgerError(f"{record.label} and an earlier one differ on the size of {name}")
    return sizes


def _fetch(
    sizes: Mapping[str, int],
    remote: Remote,
    store: Objects,
    staging: Staging,
    *,
    required: bool = True,
) -> int:
    def fetch(digest: str) -> bool:
        try:
            chunks = remotes.bounded(remote, objects.place(digest), sizes[digest])
            if staging.put_chunks(chunks)[0] != digest:
                raise LedgerError(f"the copy's object {digest} is damaged")
        except AbsentError:
            if required:
                raise
            return False
        return True

    return sum(_copy_each(fetch, [d for d in sizes if not store.holds(d)]))


def _rebased(
    theirs: _Head,
    history: History,
    own: Sequence[str],
    store: Objects,
    key: SigningKey,
    origin: str,
) -> tuple[_Head, int]:
    """Append our records to their log, and count those left out. No record is signed again."""
    digests, dropped = dict.fromkeys(history.digests), set[str]()
    for digest in own:
        if digest in digests:
            continue
        try:
            record = history.authority.admit(store.read(digest), len(digests), digest)
        except LedgerError as error:
            raise LedgerError(f"cannot rebase, and nothing was changed: {error}") from error
        if record.step == records.FREEZE or (
            record.step == records.RETRACT and record.parameters["record"] in dropped
        ):
            dropped.add(digest)
        else:
            digests[digest] = None
    if len(digests) == theirs.size:
        return theirs, len(dropped)
    if key.public not in history.authority.active:
        raise UsageError(f"the key {key.public.id} may not sign the rebased log: give --key")
    root = merkle.root(checkpoints.leaves(digests))
    signed = checkpoints.Checkpoint(origin, len(digests), root).signed(key)
    return _Head(signed, log.join(digests)), len(dropped)


def _upload(ledger: log.Log, bucket: remotes.Bucket) -> _Moved:
    """Push to S3, and start again if another push replaced the checkpoint in the meantime."""
    ours, before = _Head(ledger.signed_checkpoint, ledger.lines), None
    for _ in range(_RACES):
        present = bucket.sizes("")
        theirs = _head(bucket) if log.CHECKPOINT in present else _Head()
        if theirs == before:
            raise LedgerError(
                "the server refuses to replace the checkpoint (status 412), though nobody changed "
                "it: push needs a server with conditional writes. No history was changed"
            )
        if moved := _try_upload(ledger, ours, theirs, present, bucket):
            return moved
        before = theirs
    raise LedgerError(f"other pushes came first {_RACES} times: push again")


def _try_upload(
    ledger: log.Log, ours: _Head, theirs: _Head, present: Mapping[str, int], bucket: remotes.Bucket
) -> _Moved | None:
    shared = _shared(ours, theirs)
    if shared < min(ours.size, theirs.size):
        raise LedgerError(_DIVERGED)
    sizes = _sizes(ledger.records())
    missing = [d for d, size in sizes.items() if present.get(objects.place(d)) != size]
    missing += [d for d in log.split(ours.lines) if objects.place(d) not in present]
    _copy_each(lambda d: bucket.put(objects.place(d), ledger.objects.path(d)), missing)
    if ours.size > shared:
        bucket.put(location.MARKER, documents.dump({"format": FORMAT}))
        # Named by its root, so that a push which loses the race cannot damage the winner's log.
        bucket.put(log.name_by_root(ours.signed), ours.lines)
        if not bucket.swap(log.CHECKPOINT, ours.signed):
            return None
        if theirs.size:
            bucket.delete(log.name_by_root(theirs.signed))
    return _Moved(ours.size - shared, len(missing), theirs.size - shared)


def _copy_each(copy: Callable[[str], _Value], digests: Collection[str]) -> list[_Value]:
    with ThreadPoolExecutor(_TRANSFERS) as pool:  # At a fault, map cancels what has not started.
        return list(track(pool.map(copy, digests), "Copying", len(digests), after=0.5))
