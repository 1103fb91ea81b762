"""`ledger import`: brings another tool's evidence into the ledger."""

from pathlib import Path

from ledger.api.chemistry.qencode import entries as qencode
from ledger.api.programs import benchmarks
from ledger.api.workspace import Workspace
from ledger.disk.files import existing
from ledger.errors import UsageError
from ledger.formats.programs.layout import is_checkout
from ledger.release.location import PathLike
from ledger.results import Result
from ledger.runtime.executor import Executor


def import_evidence(
    *paths: PathLike,
    manifest: PathLike | None = None,
    jobs: int | None = None,
    scheduler: str | None = None,
    ledger: PathLike | None = None,
    key: PathLike | None = None,
) -> Result:
    """Store one release in PQID-Bench's layout, or any number of QEncode's entries.

    A release must pass `verify --full`. An entry is stored, right or wrong, with its verdict.
    """
    given = [existing(path) for path in paths]
    if not given:
        raise UsageError("name a PQID-Bench folder, or QEncode's entry files")
    workspace = Workspace(ledger, key)
    workspace.require_writable()
    if any(map(is_checkout, given)):
        if len(given) > 1:
            raise UsageError("import a benchmark on its own")
        if workspace.folder.resolve().is_relative_to(given[0].resolve()):
            raise UsageError(
                f"a ledger inside {given[0]} would break its manifest: name another with --ledger"
            )
        return benchmarks.import_release(given[0], manifest, workspace)
    if manifest:
        raise UsageError("--manifest goes with a folder in PQID-Bench's layout")
    entries = [file for path in given for file in _entries(path)]
    with Executor(jobs, scheduler) as executor:
        return qencode.import_entries(entries, workspace, executor)


def _entries(path: Path) -> list[Path]:
    if not (found := qencode.entry_files(path)):
        raise UsageError(
            f"{path} is neither a PQID-Bench release nor QEncode's entries: "
            "record other files with ledger add"
        )
    return found
