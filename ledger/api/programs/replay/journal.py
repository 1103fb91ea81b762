"""Keeps what a replay has run so far, so that a stopped replay can resume.

The file is JSON Lines: the plan, then one line for each task that ended. A last line with no line
end was cut off by a kill, and is dropped.
"""

import os
from collections.abc import Mapping
from pathlib import Path

from ledger.disk import documents, files
from ledger.errors import UsageError
from ledger.formats.programs import lines

NAME = "replay-journal.jsonl"
MAX_BYTES = 2**30


class Journal:
    """Without a folder, nothing is written. `plan` is a digest of the answers and the limit."""

    def __init__(self, folder: Path | None = None, plan: str = "") -> None:
        self.descriptions: dict[str, str] = {}
        """Each program's description of its circuits is kept under the digest of its request."""
        self.environment: Mapping[str, str] = {}
        self.confirmed = False
        """This is set once a sandbox of the present run has shown that it has that environment."""
        self._path, self._plan, self._kept = folder and folder / NAME, plan, 0
        if self._path and self._path.exists():
            self._load(self._path)
        elif folder and not all(p.name.startswith(files.PARTIAL) for p in folder.glob("*")):
            raise UsageError(f"{folder} holds files, and no replay to resume: choose another")
        elif folder and folder.is_file():
            raise UsageError(f"{folder} is a file, not a folder")

    def add(self, environment: Mapping[str, str], descriptions: Mapping[str, str]) -> None:
        if self.environment and environment != self.environment:
            names = sorted({name for name, _ in environment.items() ^ self.environment.items()})
            raise UsageError(
                f"the evaluator's {', '.join(names)} would differ within one replay: "
                "give every worker the same environment, and use a new --output-dir"
            )
        self.environment, self.confirmed = environment, True
        self.descriptions |= descriptions
        if self._path and descriptions:
            self._append(self._path, {"environment": environment, "descriptions": descriptions})

    def _load(self, path: Path) -> None:
        data = documents.read_bytes(path, MAX_BYTES)
        self._kept = data.rfind(b"\n") + 1
        found = list(lines.load(data[: self._kept], "replay-journal", str(path)))
        if found[:1] != [{"plan": self._plan}] or any("plan" in line for line in found[1:]):
            raise UsageError(
                f"{path.parent} holds the replay of other responses, or under another limit "
                "or other rules: choose another --output-dir"
            )
        for line in found[1:]:
            self.environment = line["environment"]
            self.descriptions |= line["descriptions"]

    def _append(self, path: Path, line: object) -> None:
        if not self._kept:
            files.write(path, documents.dump({"plan": self._plan}))
            self._kept = path.stat().st_size
        os.truncate(path, self._kept)
        with path.open("ab") as file:
            self._kept += file.write(documents.dump(line))
