"""`ledger verify` finds the input, hands it to the verifier, and reports what was found."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from ledger.api.audit.reports import Verification, required_standing
from ledger.api.registry import kinds
from ledger.disk.files import existing
from ledger.errors import UsageError
from ledger.kinds import Mode, Options
from ledger.output.text import count
from ledger.records import Record
from ledger.release import location
from ledger.release.location import PathLike
from ledger.release.manifest import NAME as MANIFEST
from ledger.results import Row
from ledger.runtime.executor import Executor
from ledger.versions import Versions
from verifier.engine import verdict
from verifier.engine.paths import is_release
from verifier.integrity.demands import Demands, read_trust
from verifier.integrity.inspection import Part
from verifier.integrity.trust import LEVELS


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
    require: str | None = None,
    cosignature_level: str | None = None,
) -> Verification:
    """Check ledgers, snapshots, archives, proofs, entry files or folders with a manifest.

    With no path, check the working folder if it has a manifest, or else the ledger. A fault in the
    evidence is reported, not raised. `mode`, `cross_check` and `entries` each include `full`.
    With `require`, each result and number must have at least that standing.
    """
    require_valid(mode, tolerance)
    required = required_standing(require)
    if cosignature_level is not None and not (cosignature_level in LEVELS and cosignatures):
        levels = ", ".join(LEVELS)
        raise UsageError(f"--cosignature-level goes with --cosignature, and is one of {levels}")
    if threshold is not None and (threshold < 1 or not trust):
        raise UsageError("--threshold is at least 1, and counts the keys that --trust names")
    earlier = None if since is None else existing(since)
    audits = [existing(path) for path in cosignatures]
    demands = Demands(read_trust(trust), threshold, earlier, audits, cosignature_level)
    targets = [existing(path) for path in paths] or [default_target(ledger)]
    other_manifest = None if manifest is None else existing(manifest)
    if len(targets) > 1 and (entries or manifest or since or cosignatures):
        raise UsageError("--entry, --manifest, --since and --cosignature go with one path")
    subject = str(targets[0]) if len(targets) == 1 else f"{len(targets)} paths"
    subject = f"{count(len(entries), 'entry', 'entries')} of {subject}" if entries else subject
    full = full or bool(mode or cross_check or entries)
    with Executor(jobs, scheduler) as executor:
        options = Options(full, mode, tolerance, cross_check, acknowledge_code_execution, executor)
        chosen = partial(_find_entries, entries) if entries else None
        request = verdict.Request(kinds, options, demands, other_manifest, chosen)
        found = verdict.verify(targets, request, subject)
    digest = found.parts[0].manifest_sha256 if found.parts and len(targets) == 1 else None
    facts = {**manifest_facts(found.parts), **found.facts, "manifest_sha256": digest}
    made_with = versions(found.parts, full)
    report = Verification(
        subject, options.level, found.checks, found.signers, facts, made_with, survey=found.survey
    )
    if digest:
        report = replace(report, authority=found.parts[0].signatures.authority)
    return report.requiring(required)


def require_valid(mode: str | None, tolerance: float) -> None:
    """Refuse a mode or a tolerance that a replay cannot have."""
    if mode not in (None, "strict", "certification"):
        raise UsageError(f"the mode is strict or certification, not {mode!r}")
    if not 0 <= tolerance < float("inf"):
        raise UsageError(f"the tolerance must be a number of at least 0, not {tolerance}")


def default_target(ledger: PathLike | None) -> Path:
    """Choose the working folder if it is a release and no ledger is named, or else the ledger."""
    if not location.named(ledger) and is_release(Path()):
        return Path()
    if not location.is_ledger(folder := location.find(ledger)):
        raise UsageError(f"there is no ledger or {MANIFEST} here: name a path")
    return folder


def manifest_facts(parts: Sequence[Part]) -> Row:
    """Describe the first manifest among the parts, as the JSON report does."""
    if not (found := next((part.manifest for part in parts if part.manifest), None)):
        return {}
    lists = ("missing", "size_mismatches", "hash_mismatches", "unlisted", "scope")
    summary = {"manifest_path": str(found.path), "checked": len(found.listing)}
    return {"manifest": summary | {"valid": not found.faults} | {n: vars(found)[n] for n in lists}}


def versions(parts: Sequence[Part], full: bool) -> Versions:
    """Name the releases that were checked, and the versions of the rules that judged them."""
    if len(parts) == 1 and (foreign := verdict.checkout(parts[0], kinds)):
        form, checkout = foreign
        return form.versions(checkout)
    releases = [part.snapshot.release for part in parts if part.snapshot]
    used = {record.kind for part in parts for record in part.records} if full else set()
    evaluators = {kinds()[prefix].evaluator for prefix in used if prefix in kinds()}
    return Versions(
        run_type="verification",
        benchmark_release=", ".join(filter(None, releases)) or None,
        evaluator_version=", ".join(sorted(filter(None, evaluators))) or None,
    )


def _find_entries(entries: Sequence[str], path: Path) -> dict[str, Record]:
    from ledger.api.sources import open_source

    with open_source(path) as source:
        return {target.label: target.record for target in map(source.resolve, entries)}
