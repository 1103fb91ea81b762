"""Writing proofs of inclusion, and entry files that carry a result's whole lineage."""

from pathlib import Path

from ledger import records
from ledger.api.inspect import rating
from ledger.api.sources import Source, open_source
from ledger.api.workspace import Workspace
from ledger.checks import Standing
from ledger.disk import files
from ledger.errors import LedgerError, UsageError
from ledger.release import proofs, snapshots
from ledger.release.location import PathLike
from ledger.results import Outcome
from ledger.store.log import Log
from verifier.engine.links import Cause, Link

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
        subject, data, link = _build(source, target, lineage)
    path = Path(out or f"{subject.replace('/', '_')[:120]}.proof.json")
    if path.exists() and not proofs.is_proof(path):
        raise UsageError(f"{path} exists and is not a proof, so it is not replaced")
    files.write(path, data)
    facts = {"subject": subject, "path": str(path), "bytes": len(data)}
    lines = [
        f"Standing: {link.standing} (weakest link: {link}).",
        f"Wrote {path} ({len(data):,} bytes). Check it with ledger verify.",
    ]
    # A proof holds too little of the log to show these doubts to its reader.
    is_doubted = link.cause in (Cause.DOUBTED, Cause.EDITED)
    warnings = [f"{subject} is only {link.standing} ({link})"] if is_doubted else []
    return Outcome(lines, facts | link.facts() | {"warnings": warnings})


def write_entry_file(workspace: Workspace, entry: str, path: Path) -> None:
    """Write a proof of a result that carries its whole lineage."""
    files.write(path, _build(workspace.source, entry, lineage=True)[1])


def _build(source: Source, target: str, lineage: bool) -> tuple[str, bytes, Link]:
    if not isinstance(source.log, Log):
        raise UsageError("a proof is made from a ledger or a snapshot, not from another proof")
    found = source.resolve_or_number(target)
    if isinstance(found, tuple):
        if lineage:
            raise UsageError("a frozen number rests on its whole snapshot: share that")
        subject, record, digests = target, found[0], {found[0].outputs[snapshots.NUMBERS]}
        case = rating.whole_case(source, target)
        link = rating.of_number(case, record, target)[0].link
    else:
        case = rating.case_around(source, found)
        record, link = found.record, rating.of_target(case, found).link
        if retraction := case.lineage.retractions.get(record.digest):
            raise LedgerError(f"{found.label} is retracted: {retraction.parameters['reason']}")
        is_result = found.label in source.results(record)
        subject = found.label if is_result else found.digest
        small = {d for name, d in record.outputs.items() if record.sizes[name] <= _SMALL_BYTES}
        digests = small if is_result else set()
    if link.standing is Standing.UNSOUND and link.cause is not Cause.DOUBTED:
        raise LedgerError(f"no proof is made of {target}, which is unsound ({link})")
    if lineage and not records.is_work(record):
        raise UsageError(f"{record.label} has no lineage")
    ancestors = case.lineage.with_ancestors([record]) if lineage else None
    digests |= proofs.needed_objects(ancestors or ())
    contents = {digest: source.read(digest) for digest in digests}
    return subject, proofs.build(source.log, subject, record, ancestors, contents), link
