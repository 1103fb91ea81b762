"""The programs section of the report."""

from pathlib import Path
from typing import Any

from ledger.api.sources import Source


def of_folder(folder: Path, manifest: Path | None) -> dict[str, Any] | None:
    return None


def of_source(source: Source) -> dict[str, Any] | None:
    return None
