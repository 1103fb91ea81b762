"""The layout of an archive: a BagIt 1.0 bag (RFC 8493) whose payload is an RO-Crate.

Signing runs one way: payload → `manifest-sha256.txt` → `tagmanifest-sha256.txt` → its sshsig. The
payload includes the snapshot's own manifest, so a report cannot be moved to another snapshot.
No name in a snapshot holds `%` or a line end, so none needs BagIt's percent-encoding.
"""

import re
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

from ledger.disk import documents, names
from ledger.disk.files import Hashed
from ledger.errors import LedgerError
from ledger.signing import sshsig
from ledger.signing.keys import SigningKey

DECLARATION = "bagit.txt"
INFO = "bag-info.txt"
MANIFEST = "manifest-sha256.txt"
TAG_MANIFEST = "tagmanifest-sha256.txt"
SIGNATURE = TAG_MANIFEST + sshsig.SUFFIX

SNAPSHOT = "data/snapshot"
CRATE = "data/ro-crate-metadata.json"
CITATION = "data/CITATION.cff"
ZENODO = "data/zenodo.json"
LICENSE = "data/LICENSE"
REPORT = "data/report.html"
README = "data/README.md"

PACKER = "Packed-By"
"""This label of `bag-info.txt` gives the fingerprint of a packer who is not an author."""

_LINE = re.compile(r"([0-9a-f]{64})  (.+)")


def tag_files(
    payload: Mapping[str, Hashed], info: Mapping[str, str], key: SigningKey
) -> dict[str, bytes]:
    """Return the files that describe and sign a payload, which BagIt calls tag files."""
    oxum = f"{sum(size for _, size in payload.values())}.{len(payload)}"
    labels = {**info, "Payload-Oxum": oxum}
    tags = {
        DECLARATION: b"BagIt-Version: 1.0\nTag-File-Character-Encoding: UTF-8\n",
        INFO: "".join(f"{k}: {' '.join(v.split())}\n" for k, v in labels.items() if v).encode(),
        MANIFEST: _dump({name: digest for name, (digest, _) in payload.items()}),
    }
    listed = _dump({name: documents.sha256(data) for name, data in tags.items()})
    return tags | {TAG_MANIFEST: listed, SIGNATURE: sshsig.sign(listed, key)}


def parse_manifest(data: bytes, what: str) -> dict[str, str]:
    """Return the digest of each path. Only the form that `tag_files` writes is accepted."""
    matches = []
    for number, line in enumerate(documents.decode(data, what).removesuffix("\n").split("\n"), 1):
        if not (match := _LINE.fullmatch(line)):
            raise LedgerError(f"{what}, line {number}: expected a SHA-256, two spaces and a path")
        matches.append(match)
    names.check_all((match[2] for match in matches), what)
    return {match[2]: match[1] for match in matches}


def is_zip(path: Path) -> bool:
    """Tell whether a file is a ZIP. A damaged one counts, so that its damage is reported."""
    if not path.is_file():
        return False
    with path.open("rb") as file:
        return file.read(4) == b"PK\3\4" or path.suffix.lower() == ".zip"


def is_archive(path: Path) -> bool:
    """Tell whether a path is a ZIP file, an unpacked archive, or a folder that holds only one."""
    return is_zip(path) or (path.is_dir() and _within(path) is not None)


@contextmanager
def opened(archive: Path) -> Iterator[Path]:
    """Yield the bag's folder, unpacking a ZIP file if need be. Nothing in it is verified yet."""
    if archive.is_dir():
        yield _within(archive) or archive
        return
    from ledger.release.archives import zips

    with tempfile.TemporaryDirectory(prefix="ledger-") as scratch:
        zips.unpack(archive, Path(scratch))
        if not (folder := _within(Path(scratch))):
            raise LedgerError(
                f"{archive} is not a ZIP of one bag, as ledger archive writes: "
                "unpack it, and name the folder"
            )
        yield folder


def _within(folder: Path) -> Path | None:
    inner = list(folder.iterdir())
    return next(filter(_is_bag, [folder, *inner] if len(inner) == 1 else [folder]), None)


def _is_bag(folder: Path) -> bool:
    """Recognise a bag even if most files are lost, so that it cannot pass for a plain release."""
    tags = (DECLARATION, INFO, MANIFEST, TAG_MANIFEST, CRATE, ZENODO)
    return (folder / SIGNATURE).exists() or (
        (folder / SNAPSHOT).exists() and any((folder / name).exists() for name in tags)
    )


def _dump(digests: Mapping[str, str]) -> bytes:
    return "".join(f"{digest}  {name}\n" for name, digest in sorted(digests.items())).encode()
