"""Writes a snapshot's folder, and appends the record of its freeze to the log."""

import shutil
from collections import Counter
from dataclasses import replace
from pathlib import Path

import duckdb

from ledger import records, sql
from ledger.api.release import selection
from ledger.api.workspace import Workspace
from ledger.checks import exit_code
from ledger.errors import LedgerError, UnavailableError
from ledger.output.progress import track
from ledger.records import Step
from ledger.release import guide, manifest, numbers, snapshots
from ledger.release.snapshots import Snapshot
from ledger.signing import sshsig
from ledger.store import log, objects, rows
from ledger.store.objects import Objects
from verifier.integrity import inspection


def is_done(out: Path, workspace: Workspace, snapshot: Snapshot, frozen: numbers.Frozen) -> bool:
    """Tell whether `out` is this very freeze, whose command was cut off before it could say so."""
    if not snapshots.is_snapshot(out):
        return False
    [found] = inspection.of_release(out)
    last = workspace.log.size - 1
    snapshot = replace(snapshot, earlier=tuple(e for e in snapshot.earlier if e.record != last))
    return (
        exit_code(found.checks) == 0
        and found.snapshot is not None
        and found.records[-1] == workspace.log.record(last)
        and replace(found.snapshot, log_size=last + 1, tables={}) == snapshot
        and (out / snapshots.NUMBERS).read_bytes() == replace(frozen, log_size=last).dump()
    )


def write(
    folder: Path,
    workspace: Workspace,
    snapshot: Snapshot,
    frozen: numbers.Frozen,
    evidence: numbers.Evidence,
    chosen: selection.Selection,
    scratch: Path,
) -> None:
    """All that can fail on bad data comes before the record, so a refusal changes nothing."""
    store, history = workspace.log.objects, evidence.history
    digests = {*snapshot.in_scope(history), *(r.digest for r in history)} - set(snapshot.withheld)
    for digest in track(digests, "Copying", len(digests), after=0.5):
        _copy(digest, store, folder)
    public = replace(evidence, objects=snapshot.view(folder, history))
    snapshot = replace(snapshot, tables=_write_tables(public, folder, scratch))
    outputs = {snapshots.DESCRIPTION: snapshot.dump(), snapshots.NUMBERS: frozen.dump()}
    left_out = dict(Counter(record.step for record in chosen.left_out))
    notes = {"left_out": left_out} if left_out else {}
    [record] = workspace.append([Step(records.FREEZE, outputs, notes=notes)])
    for digest in (record.digest, *record.outputs.values()):
        _copy(digest, store, folder)
    fixed = outputs | snapshots.key_files(workspace.log.authority, workspace.key.public)
    fixed[log.LOG], fixed[log.CHECKPOINT] = workspace.log.lines, workspace.log.signed_checkpoint
    fixed[snapshots.ATTRIBUTES] = b"* -text\n"
    how_to_check = guide.render(workspace.log.records(), record, workspace.key.public)
    for name, data in (fixed | {snapshots.GUIDE: how_to_check}).items():
        (folder / name).write_bytes(data)
    (folder / manifest.SIGNATURE).write_bytes(sshsig.sign(manifest.write(folder), workspace.key))


def _copy(digest: str, store: Objects, folder: Path) -> None:
    copy = folder / objects.place(digest)
    copy.parent.mkdir(parents=True, exist_ok=True)
    shutil.copyfile(store.path(digest), copy)


def _write_tables(public: numbers.Evidence, folder: Path, scratch: Path) -> dict[str, list[str]]:
    """Write the tables from the published objects alone, so that no withheld row leaks into one."""
    derived, layout = public.derive(scratch), rows.layout(public.kinds)
    for gap in derived.gaps:
        if not isinstance(gap.error, UnavailableError):
            raise LedgerError(f"cannot publish {gap.record.label}: {gap.error}")
    (folder / "tables").mkdir()
    with sql.connect(threads=1) as connection:
        for name in derived.filled:
            path = folder / snapshots.table_file(name)
            try:
                sql.write_parquet(connection, derived.scans[name], path)
            except duckdb.Error as error:
                reason = str(error).splitlines()[0]
                raise LedgerError(f"cannot write table {name}: {reason}") from error
    return {name: list(layout[name]) for name in derived.filled}
