"""`ledger archive` packs a snapshot, its citation and its report as one signed ZIP file."""

import json
import re
import zipfile
from collections.abc import Mapping
from contextlib import suppress
from datetime import datetime
from pathlib import Path

from ledger.api.audit import verify
from ledger.api.release import dashboard
from ledger.checks import Status
from ledger.disk import documents, files, schemas
from ledger.disk.packaged import TEMPLATES
from ledger.errors import LedgerError, UsageError
from ledger.output.progress import track
from ledger.output.text import count
from ledger.release import manifest, snapshots
from ledger.release.archives import bag, citation, crate, zips
from ledger.release.archives.citation import Citation
from ledger.release.location import PathLike
from ledger.release.snapshots import Snapshot
from ledger.results import Outcome
from ledger.signing import keyring
from ledger.signing.keys import SigningKey
from verifier.integrity import inspection
from verifier.integrity.inspection import Part


def archive(
    snapshot: PathLike,
    *,
    out: PathLike,
    metadata: PathLike | None = None,
    license_file: PathLike | None = None,
    doi: str | None = None,
    jobs: int | None = None,
    scheduler: str | None = None,
    key: PathLike | None = None,
) -> Outcome:
    """Verify a snapshot in full, and pack it. Whoever is not its author signs as its packer.

    `metadata` is a CITATION.cff or a suite file. Without it, the `[metadata]` that was frozen
    serves, or else the CITATION.cff in the working folder.
    """
    folder, out = files.existing(snapshot).resolve(), Path(out)
    if not snapshots.is_snapshot(folder):
        raise UsageError(f"{snapshot} is not a snapshot: make one with ledger freeze")
    if out.resolve().is_relative_to(folder):
        raise UsageError("the archive goes outside the snapshot, whose bytes must not change")
    [part] = inspection.of_release(folder, name=str(snapshot))
    if failed := [check for check in part.checks if check.status is Status.FAILED]:
        raise LedgerError(f"will not archive a snapshot that fails: {failed[0].detail}")
    assert part.snapshot  # Or a check above has failed.
    _require_replaceable(out, folder)
    frozen_at = _time(part.records[-1].finished)
    cited = _citation(part.snapshot, metadata, frozen_at, doi)
    terms = documents.read_bytes(files.existing(license_file)) if license_file else None
    signer = _signer(part, key)
    is_author = signer.public in part.signatures.authority.active
    report = verify.verify(folder, full=True, jobs=jobs, scheduler=scheduler)
    html, report = dashboard.page(folder, report, cited=cited)
    if not report.valid:
        raise LedgerError(f"will not archive a snapshot that fails: {report.errors[0]}")

    described = cited.to_zenodo()
    schemas.validate(described, "zenodo", bag.ZENODO)
    own = {
        bag.README: _readme(is_author),
        bag.CITATION: cited.to_cff(),
        bag.LICENSE: terms or cited.license_notice(),
        bag.ZENODO: json.dumps(described, indent=2).encode() + b"\n",
        bag.CRATE: crate.describe(cited, part.snapshot, part.records),
        bag.REPORT: html,
    }
    info = {
        "Bagging-Date": frozen_at.date().isoformat(),
        "External-Description": cited.title,
        "External-Identifier": cited.doi or "",
        bag.PACKER: "" if is_author else signer.public.id,
    }
    title = f"{part.snapshot.name}-{part.snapshot.release}"
    top = re.sub(r"[^A-Za-z0-9_.]+", "-", title)[:64].strip("-.") or "release"
    with files.new_file(out) as partial, zipfile.ZipFile(partial, "w") as packed:
        writer = zips.Writer(packed, top, frozen_at)
        total = _pack(writer, folder, report.facts["manifest_sha256"], own, info, signer)
    digest, size = files.hash_file(out)
    skipped = report.messages(Status.SKIPPED)
    lines = [f"Wrote {out}: {count(total, 'file')}, {size:,} bytes, SHA-256 {digest}."]
    if not is_author:
        lines.append(f"It is signed by {signer.public.id} as its packer, who is not an author.")
    if skipped:
        lines.append(f"Warning: its report shows {count(len(skipped), 'check')} as skipped.")
    facts = {"path": str(out), "sha256": digest, "bytes": size, "files": total, "doi": cited.doi}
    facts |= {"manifest_sha256": part.manifest_sha256, "key": signer.public.id, "skipped": skipped}
    return Outcome(lines, facts | {"role": "author" if is_author else "packer"})


def _pack(
    writer: zips.Writer,
    folder: Path,
    verified: str,
    own: Mapping[str, bytes],
    info: Mapping[str, str],
    signer: SigningKey,
) -> int:
    """Pack the bag, with just the bytes that the verified manifest lists. Count its files."""
    listed = documents.read_bytes(folder / manifest.NAME, manifest.MAX_BYTES)
    expected = manifest.parse(listed) | {manifest.NAME: (verified, len(listed))}
    payload = {name: writer.add(name, data) for name, data in sorted(own.items())}
    for name in track(sorted([*expected, manifest.SIGNATURE]), "Packing", after=0.5):
        member = f"{bag.SNAPSHOT}/{name}"
        payload[member] = writer.add(member, folder / name)
        if payload[member] != expected.get(name, payload[member]):
            raise LedgerError(f"{name} changed while it was being packed")
    tags = bag.tag_files(payload, info, signer)
    for name, data in tags.items():
        writer.add(name, data)
    return len(payload) + len(tags)


def _citation(
    snapshot: Snapshot, source: PathLike | None, frozen_at: datetime, doi: str | None
) -> Citation:
    doi = None if doi is None else citation.parse_doi(doi)
    if not source and snapshot.metadata:
        given, what = snapshot.metadata, "the suite's [metadata] (--metadata replaces it)"
    elif source or Path(citation.FILE).exists():
        path = files.existing(source or citation.FILE)
        given, what = citation.read(path), str(path)
    else:
        raise UsageError(
            "an archive needs authors and a license: give --metadata with a CITATION.cff, "
            "or with a suite file that has [metadata]"
        )
    return citation.of(given, snapshot, frozen_at.date().isoformat(), doi, what)


def _signer(part: Part, named: PathLike | None) -> SigningKey:
    """Choose the key. The manifest's is preferred, so the bytes do not depend on other keys."""
    authority, stored = part.signatures.authority, keyring.stored()
    own = [key for key in part.signatures.vouching if key in stored.values()]
    key = keyring.signing_key(keyring.choose(named, own or authority.active))
    if key.public in authority.tenures and key.public not in authority.active:
        raise UsageError(
            f"{key.public.id} is no longer an active key of the snapshot's log: "
            "give another with --key"
        )
    return key


def _readme(is_author: bool) -> bytes:
    signature = "ARCHIVE-author.md" if is_author else "ARCHIVE-packer.md"
    return b"".join((TEMPLATES / name).read_bytes() for name in ("ARCHIVE.md", signature))


def _require_replaceable(out: Path, folder: Path) -> None:
    """Refuse to replace anything but an archive of this snapshot, which can be built again."""
    if not out.exists():
        return
    if bag.is_zip(out):
        with suppress(LedgerError, OSError), bag.opened(out) as old:
            listed = old / bag.SNAPSHOT / manifest.NAME
            if files.hash_file(listed) == files.hash_file(folder / manifest.NAME):
                return
    raise UsageError(f"{out} exists and is not an archive of this snapshot: choose another --out")


def _time(stamp: str) -> datetime:
    try:
        return datetime.fromisoformat(stamp.removesuffix("Z"))
    except ValueError as error:
        raise LedgerError(f"the snapshot's freeze is dated {stamp}, which is no time") from error
