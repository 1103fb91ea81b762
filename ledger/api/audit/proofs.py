"""Writing proofs of inclusion, and entry files that carry a result's whole lineage."""

from pathlib import Path

from ledger import records
from ledger.api.sources import Source, open_source
from ledger.api.workspace import Workspace
from ledger.disk import files
from ledger.errors import LedgerError, UsageError
from ledger.release import proofs, snapshots
from ledger.release.location import PathLike
from ledger.results import Outcome
from ledger.store.log import Log

_SMALL_BYTES = 2**20


def prove(
    target: str,
    *,
    out: PathLike | None = None,
    lineage: bool = False,
    release_dir: PathLike | None = None,
    ledger: PathLike | None = None,
) -> Outcome:
    """Write one file that shows that a result, file or frozen number is in the signed log.

    With `lineage` it carries all that a result rests on, so that `verify --full` can check it.
    """
    with open_source(release_dir, ledger) as source:
        subject, data = _build(source, target, lineage)
    path = Path(out or f"{subject.replace('/', '_')[:120]}.proof.json")
    if path.exists() and not proofs.is_proof(path):
        raise UsageError(f"{path} exists and is not a proof, so it is not replaced")
    files.write(path, data)
    facts = {"subject": subject, "path": str(path), "bytes": len(data)}
    return Outcome([f"Wrote {path} ({len(data):,} bytes). Check it with ledger verify."], facts)


def write_entry_file(workspace: Workspace, entry: str, path: Path) -> None:
    """Write a proof of a result that carries its whole lineage."""
    files.write(path, _build(workspace.source, entry, lineage=True)[1])


def _build(source: Source, target: str, lineage: bool) -> tuple[str, bytes]:
    if not isinstance(source.log, Log):
        raise UsageError("a proof is made from a ledger or a snapshot, not from another proof")
    found = source.resolve_or_number(target)
    if isinstance(found, tuple):
        if lineage:
            raise UsageError("a frozen number rests on its whole snapshot: share that")
        subject, record, digests = target, found[0], {found[0].outputs[snapshots.NUMBERS]}
    else:
        record = found.record
        if retraction := source.retraction(record):
            raise LedgerError(f"{found.label} is retracted: {retraction.parameters['reason']}")
        is_result = found.label in source.results(record)
        subject = found.label if is_result else found.digest
        small = {d for name, d in record.outputs.items() if record.sizes[name] <= _SMALL_BYTES}
        digests = small if is_result else set()
    if lineage and not records.is_work(record):
        raise UsageError(f"{record.label} has no lineage")
    ancestors = source.with_ancestors(record) if lineage else None
    digests |= proofs.needed_objects(ancestors or ())
    contents = {digest: source.read(digest) for digest in digests}
    return subject, proofs.build(source.log, subject, record, ancestors, contents)
