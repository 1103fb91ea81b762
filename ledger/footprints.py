"""What a record left in the author's working folder, where a path has one version at a time.

A record names files from the folder in which it was made. If that was not the project's top
folder, the note `folder` leads there. A name joined to that note is called a path.
"""

import posixpath
from collections.abc import Collection, Hashable, Mapping, Sequence
from dataclasses import dataclass, field

from ledger.records import Record

FOLDER = "folder"
"""This note of a record gives its working folder, from the project's top folder."""


@dataclass(frozen=True, kw_only=True)
class Footprint:
    """The files that a step wrote, and what else it takes to lay its working folder out again."""

    files: Mapping[str, str]
    """This maps the name of each file that it wrote to the file's digest."""
    identity: Hashable = None
    """Two records with one identity are the same step, even if they wrote different files."""
    incidental: Collection[str] = ()
    """Other steps may write these files too, such as a shared log, and not replace this step."""
    executable: Collection[str] = ()
    folders: Sequence[str] = ()
    """These folders must exist, even if they hold no file."""
    spellings: Mapping[str, str] = field(default_factory=dict)
    """These names were in another Unicode form on the author's disk."""
    command_line: str = ""
    """This line makes a shell run the step again."""
    software: Sequence[str] = ()
    """It ran with these interpreters and packages, as `ledger.runtime.packages` reads them."""


def folder_of(record: Record) -> str:
    folder = record.notes.get(FOLDER)
    return folder if isinstance(folder, str) else ""


def path_of(record: Record, name: str) -> str:
    """Give the path, from the project's top folder, of one of a record's inputs or outputs."""
    return posixpath.join(folder, name) if (folder := folder_of(record)) else name
