"""Results that lie under a plain manifest, which shows only that their bytes did not change."""

import zipfile
from collections.abc import Iterable
from pathlib import Path

from ledger.disk import documents
from ledger.errors import LedgerError, failing_closed
from ledger.formats.programs.layout import is_checkout
from ledger.release import proofs, snapshots
from ledger.release.archives import bag


def results(folder: Path, listed: Iterable[str]) -> list[Path]:
    """The entry files, archives and benchmarks among the listed files."""
    paths = [folder / name for name in listed]
    homes = {path.parents[2] for path in paths if path.parent.parent.name == "artifacts"}
    return sorted([*filter(_holds_results, paths), *filter(is_checkout, homes)])


def _holds_results(path: Path) -> bool:
    try:
        with failing_closed():
            if path.suffix.lower() == ".zip":
                return _is_archive(path)
            return path.suffix.lower() == ".json" and (proofs.is_proof(path) or _is_foreign(path))
    except LedgerError:
        return False  # What cannot be read states no result.


def _is_archive(path: Path) -> bool:
    with zipfile.ZipFile(path) as archive:
        mark = f"{bag.SNAPSHOT}/{snapshots.DESCRIPTION}"
        return any(name.endswith(mark) for name in archive.namelist())


def _is_foreign(path: Path) -> bool:
    """Parsed, since the schema of such entries has all their words too."""
    from ledger.api.chemistry.qencode import entries

    if not entries.entry_files(path):
        return False
    return "schema_version" in documents.parse(documents.read_bytes(path), path.name)
