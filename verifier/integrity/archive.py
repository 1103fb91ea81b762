"""Checks the integrity of an archive: that of its snapshot, and that of the bag's own files.

1. The tag manifest is signed by a key that is active in the snapshot's log, or else by a packer
   whom the bag declares. A packer vouches for the bag's own files, and not for the snapshot.
2. It lists the payload manifest; between them they list every other file, with its digest.
"""

from collections.abc import Collection, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from pathlib import Path

from ledger.checks import Check, Status, from_error
from ledger.disk import documents, files
from ledger.errors import LedgerError
from ledger.output.text import count
from ledger.release import manifest, snapshots
from ledger.release.archives import bag
from ledger.signing import sshsig
from ledger.store.objects import Objects
from verifier.integrity import inspection, roles
from verifier.integrity.inspection import Label, Part
from verifier.integrity.listing import Hashes


@contextmanager
def of_archive(path: Path, label: Label) -> Iterator[Part]:
    """Prove the two rules above, and check the snapshot inside as if it were a folder."""
    with ExitStack() as stack:
        try:
            folder = stack.enter_context(bag.opened(path))
            if not snapshots.is_snapshot(folder / bag.SNAPSHOT):
                raise LedgerError(f"{bag.SNAPSHOT} is missing, or is not a snapshot")
        except LedgerError as error:
            part = Part(str(path), Objects(path), [from_error(str(path), "archive", error)])
        else:
            part = _of_bag(folder, path, label)
        yield part


def check_doi(subject: str, signed_for: str | None, record_dois: Collection[str]) -> Check:
    """Prove that the DOI in the signed archive belongs to the record that it was fetched from."""
    if not signed_for:
        return Check(subject, "doi", Status.NOT_APPLICABLE, "the archive names no DOI")
    if signed_for.lower() not in map(str.lower, record_dois):
        return Check(subject, "doi", Status.FAILED, f"the archive was signed for {signed_for}")
    return Check(subject, "doi", Status.OK, f"the signed archive names this record, {signed_for}")


def renamed(checks: Iterable[Check], old: Path, new: str) -> list[Check]:
    """Give a path another name in the checks, such as one that was only a temporary folder."""
    return [
        replace(c, subject=c.subject.replace(str(old), new), detail=c.detail.replace(str(old), new))
        for c in checks
    ]


def _of_bag(folder: Path, path: Path, label: Label) -> Part:
    hashes: Hashes = {}
    [part] = inspection.of_release(folder / bag.SNAPSHOT, None, hashes, str(path), label)
    for check, test in (("bag-signature", _check_signature), ("bag", _check_files)):
        try:
            test(part, folder, hashes)
        except LedgerError as error:
            part.checks.append(from_error(part.subject, check, error))
    if path.is_file():
        part.checks = renamed(part.checks, folder, str(path))
        if part.manifest:
            part.manifest.path = path / bag.SNAPSHOT / manifest.NAME
    return part


def _check_signature(part: Part, folder: Path, hashes: Hashes) -> None:
    listed = documents.read_bytes(folder / bag.TAG_MANIFEST)
    signer = sshsig.signer(documents.read_bytes(folder / bag.SIGNATURE), listed, bag.SIGNATURE)
    authority, part.signatures.bag = part.signatures.authority, signer
    if signer in authority.active:
        part.signatures.signers.append(signer)
        part.note("bag-signature", Status.OK, f"the bag is signed by {signer.id}")
        return
    labels = documents.read_text(folder / bag.INFO).splitlines()
    if signer in authority.tenures or f"{bag.PACKER}: {signer.id}" not in labels:
        raise LedgerError(
            f"the bag is signed by {signer.id}, which is not an active key of the snapshot's log"
        )
    detail = f"{signer.id} packed it, and is no author: {roles.PACKERS_WORD}"
    part.note("bag-signature", Status.OK, detail)


def _check_files(part: Part, folder: Path, hashes: Hashes) -> None:
    tags, payload = (
        bag.parse_manifest(documents.read_bytes(folder / name, manifest.MAX_BYTES), name)
        for name in (bag.TAG_MANIFEST, bag.MANIFEST)
    )
    if tags.keys() != {bag.DECLARATION, bag.INFO, bag.MANIFEST}:
        raise LedgerError(f"{bag.TAG_MANIFEST} does not list exactly the bag's three tag files")
    listed, found = payload | tags, manifest.survey(folder)
    faults = list(_faults(listed, found, hashes))
    for fault in faults:
        part.note("bag", Status.FAILED, fault)
    if not faults:
        part.note("bag", Status.OK, f"{count(len(listed), 'file')} as listed, the report included")


def _faults(
    listed: dict[str, str], found: dict[str, manifest.Found], hashes: Hashes
) -> Iterator[str]:
    for name in sorted((listed.keys() | found.keys()) - {bag.TAG_MANIFEST, bag.SIGNATURE}):
        if name not in found:
            yield f"{name} is missing"
        elif name not in listed:
            yield f"{name} is not listed in the bag's manifests"
        elif found[name].size is None:
            yield f"{name} is a link or a device, not a file"
        else:
            path = found[name].path
            hashed = hashes.get(path) or files.hash_files([path], [0])[0]
            if isinstance(hashed, OSError):
                yield f"{name} cannot be read: {hashed.strerror}"
            elif hashed[0] != listed[name]:
                yield f"{name} has changed: its SHA-256 is {hashed[0]}, not {listed[name]}"
