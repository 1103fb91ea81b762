"""A suite's [guard] demands pinned versions and a clean git tree, or an override on record.

The guard applies to `run` only, and never blocks verifying.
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
class Guard:
    versions: Mapping[str, str]
    clean_tree: bool
    git: Mapping[str, str]
    """The result of `git_state` for the suite's folder."""
    allow_dirty: bool
    allow_env_drift: bool

    def overrides(self, installed: Mapping[str, object]) -> dict[str, str]:
        """Say what each needed override lets pass. Raise if one is needed and was not given."""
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
        if self.clean_tree and self.git.get("git_state") != "clean":
            fault = "has uncommitted changes" if self.git else "is in no git repository"
            needed["allow_dirty"] = f"the suite's folder {fault}"
            if not self.allow_dirty:
                raise UsageError(
                    f"the suite requires a clean tree, and its folder {fault}: "
                    "commit, or pass --allow-dirty"
                )
        return needed


def read_guard(
    table: Mapping[str, Any], folder: Path, *, allow_dirty: bool, allow_env_drift: bool
) -> Guard:
    schemas.validate(dict(table), "vqe-suite-guard", "the suite's [guard]")
    versions, clean_tree = table.get("versions", {}), table.get("clean_tree", False)
    return Guard(versions, clean_tree, git_state(folder), allow_dirty, allow_env_drift)


def git_state(folder: Path) -> dict[str, str]:
    """Return the commit and state of the repository around a folder, if there is one.

    Untracked files make it dirty, but a `.ledger` folder does not.
    """
    git = shutil.which("git")
    if git is None:
        return {}
    # A repository's own settings could name a monitor program for `status` to run.
    command = [git, "--no-optional-locks", "-c", "core.fsmonitor=false", "status"]
    command += ["--porcelain=v2", "--branch", "--", ":/", ":(top,exclude,glob)**/.ledger/**"]
    status = subprocess.run(command, cwd=folder, capture_output=True, check=False)
    if status.returncode:
        return {}
    lines = status.stdout.splitlines()
    dirty = any(not line.startswith(b"#") for line in lines)
    return {"git_commit": lines[0].split()[-1].decode(), "git_state": "dirty" if dirty else "clean"}
