"""Holds a folder's files against their manifest."""

import os
from dataclasses import dataclass, field
from pathlib import Path

from ledger.disk import documents, files
from ledger.release import manifest

Hashes = dict[str, files.Hashed | OSError]
"""Digests and sizes by path, so that a file under two manifests is read only once."""


@dataclass
class Comparison:
    """A manifest, and how the files differ from it."""

    path: Path
    sha256: str
    listing: manifest.Entries
    scope: str = "the whole folder"
    files: list[str] = field(default_factory=list)
    """The listed files that are present, as the disk spells their names."""
    missing: list[str] = field(default_factory=list)
    size_mismatches: list[str] = field(default_factory=list)
    hash_mismatches: list[str] = field(default_factory=list)
    unlisted: list[str] = field(default_factory=list)
    faults: dict[str, str] = field(default_factory=dict)


def compare(folder: Path, path: Path, data: bytes, hashes: Hashes) -> Comparison:
    """Prove that each listed file has its size and digest, and that no other file is in scope."""
    listing = manifest.parse(data, path.name)
    outcome, tops = Comparison(path, documents.sha256(data), listing), None
    if manifest.SCOPE in listing and (folder / manifest.SCOPE).is_file():
        named = manifest.read_scope(folder)
        tops = {manifest.SCOPE, *named, *(name.partition("/")[0] for name in listing)}
        outcome.scope = ", ".join(named)
    found = manifest.survey(folder, tops)
    regular = {n: file for n, file in found.items() if n in listing and file.size is not None}
    start = len(str(folder).rstrip(os.sep)) + 1
    outcome.files = [file.path[start:].replace(os.sep, "/") for file in regular.values()]
    # A file of another size has failed already, however long it would take to hash.
    fresh = [f for n, f in regular.items() if f.size == listing[n][1] and f.path not in hashes]
    paths = [file.path for file in fresh]
    hashes |= zip(paths, files.hash_files(paths, [f.size or 0 for f in fresh]), strict=True)
    for name, (digest, size) in listing.items():
        if not (file := regular.get(name)):
            outcome.missing.append(name)
            absent = "is a link or a device, not a file" if name in found else "is missing"
            outcome.faults[name] = absent
        elif isinstance(actual := hashes.get(file.path, ("", file.size or 0)), OSError):
            outcome.missing.append(name)
            outcome.faults[name] = f"cannot be read: {actual.strerror}"
        elif actual[1] != size:
            outcome.size_mismatches.append(name)
            outcome.faults[name] = f"has {actual[1]:,} bytes, not {size:,}"
            if actual[1] <= documents.MAX_BYTES and _only_line_ends(Path(file.path), digest):
                outcome.faults[name] = (
                    "differs only in its line ends, which git may have converted: "
                    "put `* -text` in .gitattributes and check out again"
                )
        elif actual[0] != digest:
            outcome.hash_mismatches.append(name)
            outcome.faults[name] = f"has changed: its SHA-256 is {actual[0]}, not {digest}"
    own = {manifest.NAME, manifest.SIGNATURE}
    if path.resolve().is_relative_to(folder.resolve()):
        own.add(path.resolve().relative_to(folder.resolve()).as_posix())
    outcome.unlisted = sorted(found.keys() - listing.keys() - own)
    outcome.faults |= dict.fromkeys(outcome.unlisted, "is not listed in the manifest")
    return outcome


def _only_line_ends(path: Path, digest: str) -> bool:
    unix = path.read_bytes().replace(b"\r\n", b"\n")
    return digest in (documents.sha256(unix), documents.sha256(unix.replace(b"\n", b"\r\n")))
