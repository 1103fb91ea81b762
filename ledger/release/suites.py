"""Suite files: TOML that says what to run, which numbers to freeze, and how to cite the release."""

import json
import re
import tomllib
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ledger.disk import documents, schemas
from ledger.disk.packaged import MANIFESTS
from ledger.errors import LedgerError, UsageError
from ledger.kinds import Number
from ledger.release import statements

MAX_BYTES = 2**20

_KEY_PART = r"""(?:[\w-]++|"(?:[^"\\\n]|\\.)*+"|'[^'\n]*+')"""
_DEEP_KEY = re.compile(
    rf"(?:^|[\[{{,])(?:[ \t]*+{_KEY_PART}[ \t]*+\.){{{documents.MAX_NESTING}}}", re.MULTILINE
)


@dataclass(frozen=True)
class StatedFigure:
    name: str
    file: str
    description: str = ""
    printed: str = ""


@dataclass(frozen=True)
class Suite:
    path: Path
    name: str
    release: str
    description: str
    runs: Sequence[Mapping[str, Any]]
    guard: Mapping[str, Any]
    metadata: Mapping[str, Any]
    numbers: Sequence[Number]
    tables: Sequence[Mapping[str, Any]]
    steps: Sequence[Mapping[str, Any]] = ()
    figures: Sequence[StatedFigure] = ()


def load(suite: str | Path) -> Suite:
    """Read a suite file, or a packaged suite by its name."""
    packaged = MANIFESTS / f"{Path(suite).stem}.toml"
    path = Path(suite)
    if not path.exists():
        if path.parent != Path() or not packaged.exists():
            raise UsageError(f"there is no suite file {suite}")
        path = packaged
    document = _parse(documents.read_text(path, MAX_BYTES), str(path))
    schemas.validate(document, "suite", str(path))
    figures = [StatedFigure(**{"name": f["file"]} | f) for f in document.get("figure", ())]
    if repeated := [name for name, n in Counter(f.name for f in figures).items() if n > 1]:
        raise LedgerError(f"{path} has two of [[figure]] named {repeated[0]}")
    numbers, tables = statements.read(
        document.get("number", []), document.get("table", []), str(path)
    )
    heading = document.get("suite", {})
    return Suite(
        path=path,
        name=heading.get("name", path.stem),
        release=heading.get("release", ""),
        description=heading.get("description", ""),
        runs=document.get("run", []),
        guard=document.get("guard", {}),
        metadata=document.get("metadata", {}),
        numbers=numbers,
        tables=tables,
        steps=document.get("step", []),
        figures=figures,
    )


def _parse(text: str, what: str) -> Any:
    # The memory that tomllib takes for a dotted key grows with the square of its length.
    if _DEEP_KEY.search(text):
        raise LedgerError(f"{what} nests deeper than {documents.MAX_NESTING} levels")
    try:
        # Going through JSON turns dates into text, and applies our limits on nesting and NaN.
        return documents.parse(json.dumps(tomllib.loads(text), default=str).encode(), what)
    except (ValueError, RecursionError) as error:
        raise LedgerError(f"{what} is not valid TOML: {error}") from error
