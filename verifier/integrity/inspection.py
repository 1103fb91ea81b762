"""Checks the integrity of a ledger, a proof or a release: sizes, digests, signatures, the log."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from ledger.checks import Check, Status, from_error
from ledger.disk import documents, files
from ledger.errors import LedgerError
from ledger.output.text import count
from ledger.records import Record
from ledger.release import location, manifest, proofs, snapshots
from ledger.release.snapshots import Snapshot
from ledger.runtime import collector
from ledger.signing import sshsig
from ledger.signing.keys import PublicKey
from ledger.store import log, objects
from ledger.store.authority import Authority, pooled
from ledger.store.lineage import Lineage
from ledger.store.objects import Objects
from verifier.integrity import listing
from verifier.integrity import snapshot as snapshot_rules
from verifier.integrity.history import History, check_log
from verifier.integrity.listing import Comparison, Hashes

Label = Callable[[Record, Objects], str]
"""Names a record in a message about damage. It decides nothing."""


@dataclass
class Signatures:
    """Who signed anything in a part, who signed the whole of it, and who was allowed to."""

    signers: list[PublicKey] = field(default_factory=list)
    vouching: Sequence[PublicKey] = ()
    authority: Authority = field(default_factory=Authority)
    bag: PublicKey | None = None
    """This key signed the archive around a snapshot."""


@dataclass
class Part:
    """One ledger, plain release, snapshot or proof. A snapshot has a manifest and a history."""

    subject: str
    objects: Objects
    checks: list[Check] = field(default_factory=list)
    signatures: Signatures = field(default_factory=Signatures)
    manifest: Comparison | None = None
    history: History | None = None
    snapshot: Snapshot | None = None
    proof: proofs.Proof | None = None
    damaged: Collection[str] = ()
    """These are the digests of the objects that a check found damaged or missing."""

    @property
    def records(self) -> Sequence[Record]:
        """The records. There are none if the log, or a snapshot's description, is unsound."""
        if self.proof:
            return list(self.proof.records())
        described = self.snapshot or not self.manifest
        return self.history.records if self.history and self.history.whole and described else ()

    @property
    def manifest_sha256(self) -> str | None:
        """The digest of the manifest, by which a release is known."""
        return self.manifest.sha256 if self.manifest else None

    def note(self, check: str, status: Status, detail: str) -> None:
        """Add the outcome of a check on this part."""
        self.checks.append(Check(self.subject, check, status, detail))


@collector.paused()
def of_ledger(folder: Path, label: Label) -> Part:
    """Prove that a ledger's log is sound, and that each object has its recorded digest and size."""
    part = Part(str(folder), Objects(folder))
    try:
        location.require_format(folder)
    except LedgerError as error:
        part.checks.append(from_error(part.subject, "format", error))
        return part
    history = _check_log(part)
    part.signatures.vouching = history.checkpoint_signers
    faults, total = dict[str, str](), 0
    for start in range(0, len(history.records), 5000):  # In batches, to bound the memory.
        batch = history.records[start : start + 5000]
        # In the order of the log, which is that in which the files were laid on the disk.
        sizes = dict.fromkeys((d, r.sizes[name]) for r in batch for name, d in r.outputs.items())
        paths = [f"{folder}/{objects.place(digest)}" for digest, _ in sizes]
        total += len(sizes)
        hashed = files.hash_files(paths, [size for _, size in sizes])
        for expected, found in zip(sizes, hashed, strict=True):
            if found != expected:
                unreadable = isinstance(found, OSError)
                faults[expected[0]] = "is missing or unreadable" if unreadable else "is damaged"
    part.damaged = set(faults)
    advice = "Add the right bytes again, or pull them, to mend it."
    for digest, fault in _with_dependents(faults, history.records, part.objects, label).items():
        part.note("objects", Status.FAILED, f"object {digest} {fault} {advice}")
    if history.records and not faults:
        part.note("objects", Status.OK, f"{count(total, 'object')} with the recorded digests")
    return part


def of_proof(path: Path, scratch: Path) -> Part:
    """Prove that each record in a proof file is in a signed log, and unpack its objects."""
    try:
        proof = proofs.check(documents.read_bytes(path), path.name)
    except LedgerError as error:
        return Part(str(path), Objects(scratch), [from_error(str(path), "inclusion", error)])
    signers = [*proof.checkpoint_signers, *(key for r in proof.records() for key in r.signers)]
    signatures = Signatures(signers, proof.checkpoint_signers, proof.authority)
    part = Part(str(path), proof.unpack(scratch), signatures=signatures, proof=proof)
    detail = f"{proof.target.label} is among the {proof.size} records of {proof.authority.origin}"
    part.note("inclusion", Status.OK, f"{detail}; a later retraction would not show here")
    return part


def of_release(
    folder: Path,
    other_manifest: Path | None = None,
    hashes: Hashes | None = None,
    name: str = "",
    label: Label = lambda record, objects: record.label,
) -> list[Part]:
    """Prove that a folder is as its manifest lists it, then check each log that it holds."""
    part, hashes = Part(name or str(folder), Objects(folder)), {} if hashes is None else hashes
    path, is_snapshot = other_manifest or folder / manifest.NAME, snapshots.is_snapshot(folder)
    try:
        if is_snapshot:
            snapshots.refuse_newer(folder)
        data = documents.read_bytes(path, manifest.MAX_BYTES)
        part.manifest = found = listing.compare(folder, path, data, hashes)
    except LedgerError as error:
        part.checks.append(from_error(part.subject, "manifest", error))
        return [part]
    if not (faults := dict(found.faults)):
        listed = count(len(found.listing), "file")
        part.note("files", Status.OK, f"{listed} as listed; scope: {found.scope}")
    signature = path.with_name(path.name + sshsig.SUFFIX)
    if is_snapshot or signature.exists():
        _check_signature(part, signature, data)
    if is_snapshot:
        _check_snapshot(part, found.listing)
        damaged = {p[-64:]: fault for p, fault in faults.items() if objects.place(p[-64:]) == p}
        part.damaged = set(damaged)
        named = _with_dependents(damaged, part.records, part.objects, label)
        faults |= {objects.place(digest): fault for digest, fault in named.items()}
    for file, fault in faults.items():
        part.note("files", Status.FAILED, f"{file} {fault}")
    return [part] if is_snapshot else [part, *_inner_parts(part, found.files, hashes, label)]


def _inner_parts(outer: Part, listed: Sequence[str], hashes: Hashes, label: Label) -> list[Part]:
    """Inspect the logs under a plain manifest. They also say whether its signer's key had ended."""
    folder, marks = outer.objects.folder, (log.CHECKPOINT, log.LOG, location.MARKER)
    homes = {(folder / name).parent for name in listed if name.rpartition("/")[2] in marks}
    parts = [of_ledger(h, label) for h in sorted({folder, *homes}) if location.is_ledger(h)]
    for name in snapshots.listed_in(folder, listed):
        parts += of_release(folder / name, None, hashes, label=label)
    outer.signatures.authority = authority = pooled(part.signatures.authority for part in parts)
    for key in outer.signatures.vouching:
        if (tenure := authority.tenures.get(key)) and tenure.ended:
            ending = f"record {tenure.until} had {tenure.ended} it"
            outer.note("signature", Status.FAILED, f"{key.id} signed the manifest, but {ending}")
    return parts


def _check_signature(part: Part, signature: Path, data: bytes) -> None:
    try:
        if not signature.exists():
            raise LedgerError(f"{signature.name} is missing, and a snapshot must be signed")
        signer = sshsig.signer(documents.read_bytes(signature), data, signature.name)
    except LedgerError as error:
        part.checks.append(from_error(part.subject, "signature", error))
        return
    part.signatures = Signatures([signer], vouching=[signer])
    part.note("signature", Status.OK, f"the manifest is signed by {signer.id}")


def _check_snapshot(part: Part, listed: manifest.Entries) -> None:
    history = _check_log(part)
    if not history.whole:
        return
    try:
        freeze = snapshot_rules.freeze_record(history.records[-1])
        snapshot = Snapshot.parse(part.objects.read(freeze.outputs[snapshots.DESCRIPTION]))
        signer = next(iter(part.signatures.vouching), None)
        faults = list(snapshot_rules.content_faults(snapshot, history, listed, signer))
    except LedgerError as error:
        part.checks.append(from_error(part.subject, "snapshot", error))
        return
    part.snapshot, part.objects = snapshot, snapshot.view(part.objects.folder, history.records)
    for fault in faults:
        part.note("snapshot", Status.FAILED, fault)
    if not faults:
        part.note("snapshot", Status.OK, snapshot_rules.coverage(snapshot, history))
    if snapshot.withheld:
        hidden = count(len(snapshot.withheld), "object")
        part.note("withheld", Status.WARNING, f"the author withholds {hidden}, on a signed list")


def _check_log(part: Part) -> History:
    try:
        signed, lines = log.read_folder_head(part.objects.folder)
        history = check_log(part.subject, signed, lines, part.objects.read)
    except LedgerError as error:
        history = History(checks=[from_error(part.subject, "log", error)])
    part.history, part.signatures.authority = history, history.authority
    part.checks += history.checks
    part.signatures.signers += dict.fromkeys(key for r in history.records for key in r.signers)
    part.signatures.signers += history.checkpoint_signers
    return history


def _with_dependents(
    faults: Mapping[str, str], history: Sequence[Record], store: Objects, label: Label
) -> dict[str, str]:
    """Add to each object's fault the object's name and the results that depend on it."""
    if not faults:
        return {}
    lineage, described = Lineage(history), {d: f"{fault}." for d, fault in faults.items()}
    for digest in list(faults)[:100]:  # Each search reads the whole log.
        affected = lineage.dependents(digest)
        names = {n for r in affected for n, output in r.outputs.items() if output == digest}
        labels = sorted((label(r, store) for r in affected), key=lambda s: s.startswith("record "))
        more = f" and {len(labels) - 20} more" if len(labels) > 20 else ""
        if affected:
            described[digest] += f" It is {min(names, default='an input')}, and affects "
            described[digest] += f"{', '.join(labels[:20])}{more}."
    return described
