"""A suite's [guard]: pinned versions and a clean tree, or else an override on record.

It stands before `run` only, and never blocks verifying.
"""

import shutil
import subprocess
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ledger.disk import schemas
from ledger.errors import UsageError


@dataclass(frozen=True)
class Tree:
    """The state of a git repository."""

    commit: str
    dirty: bool


@dataclass(frozen=True)
class Guard:
    versions: Mapping[str, str]
    clean_tree: bool
    tree: Tree | None
    allow_dirty: bool
    allow_env_drift: bool

    def overrides(self, installed: Mapping[str, Any]) -> dict[str, str]:
        """What each needed override lets pass. Raises if one is needed and was not given."""
        drift = [
            f"{name} is {installed.get(name) or 'not installed'}, not {pinned}"
            for name, pinned in self.versions.items()
            if installed.get(name) != pinned
        ]
        needed = {}
        if drift:
            needed["allow_env_drift"] = "; ".join(drift)
            if not self.allow_env_drift:
                raise UsageError(
                    f"the suite pins versions, and {'; '.join(drift)}: "
                    "install those, or pass --allow-env-drift"
                )
        if self.clean_tree and (self.tree is None or self.tree.dirty):
            fault = "has uncommitted changes" if self.tree else "is in no git repository"
            needed["allow_dirty"] = f"the suite's folder {fault}"
            if not self.allow_dirty:
                raise UsageError(
                    f"the suite requires a clean tree, and its folder {fault}: "
                    "commit, or pass --allow-dirty"
                )
        return needed

    def git_state(self) -> dict[str, str]:
        """For each record's environment."""
        if self.tree is None:
            return {"git_state": "none"}
        return {
            "git_commit": self.tree.commit,
            "git_state": "dirty" if self.tree.dirty else "clean",
        }


def read_guard(
    table: Mapping[str, Any], folder: Path, *, allow_dirty: bool, allow_env_drift: bool
) -> Guard:
    schemas.validate(dict(table), "vqe-suite-guard", "the suite's [guard]")
    versions, clean_tree = table.get("versions", {}), table.get("clean_tree", False)
    return Guard(versions, clean_tree, git_tree(folder), allow_dirty, allow_env_drift)


def git_tree(folder: Path) -> Tree | None:
    """Of the repository around the folder. Untracked files count, but a `.ledger` does not."""
    git = shutil.which("git")
    if git is None:
        return None
    # A repository's own settings could name a monitor program for `status` to run.
    command = [git, "--no-optional-locks", "-c", "core.fsmonitor=false", "status"]
    command += ["--porcelain=v2", "--branch", "--", ":/", ":(top,exclude,glob)**/.ledger/**"]
    status = subprocess.run(command, cwd=folder, capture_output=True, check=False)
    if status.returncode:
        return None
    lines = status.stdout.splitlines()
    commit = lines[0].split()[-1].decode()
    return Tree(commit, any(not line.startswith(b"#") for line in lines))
