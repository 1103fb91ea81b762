"""The integrity of whatever a path holds: sizes, digests, signatures and the log."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from ledger.checks import Check, Status, from_error
from ledger.disk import documents, files
from ledger.errors import LedgerError
from ledger.formats.programs.layout import is_checkout
from ledger.output.text import count
from ledger.records import Record
from ledger.release import location, manifest, proofs, snapshots
from ledger.release.snapshots import Snapshot
from ledger.signing import sshsig
from ledger.signing.keys import PublicKey
from ledger.store import log, objects
from ledger.store.authority import Authority, pooled
from ledger.store.lineage import Lineage
from ledger.store.objects import Objects
from verifier.integrity import history as history_rules
from verifier.integrity import listing as listing_rules
from verifier.integrity import snapshot as snapshot_rules

Hashes = dict[str, files.Hashed | OSError]
"""By path, so that a snapshot under another manifest is read once."""


@dataclass
class Part:
    """A ledger, a snapshot, a proof or a plain release, and what was found in it."""

    subject: str
    objects: Objects
    checks: list[Check] = field(default_factory=list)
    signers: list[PublicKey] = field(default_factory=list)
    """Of anything in it."""
    vouching: Sequence[PublicKey] = ()
    """Of the whole: its manifest, or else its checkpoint."""
    authority: Authority = field(default_factory=Authority)
    history: history_rules.History | None = None
    records: Sequence[Record] = ()
    """Empty unless the log is sound."""
    snapshot: Snapshot | None = None
    proof: proofs.Proof | None = None
    manifest_sha256: str | None = None
    manifest_path: Path | None = None
    """Of a folder that is no snapshot, once its manifest has been read."""
    listed: Sequence[str] = ()
    """Of a folder that is no snapshot, the listed files, as the disk names them."""
    facts: dict[str, Any] = field(default_factory=dict)

    @property
    def is_benchmark(self) -> bool:
        """Whether it is a checkout in PQID-Bench's layout."""
        return bool(self.manifest_path) and is_checkout(self.objects.folder)

    def note(self, check: str, status: Status, detail: str) -> None:
        self.checks.append(Check(self.subject, check, status, detail))


def of_ledger(folder: Path) -> Part:
    part = Part(str(folder), Objects(folder))
    try:
        location.require_format(folder)
    except LedgerError as error:
        part.checks.append(from_error(part.subject, "format", error))
        return part
    history = _replay(part, folder)
    part.vouching = history.checkpoint_signers
    faults, total = dict[str, str](), 0
    for start in range(0, len(history.records), 5000):  # In batches, to bound the memory.
        batch = history.records[start : start + 5000]
        sizes = {(d, r.sizes[name]) for r in batch for name, d in r.outputs.items()}
        paths = [f"{folder}/{objects.place(digest)}" for digest, _ in sizes]
        total += len(sizes)
        for expected, found in zip(
            sizes, files.hash_files(paths, [s for _, s in sizes]), strict=True
        ):
            if found != expected:
                unreadable = isinstance(found, OSError)
                faults[expected[0]] = "is missing or unreadable" if unreadable else "is damaged"
    advice = "Add the right bytes again, or pull them, to mend it."
    for digest, fault in _with_dependents(faults, history.records, part.objects).items():
        part.note("objects", Status.FAILED, f"object {digest} {fault} {advice}")
    if history.records and not faults:
        part.note("objects", Status.OK, f"{count(total, 'object')} with the recorded digests")
    return part


def of_proof(path: Path, scratch: Path) -> Part:
    part = Part(str(path), Objects(scratch))
    try:
        proof = proofs.check(documents.read_bytes(path), path.name)
    except LedgerError as error:
        part.checks.append(from_error(part.subject, "inclusion", error))
        return part
    part.proof, part.objects, part.authority = proof, proof.unpack(scratch), proof.authority
    part.records, part.vouching = list(proof.records()), proof.checkpoint_signers
    part.signers = [*part.vouching, *(key for record in part.records for key in record.signers)]
    detail = f"{proof.target.label} is among the {proof.size} records of {proof.authority.origin}"
    part.note("inclusion", Status.OK, f"{detail}; a later retraction would not show here")
    return part


def of_release(
    folder: Path, other_manifest: Path | None = None, hashes: Hashes | None = None, name: str = ""
) -> list[Part]:
    """The folder under its manifest, then each snapshot and ledger that the manifest lists."""
    part, hashes = Part(name or str(folder), Objects(folder)), {} if hashes is None else hashes
    is_snapshot = snapshots.is_snapshot(folder)
    try:
        if is_snapshot:
            snapshots.refuse_newer(folder)
        path = other_manifest or folder / manifest.NAME
        data = documents.read_bytes(path, manifest.MAX_BYTES)
        listing = manifest.parse(data, path.name)
        part.manifest_sha256 = documents.sha256(data)
        part.manifest_path = None if is_snapshot else path
        faults = _compare(part, folder, path, listing, hashes)
    except LedgerError as error:
        part.checks.append(from_error(part.subject, "manifest", error))
        return [part]
    signature = path.with_name(path.name + sshsig.SUFFIX)
    if is_snapshot or signature.exists():
        _check_signature(part, signature, data)
    if is_snapshot:
        _check_snapshot(part, folder, listing)
        places = {objects.place(p[-64:]) == p and p[-64:]: p for p in faults}
        damaged = {digest: faults[p] for digest, p in places.items() if digest}
        named = _with_dependents(damaged, part.records, part.objects)
        faults |= {objects.place(digest): fault for digest, fault in named.items()}
    for file, fault in faults.items():
        part.note("files", Status.FAILED, f"{file} {fault}")
    return [part] if is_snapshot else [part, *_inner_parts(part, folder, hashes)]


def _inner_parts(outer: Part, folder: Path, hashes: Hashes) -> list[Part]:
    """Their logs also say which keys have ended, and which are one signer, for the outer part."""
    marks = tuple(f"/{name}" for name in (log.CHECKPOINT, log.LOG, location.MARKER))
    homes = {folder, *((folder / name).parent for name in outer.listed if name.endswith(marks))}
    parts = [of_ledger(home) for home in sorted(homes) if location.is_ledger(home)]
    for name in snapshots.listed_in(folder, outer.listed):
        parts += of_release(folder / name, None, hashes)
    outer.authority = pooled(part.authority for part in parts)
    for key in outer.vouching:
        if (tenure := outer.authority.tenures.get(key)) and tenure.ended:
            detail = (
                f"{key.id} signed the manifest, but record {tenure.until} had {tenure.ended} it"
            )
            outer.note("signature", Status.FAILED, detail)
    return parts


def _compare(
    part: Part, folder: Path, path: Path, listing: manifest.Listing, hashes: Hashes
) -> dict[str, str]:
    tops, scope = None, "the whole folder"
    if manifest.SCOPE in listing and (folder / manifest.SCOPE).is_file():
        named = manifest.read_scope(folder)
        tops = {manifest.SCOPE, *named, *(name.partition("/")[0] for name in listing)}
        scope = ", ".join(named)
    found = manifest.survey(folder, tops)
    own = {manifest.NAME, manifest.SIGNATURE}
    if path.resolve().is_relative_to(folder.resolve()):
        own.add(path.resolve().relative_to(folder.resolve()).as_posix())
    found = {name: file for name, file in found.items() if name in listing or name not in own}
    regular = {n: f for n, f in found.items() if n in listing and f.size is not None}
    if part.manifest_path:
        start = len(str(folder).rstrip(os.sep)) + 1
        part.listed = [file.path[start:].replace(os.sep, "/") for file in regular.values()]
    # A file of another size has failed already, however long it would take to hash.
    fresh = [f for n, f in regular.items() if f.size == listing[n][1] and f.path not in hashes]
    paths = [file.path for file in fresh]
    hashes |= zip(paths, files.hash_files(paths, [f.size or 0 for f in fresh]), strict=True)
    hashed = {name: hashes.get(file.path, ("", file.size or 0)) for name, file in regular.items()}
    outcome = listing_rules.compare(
        listing, found, hashed, lambda n: Path(found[n].path).read_bytes()
    )
    faults, lists = outcome.faults, asdict(outcome)
    del lists["faults"]
    summary = {"manifest_path": str(path), "checked": len(listing), "valid": not faults}
    part.facts["manifest"] = summary | lists | {"scope": scope}
    if not faults:
        part.note("files", Status.OK, f"{count(len(listing), 'file')} as listed; scope: {scope}")
    return faults


def _check_signature(part: Part, signature: Path, data: bytes) -> None:
    try:
        if not signature.exists():
            raise LedgerError(f"{signature.name} is missing, and a snapshot must be signed")
        signer = sshsig.signer(documents.read_bytes(signature), data, signature.name)
    except LedgerError as error:
        part.checks.append(from_error(part.subject, "signature", error))
        return
    part.vouching = [signer]
    part.signers.append(signer)
    part.note("signature", Status.OK, f"the manifest is signed by {signer.id}")


def _check_snapshot(part: Part, folder: Path, listing: manifest.Listing) -> None:
    history = _replay(part, folder)
    if not history.whole:
        return
    try:
        freeze = snapshot_rules.freeze_record(history.records[-1])
        snapshot = Snapshot.parse(part.objects.read(freeze.outputs[snapshots.DESCRIPTION]))
        signer = part.vouching[0] if part.vouching else None
        faults = list(snapshot_rules.content_faults(snapshot, history, listing, signer))
    except LedgerError as error:
        part.checks.append(from_error(part.subject, "snapshot", error))
        part.records = ()
        return
    part.snapshot, part.objects = snapshot, snapshot.view(folder, history.records)
    for fault in faults:
        part.note("snapshot", Status.FAILED, fault)
    if not faults:
        part.note("snapshot", Status.OK, snapshot_rules.coverage(snapshot, history))
    if snapshot.withheld:
        listed = count(len(snapshot.withheld), "object")
        part.note("withheld", Status.WARNING, f"the author withholds {listed}, on a signed list")


def _replay(part: Part, folder: Path) -> history_rules.History:
    try:
        signed, lines = log.read_folder_head(folder)
        history = history_rules.replay(part.subject, signed, lines, part.objects.read)
    except LedgerError as error:
        history = history_rules.History(checks=[from_error(part.subject, "log", error)])
    part.history, part.authority = history, history.authority
    part.checks += history.checks
    part.signers += dict.fromkeys(key for record in history.records for key in record.signers)
    part.signers += history.checkpoint_signers
    part.records = history.records if history.whole else ()
    return history


def _with_dependents(
    faults: Mapping[str, str], history: Sequence[Record], store: Objects
) -> dict[str, str]:
    """Each object's fault, with its name and the results that depend on it."""
    if not faults:
        return {}
    from verifier.engine.judging import label

    lineage, described = Lineage(history), {d: f"{fault}." for d, fault in faults.items()}
    for digest in list(faults)[:100]:  # Each search reads the whole log.
        affected = lineage.dependents(digest)
        names = {n for r in affected for n, output in r.outputs.items() if output == digest}
        labels = sorted((label(r, store) for r in affected), key=lambda s: s.startswith("record "))
        more = f" and {len(labels) - 20} more" * (len(labels) > 20)
        if affected:
            described[digest] += f" It is {min(names, default='an input')}, and affects "
            described[digest] += f"{', '.join(labels[:20])}{more}."
    return described
