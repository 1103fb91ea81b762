"""`ledger import` brings another tool's evidence into the ledger."""

from pathlib import Path

from ledger.api.registry import kinds
from ledger.api.workspace import Workspace
from ledger.disk.files import existing
from ledger.errors import UsageError
from ledger.kinds import ForeignFiles
from ledger.release.location import PathLike
from ledger.results import Result
from ledger.runtime.executor import Executor
from verifier.engine.paths import file_format, folder_format


def import_evidence(
    *paths: PathLike,
    manifest: PathLike | None = None,
    jobs: int | None = None,
    scheduler: str | None = None,
    ledger: PathLike | None = None,
    key: PathLike | None = None,
) -> Result:
    """Check another tool's release, or any number of its result files, and store them.

    A release must pass `verify --full`. A file is stored, right or wrong, with its verdict.
    """
    given = [existing(path) for path in paths]
    if not given:
        raise UsageError(f"name {' or '.join(_descriptions())}")
    workspace = Workspace(ledger, key)
    workspace.require_writable()
    if layout := next(filter(None, (folder_format(path, kinds()) for path in given)), None):
        if len(given) > 1:
            raise UsageError(f"import {layout.description} on its own")
        if workspace.folder.resolve().is_relative_to(given[0].resolve()):
            fault = f"a ledger inside {given[0]} would break its manifest"
            raise UsageError(f"{fault}: name another with --ledger")
        return layout.store(given[0], existing(manifest) if manifest else None, workspace)
    if manifest:
        raise UsageError("--manifest goes with the folder of a release")
    found = [pair for path in given for pair in _result_files(path)]
    if any(form is not found[0][1] for _, form in found):
        raise UsageError("these files come from several tools: import each tool's on their own")
    with Executor(jobs, scheduler) as executor:
        return found[0][1].store([file for file, _ in found], workspace, executor)


def _result_files(path: Path) -> list[tuple[Path, ForeignFiles]]:
    files = sorted(path.glob("*.json")) if path.is_dir() else [path]
    if found := [(file, form) for file in files if (form := file_format(file, kinds()))]:
        return found
    known = " nor ".join(_descriptions())
    raise UsageError(f"{path} is neither {known}: record other files with ledger add")


def _descriptions() -> list[str]:
    return [f.description for kind in kinds().values() for f in (kind.folder, kind.files) if f]
