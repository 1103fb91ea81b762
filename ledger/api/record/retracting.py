"""Retracting what is wrong, and keeping retracted bytes from coming back unnoticed."""

from collections.abc import Mapping, Sequence

from ledger import records
from ledger.api.sources import Source
from ledger.api.workspace import Workspace
from ledger.errors import LedgerError, UsageError
from ledger.footprints import path_of
from ledger.output.text import count
from ledger.records import Record, Step
from ledger.release.location import PathLike
from ledger.results import Outcome
from ledger.store import lineage
from verifier.engine import premises
from verifier.engine.premises import Withdrawal


def retract(
    target: str,
    *,
    reason: str,
    cascade: bool = False,
    ledger: PathLike | None = None,
    key: PathLike | None = None,
) -> Outcome:
    """Retract the step that made a result or file; with `cascade`, all that rests on it too.

    The files that were only added together with a retracted file are kept, in a new record.
    """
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
        live = lineage.Lineage(list(source.log.records())).live
        shared = [] if found.is_record else [r for r in wrong if r.step == records.ADD]
        kept = {record.index: _bystanders(record, found.digest, live) for record in shared}
        orphans = _orphans(live, wrong, {d for files in kept.values() for d in files.values()})
        chosen = [*wrong, *orphans] if cascade else wrong
        steps = [
            records.housekeeping(records.RETRACT, record=r.digest, reason=reason) for r in chosen
        ]
        steps += [_keeping(r, kept[r.index], source) for r in shared if kept[r.index]]
        keepers = workspace.append(steps)[len(chosen) :]
    lines = [f"Retracted {record.label}." for record in chosen]
    lines += [
        f"Record {record.index} keeps {count(len(record.outputs), 'file')} added with it."
        for record in keepers
    ]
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


def has_retractions(workspace: Workspace) -> bool:
    """Tell whether anything was ever retracted. If not, no file need be hashed to find out."""
    try:
        return workspace.exists and bool(workspace.source.tables.retractions())
    except LedgerError:
        return False  # An `add` may be about to mend the ledger. If it is not, its write fails.


def retracted_among(
    workspace: Workspace, digests: Mapping[str, str]
) -> dict[str, Sequence[Withdrawal]]:
    """Find, by name, the files whose bytes are retracted and have not been reinstated."""
    if not has_retractions(workspace):
        return {}
    makers = workspace.source.makers(list(digests.values()))
    retractions = filter(None, map(workspace.source.retraction, makers))
    barred = premises.barred(lineage.Lineage([*makers, *retractions]))
    return {name: barred[digest] for name, digest in digests.items() if digest in barred}


def refuse_retracted(workspace: Workspace, digests: Mapping[str, str]) -> None:
    """Fail if one of these files, given as digests by name, has bytes that are retracted."""
    if found := retracted_among(workspace, digests):
        name = min(found)
        others = f" (so are {count(len(found) - 1, 'other file')})" if len(found) > 1 else ""
        raise LedgerError(
            f"{name} is retracted{others}, as {found[name][-1].message}. If it is right after "
            f"all, sign a reason that reviewers will see: ledger add {name} --reinstate REASON"
        )


def _bystanders(added: Record, wrong: str, live: Sequence[Record]) -> dict[str, str]:
    """Give the other files of an `add`, except old versions that no step has read."""
    later = [record for record in live if record.index > added.index]
    replaced = {path_of(r, name) for r in later if r.step == records.ADD for name in r.outputs}
    read = {digest for record in later for digest in record.inputs.values()}
    return {
        name: digest
        for name, digest in added.outputs.items()
        if digest != wrong and (path_of(added, name) not in replaced or digest in read)
    }


def _keeping(added: Record, files: Mapping[str, str], source: Source) -> Step:
    notes = {**added.notes, premises.KEEPS: [*premises.kept(added), added.digest]}
    paths = {name: source.objects.path(digest) for name, digest in files.items()}
    return Step(records.ADD, paths, notes=notes)


def _orphans(live: Sequence[Record], wrong: Sequence[Record], kept: set[str]) -> list[Record]:
    gone = {record.index for record in wrong}
    remaining = {record.index: record for record in live if record.index not in gone}
    tainted = {digest for record in wrong for digest in record.outputs.values()} - kept
    orphans = []
    for index, lacking in sorted(lineage.unsupported(list(remaining.values()), kept).items()):
        if not tainted.isdisjoint(lacking):
            orphans.append(remaining[index])
            tainted.update(remaining[index].outputs.values())
    return orphans
