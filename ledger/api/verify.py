"""`ledger verify`: finds what a path holds, and checks it as deeply as was asked."""

import os
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from ledger import cosignatures as cosigning
from ledger import documents, location, log, proofs, snapshots
from ledger import manifest as manifests
from ledger.api import archive_inspection, inspection
from ledger.api.inspection import Part
from ledger.api.reports import Signer, Verification
from ledger.archives import bag
from ledger.checks import Check, Status, attempt, from_error
from ledger.errors import LedgerError, UsageError
from ledger.executor import Executor
from ledger.files import existing
from ledger.keys import PublicKey
from ledger.kinds import Mode, Options
from ledger.location import PathLike
from ledger.versions import Versions
from verifier.integrity import history
from verifier.integrity import trust as trust_rules


@dataclass(frozen=True)
class _Demands:
    """What the user requires of the signers and the history."""

    trusted: Sequence[PublicKey] | None
    threshold: int | None
    since: Path | None
    cosignatures: Sequence[Path]


def verify(
    *paths: PathLike,
    full: bool = False,
    mode: Mode | None = None,
    entries: Sequence[str] = (),
    trust: PathLike | Sequence[PathLike] | None = None,
    threshold: int | None = None,
    since: PathLike | None = None,
    cosignatures: Sequence[PathLike] = (),
    manifest: PathLike | None = None,
    tolerance: float = Options.tolerance,
    cross_check: bool = False,
    acknowledge_code_execution: bool = False,
    jobs: int | None = None,
    scheduler: str | None = None,
    ledger: PathLike | None = None,
) -> Verification:
    """Check ledgers, snapshots, archives, proofs, entry files or folders with a manifest.

    With no path: the working folder if it has a manifest, or else the ledger. A fault in the
    evidence is reported, not raised. `mode`, `cross_check` and `entries` each include `full`.
    """
    if mode not in (None, "strict", "certification"):
        raise UsageError(f"the mode is strict or certification, not {mode!r}")
    if not 0 <= tolerance < float("inf"):
        raise UsageError(f"the tolerance must be a number of at least 0, not {tolerance}")
    if threshold is not None and (threshold < 1 or not trust):
        raise UsageError("--threshold is at least 1, and counts the keys that --trust names")
    demands = _Demands(
        read_trust(trust),
        threshold,
        existing(since) if since else None,
        [*map(existing, cosignatures)],
    )
    targets = [existing(path) for path in paths] or [default_target(ledger)]
    if len(targets) > 1 and (entries or manifest or since or cosignatures):
        raise UsageError("--entry, --manifest, --since and --cosignature go with one path")
    full = full or bool(mode or cross_check or entries)
    checks, signers, every, foreign = list[Check](), list[Signer](), list[Part](), list[Path]()
    with Executor(jobs, scheduler) as executor, ExitStack() as stack:
        options = Options(full, mode, tolerance, cross_check, acknowledge_code_execution, executor)
        for target in targets:
            parts = stack.enter_context(inspected(target, existing(manifest) if manifest else None))
            if not parts:
                foreign += _foreign_entries(target, demands, entries)
                continue
            every += parts
            checks += [check for part in parts for check in part.checks]
            checks += _check_trust(parts, demands, signers)
            checks += _check_deeply(target, parts, options, entries)
        if foreign:
            from ledger.api import qencode

            checks += qencode.check(foreign, options, demands.trusted)
    subject = str(targets[0]) if len(targets) == 1 else f"{len(targets)} paths"
    level = mode or ("full" if full else "integrity")
    facts = {key: value for part in reversed(every) for key, value in part.facts.items()}
    facts["manifest_sha256"] = every[0].manifest_sha256 if every and len(targets) == 1 else None
    checks = checks or [Check(subject, "files", Status.FAILED, "there was nothing to check")]
    return Verification(
        subject, level, checks, list(dict.fromkeys(signers)), facts, versions(every, full)
    )


def default_target(ledger: PathLike | None) -> Path:
    here = Path()
    if not location.named(ledger) and (
        (here / manifests.NAME).exists() or snapshots.is_snapshot(here)
    ):
        return here
    if not location.is_ledger(folder := location.find(ledger)):
        raise UsageError(f"there is no ledger or {manifests.NAME} here: name a path")
    return folder


def read_trust(trust: PathLike | Sequence[PathLike] | None) -> list[PublicKey] | None:
    if trust is None:
        return None
    from ledger import keyfiles

    given = [trust] if isinstance(trust, str | os.PathLike) else trust
    return [key for path in given for key in keyfiles.read_public(existing(path))]


@contextmanager
def inspected(path: Path, manifest: Path | None = None) -> Iterator[list[Part]]:
    """The integrity of each part of a path, the one that stands for the whole first.

    There are none if the path holds none of our formats.
    """
    if bag.is_archive(path):
        if manifest:
            raise UsageError("an archive is checked against its own manifests, not --manifest")
        with archive_inspection.of_archive(path) as part:
            yield [part]
    elif path.is_dir():
        if manifest or snapshots.is_snapshot(path) or (path / manifests.NAME).exists():
            yield inspection.of_release(path, manifest)
        elif location.is_ledger(location.inside(path)):
            yield [inspection.of_ledger(location.inside(path))]
        else:
            yield []
    elif path.name == manifests.NAME:
        yield inspection.of_release(path.parent)
    elif proofs.MARK.encode() in documents.read_bytes(path):
        with tempfile.TemporaryDirectory(prefix="ledger-") as scratch:
            yield [inspection.of_proof(path, Path(scratch))]
    else:
        yield []


def versions(parts: Sequence[Part], full: bool) -> Versions:
    if len(parts) == 1 and parts[0].is_benchmark:
        from ledger.api import pqid

        return pqid.versions(parts[0])
    releases = [part.snapshot.release for part in parts if part.snapshot]
    evaluators = set()
    if full:
        from ledger.api.registry import kinds

        used = {record.kind for part in parts for record in part.records}
        evaluators = {k.evaluator for k in kinds().values() if k.name in used and k.evaluator}
    return Versions(
        run_type="verification",
        benchmark_release=", ".join(filter(None, releases)) or None,
        evaluator_version=", ".join(sorted(evaluators)) or None,
    )


def check_signers(
    parts: Sequence[Part], trusted: Sequence[PublicKey] | None, signers: list[Signer]
) -> list[Check]:
    """Also adds each signer to `signers`."""
    checks = []
    for part in parts:
        trust, keys = trust_rules.Trust(trusted, part.authority), list(dict.fromkeys(part.signers))
        signers += [Signer(key, "author", trust.covers(key)) for key in keys]
        if trusted is not None or not any(c.status is Status.FAILED for c in part.checks):
            checks += trust_rules.check_signers(part.subject, keys, trust)
    return checks


def _check_trust(parts: Sequence[Part], demands: _Demands, signers: list[Signer]) -> list[Check]:
    checks, top = check_signers(parts, demands.trusted, signers), parts[0]
    trust = trust_rules.Trust(demands.trusted, top.authority)
    vouching = list(top.vouching[:1])
    for path in demands.cosignatures:
        try:
            cosignature = cosigning.open_verified(documents.read_bytes(path), path.name)
        except LedgerError as error:
            checks.append(from_error(str(path), "cosignature", error))
            continue
        check = trust_rules.check_cosignature(str(path), cosignature, top.manifest_sha256, trust)
        checks.append(check)
        if check.status is not Status.FAILED:
            signers.append(Signer(cosignature.key, "auditor", trust.covers(cosignature.key)))
        vouching += [cosignature.key] * (check.status is Status.OK)
    if threshold := demands.threshold:
        checks.append(
            attempt(
                top.subject,
                "threshold",
                lambda: trust_rules.require_threshold(vouching, threshold, trust),
            )
        )
    if demands.since:
        checks += _check_since(parts, demands.since)
    return checks


def _check_since(parts: Sequence[Part], since: Path) -> list[Check]:
    old = location.inside(since) / log.CHECKPOINT if since.is_dir() else since
    if bag.is_archive(since):
        with bag.opened(since) as folder:
            old, signed = since, documents.read_bytes(folder / bag.SNAPSHOT / log.CHECKPOINT)
    else:
        signed = documents.read_bytes(old)
    return [
        attempt(part.subject, "since", partial(history.extends, part.history, signed, str(old)))
        for part in parts
        if part.history
    ] or [Check(parts[0].subject, "since", Status.SKIPPED, "it does not hold a whole log")]


def _check_deeply(
    target: Path, parts: Sequence[Part], options: Options, entries: Sequence[str]
) -> list[Check]:
    if not options.full and not parts[0].proof:
        return []
    from ledger.api import depth
    from ledger.api.sources import open_source

    checks = []
    for part in parts:
        if part.proof:
            checks.append(depth.check_subject(part, part.proof))
        if not options.full:
            continue
        if part.proof and not part.proof.lineage:
            detail = "this proof carries no lineage to check: make one with prove --lineage"
            checks.append(Check(part.subject, "full", Status.SKIPPED, detail))
        elif part.records:
            only = None
            if entries:
                with open_source(target) as source:
                    only = depth.narrowed(part, source, entries)
            checks += depth.check(part, options, only)
        elif part.is_benchmark and not entries:
            from ledger.api import pqid

            checks += pqid.check(part, options)
        elif any(check.status is Status.FAILED for check in part.checks):
            checks.append(Check(part.subject, "full", Status.SKIPPED, "mend the faults first"))
        elif len(parts) == 1:
            status = Status.SKIPPED if entries else Status.NOT_APPLICABLE
            checks.append(Check(part.subject, "full", status, "it lists files, and no results"))
    return checks


def _foreign_entries(target: Path, demands: _Demands, entries: Sequence[str]) -> list[Path]:
    from ledger.api import qencode

    found = qencode.entry_files(target)
    if not found and target.is_dir():
        raise UsageError(f"{target} holds no ledger, snapshot, {manifests.NAME} or entry")
    if not found:
        documents.parse(documents.read_bytes(target), str(target))
        raise LedgerError(f"{target} is not a proof, an entry file or an archive")
    if demands.since or demands.cosignatures or (demands.threshold or 1) > 1 or entries:
        raise UsageError("--since, --cosignature, --threshold and --entry need one of our releases")
    return found
