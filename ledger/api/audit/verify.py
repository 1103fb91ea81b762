"""`ledger verify`: finds what a path holds, and checks it as deeply as was asked."""

import tempfile
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path

from ledger import records
from ledger.api.audit.reports import Signer, Verification
from ledger.checks import Check, Status
from ledger.disk import documents
from ledger.disk.files import existing
from ledger.errors import LedgerError, UsageError
from ledger.kinds import Mode, Options
from ledger.output.text import count
from ledger.release import location, proofs, snapshots
from ledger.release import manifest as manifests
from ledger.release.archives import bag
from ledger.release.location import PathLike
from ledger.runtime.executor import Executor
from ledger.versions import Versions
from verifier.integrity import archive, inspection
from verifier.integrity.demands import Demands, check_demands, read_trust
from verifier.integrity.inspection import Part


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
    demands = Demands(
        read_trust(trust),
        threshold,
        None if since is None else existing(since),
        [*map(existing, cosignatures)],
    )
    targets = [existing(path) for path in paths] or [default_target(ledger)]
    other_manifest = None if manifest is None else existing(manifest)
    if len(targets) > 1 and (entries or manifest or since or cosignatures):
        raise UsageError("--entry, --manifest, --since and --cosignature go with one path")
    full = full or bool(mode or cross_check or entries)
    checks, signers, every, foreign = list[Check](), list[Signer](), list[Part](), list[Path]()
    with Executor(jobs, scheduler) as executor, ExitStack() as stack:
        options = Options(full, mode, tolerance, cross_check, acknowledge_code_execution, executor)
        for target in [file for path in targets for file in _expand(path, manifest, checks)]:
            parts = stack.enter_context(inspected(target, other_manifest))
            if not parts:
                foreign += _foreign_entries(target, demands, entries)
                continue
            every += parts
            checks += [check for part in parts for check in part.checks]
            checks += check_demands(parts, demands, signers)
            checks += _check_deeply(target, parts, options, entries)
        if foreign:
            from ledger.api.chemistry.qencode import entries as qencode

            checks += qencode.check(foreign, options, demands.trusted)
    subject = str(targets[0]) if len(targets) == 1 else f"{len(targets)} paths"
    subject = f"{count(len(entries), 'entry', 'entries')} of {subject}" if entries else subject
    level = mode or ("full" if full else "integrity")
    facts = {key: value for part in reversed(every) for key, value in part.facts.items()}
    facts["manifest_sha256"] = every[0].manifest_sha256 if every and len(targets) == 1 else None
    checks = checks or [Check(subject, "files", Status.FAILED, "there was nothing to check")]
    return Verification(
        subject, level, checks, list(dict.fromkeys(signers)), facts, versions(every, full)
    )


def default_target(ledger: PathLike | None) -> Path:
    here = Path()
    if not location.named(ledger) and _is_release(here):
        return here
    if not location.is_ledger(folder := location.find(ledger)):
        raise UsageError(f"there is no ledger or {manifests.NAME} here: name a path")
    return folder


@contextmanager
def inspected(path: Path, manifest: Path | None = None) -> Iterator[list[Part]]:
    """The integrity of each part of a path, the one that stands for the whole first.

    There are none if the path holds none of our formats.
    """
    if bag.is_archive(path):
        if manifest:
            raise UsageError("an archive is checked against its own manifests, not --manifest")
        with archive.of_archive(path) as part:
            yield [part]
    elif path.is_dir():
        if manifest or _is_release(path):
            yield inspection.of_release(path, manifest)
        elif location.is_ledger(location.inside(path)):
            yield [inspection.of_ledger(location.inside(path))]
        else:
            yield []
    elif manifest:
        raise UsageError(f"--manifest goes with a folder, and {path} is a file")
    elif path.name == manifests.NAME:
        yield inspection.of_release(path.parent)
    elif proofs.resembles_proof(path):
        with tempfile.TemporaryDirectory(prefix="ledger-") as scratch:
            yield [inspection.of_proof(path, Path(scratch))]
    else:
        yield []


def versions(parts: Sequence[Part], full: bool) -> Versions:
    if len(parts) == 1 and parts[0].is_benchmark:
        from ledger.api.programs import pqid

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


def _is_release(folder: Path) -> bool:
    return snapshots.is_snapshot(folder) or (folder / manifests.NAME).exists()


def _expand(path: Path, manifest: PathLike | None, checks: list[Check]) -> list[Path]:
    """A folder of loose entries stands for each of them. Its other JSON files are named."""
    if not path.is_dir() or manifest or _is_release(path) or bag.is_archive(path):
        return [path]
    if location.is_ledger(location.inside(path)):
        return [path]
    from ledger.api.chemistry.qencode import entries as qencode

    loose, foreign = sorted(path.glob("*.json")), set(qencode.entry_files(path))
    # By its name too, so that an entry which is damaged beyond recognition is not passed over.
    found = [f for f in loose if f in foreign or "__sha256_" in f.name or proofs.resembles_proof(f)]
    if not found:
        raise UsageError(f"{path} holds no ledger, snapshot, {manifests.NAME} or entry")
    detail = "it is no entry, and was not checked"
    checks += [Check(str(f), "files", Status.WARNING, detail) for f in sorted({*loose} - {*found})]
    return found


def _check_deeply(
    target: Path, parts: Sequence[Part], options: Options, entries: Sequence[str]
) -> list[Check]:
    if not options.full and not parts[0].proof:
        return []
    from ledger.api.sources import open_source
    from verifier.engine import depth, enclosed

    if entries and len(logs := [part.subject for part in parts if part.history]) > 1:
        raise UsageError(f"--entry goes with one log: choose among {', '.join(logs)}")
    checks = []
    for part in parts:
        if part.proof:
            checks.append(depth.check_subject(part, part.proof))
        if not options.full:
            continue
        if part.proof and part.proof.target.step == records.FREEZE:
            detail = "a frozen number rests on its whole snapshot: verify that"
            checks.append(Check(part.subject, "full", Status.SKIPPED, detail))
        elif part.proof and not part.proof.lineage:
            detail = "this proof carries no lineage to check: make one with prove --lineage"
            checks.append(Check(part.subject, "full", Status.SKIPPED, detail))
        elif part.records:
            only = None
            if entries:
                with open_source(target if part.proof else part.objects.folder) as source:
                    only = depth.narrowed(part, source, entries)
            checks += depth.check(part, options, only)
        elif part.is_benchmark and not entries:
            from ledger.api.programs import pqid

            checks += pqid.check(part, options)
        elif any(check.status is Status.FAILED for check in part.checks):
            checks.append(Check(part.subject, "full", Status.SKIPPED, "mend the faults first"))
        elif not entries and (unchecked := enclosed.results(part.objects.folder, part.listed)):
            detail = "it holds results, which the manifest only lists: name its path to check them"
            checks += [Check(str(path), "full", Status.SKIPPED, detail) for path in unchecked]
        elif len(parts) == 1:
            status = Status.SKIPPED if entries else Status.NOT_APPLICABLE
            checks.append(Check(part.subject, "full", status, "it lists files, and no results"))
    return checks


def _foreign_entries(target: Path, demands: Demands, entries: Sequence[str]) -> list[Path]:
    from ledger.api.chemistry.qencode import entries as qencode

    found = qencode.entry_files(target)
    if not found:
        documents.parse(documents.read_bytes(target), str(target))
        raise LedgerError(f"{target} is not a proof, an entry file or an archive")
    if demands.since or demands.cosignatures or (demands.threshold or 1) > 1 or entries:
        raise UsageError("--since, --cosignature, --threshold and --entry need one of our releases")
    return found
