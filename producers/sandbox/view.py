"""Describes what a sandbox is shown of this machine."""

import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from ledger.release import location
from ledger.signing import keyring

SCRATCH = "/tmp"

_ALWAYS_SOFTWARE = ("bin", "lib", "lib64", "libexec", "pyvenv.cfg")
_NEVER_SOFTWARE = ("envs", "pkgs", "var")


@dataclass(frozen=True, kw_only=True)
class View:
    """Everything is read-only but the scratch folders, which lie in memory and start empty."""

    scratch: Mapping[str, int]
    """This gives each writable folder its limit in bytes. The last is the working folder."""
    variables: Mapping[str, str]
    """The program sees these environment variables, and no others."""
    placed: Mapping[str, Path] = field(default_factory=dict)
    """This maps a path in the sandbox to the file or folder that appears there."""
    software: Sequence[Path] = ()
    """These folders appear at their own paths, beside the system's."""
    private: Sequence[Path] = ()
    """These folders stay hidden even where they lie within the system's or the software's."""
    processes: bool = False
    """If this is set there is a /proc, which lists only the sandbox's own processes."""


def installed_under(prefix: Path) -> list[Path]:
    """List the software in an installation, but no project or credentials that lie beside it."""
    found = [prefix / name for name in _ALWAYS_SOFTWARE]
    if (prefix / "conda-meta").is_dir():
        folders = (path for path in prefix.iterdir() if path.is_dir())
        found += [f for f in folders if f.name not in _NEVER_SOFTWARE and f.name[0] != "."]
    elif prefix not in (Path.home(), Path.home() / ".local"):
        found += [prefix / "share", prefix / "include"]
    return sorted({path for path in found if path.exists()})


def private_folders(others: Iterable[Path]) -> list[Path]:
    """List the folders to hide: home, the keys, the ledger, the working folder and `others`."""
    key = Path(os.environ.get("LEDGER_KEY") or keyring.folder())
    return [Path.home(), keyring.folder(), key, location.find(None), Path.cwd(), *others]
