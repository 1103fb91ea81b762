"""Runs a verification or a reproduction from start to end, and collects what it finds."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from ledger.checks import Check, Status, any_failed
from ledger.disk import documents
from ledger.errors import LedgerError, UsageError
from ledger.kinds import Checkout, ForeignFiles, ForeignFolder, Kinds, Options
from ledger.records import Record
from ledger.results import Row
from ledger.store.objects import Objects
from verifier.engine import judging, paths
from verifier.integrity.demands import Demands, Signer, check_demands
from verifier.integrity.inspection import Part


@dataclass(frozen=True)
class Request:
    """What the user asks for, and what the verifier is handed in order to do it."""

    kinds: Callable[[], Kinds]
    """It is called only when needed, since a check of integrity rarely needs a kind."""
    options: Options = field(default_factory=Options)
    demands: Demands = field(default_factory=Demands)
    manifest: Path | None = None
    entries: Callable[[Path], Mapping[str, Record]] | None = None
    """If only some results are to be checked, this finds them at a path, by their ids."""

    def label(self, record: Record, objects: Objects) -> str:
        """Name a record as people know it."""
        return judging.label(record, objects, self.kinds())


@dataclass
class Verdict:
    """All that was found. It passes only if no check failed and none was skipped."""

    checks: list[Check] = field(default_factory=list)
    signers: list[Signer] = field(default_factory=list)
    parts: list[Part] = field(default_factory=list)
    facts: Row = field(default_factory=dict)
    """Keys that another tool's format adds to the JSON report."""
    numbers: list[Row] = field(default_factory=list)

    def add(self, parts: Sequence[Part], demands: Demands) -> None:
        """Take in the checks of one path's integrity, and hold its signers to the demands."""
        checks, signers = check_demands(parts, demands)
        self.parts += parts
        self.checks += [*(check for part in parts for check in part.checks), *checks]
        self.signers = list(dict.fromkeys([*self.signers, *signers]))


def verify(targets: Sequence[Path], request: Request, subject: str) -> Verdict:
    """Check each path at the level that is asked for. With nothing to check, the verdict fails."""
    verdict, found = Verdict(), list[Path]()
    for target in targets:
        if request.manifest or not paths.is_loose(target):
            found.append(target)
        else:
            entries, warnings = paths.loose_entries(target, request.kinds())
            found += entries
            verdict.checks += warnings
    foreign: defaultdict[ForeignFiles, list[Path]] = defaultdict(list)
    for path in found:
        with paths.inspected(path, request.manifest, request.label) as parts:
            if parts:
                verdict.add(parts, request.demands)
                _check_results(path, parts, request, verdict)
            else:
                foreign[_file_format(path, request)].append(path)
    for form, files in foreign.items():
        verdict.checks += form.check(files, request.options, request.demands.trusted)
    if not verdict.checks:
        verdict.checks.append(Check(subject, "files", Status.FAILED, "there was nothing to check"))
    return verdict


def reproduce(target: Path, request: Request) -> Verdict:
    """Check a release's integrity, and recompute the numbers that it last froze."""
    from verifier.engine import recomputing

    verdict = Verdict()
    with paths.inspected(target, request.manifest, request.label) as parts:
        if not parts:
            raise UsageError(f"{target} is not a release, and holds no frozen numbers")
        verdict.add(parts, request.demands)
        for part in parts:
            checks, numbers = recomputing.check_last_freeze(part, request.kinds())
            verdict.checks += checks
            verdict.numbers += numbers
    if not (verdict.numbers or any_failed(verdict.checks) or checkout(parts[0], request.kinds)):
        detail = "it has no frozen numbers"
        verdict.checks.append(Check(str(target), "number", Status.SKIPPED, detail))
    return verdict


def with_reproduction(
    verified: Sequence[Check], reproduced: Sequence[Check], has_numbers: bool
) -> list[Check]:
    """Add to a verification what a reproduction shows besides: its numbers, and any new failure."""
    names, sound = {check.check for check in verified}, not any_failed(verified)
    added = [
        check
        for check in reproduced
        if (has_numbers and check.check not in names) or (sound and check.status is Status.FAILED)
    ]
    return [*verified, *added]


def checkout(part: Part, kinds: Callable[[], Kinds]) -> tuple[ForeignFolder, Checkout] | None:
    """If a part is a folder in another tool's layout, give that layout and the folder."""
    if part.history or not part.manifest:
        return None
    form = paths.folder_format(part.objects.folder, kinds())
    return (form, Checkout(part.subject, part.objects.folder, part.manifest.path)) if form else None


def _check_results(path: Path, parts: Sequence[Part], request: Request, verdict: Verdict) -> None:
    if not request.options.full and not parts[0].proof:
        return
    from verifier.engine import full

    kinds, entries = request.kinds(), request.entries
    if entries and len(logs := [part.subject for part in parts if part.history]) > 1:
        raise UsageError(f"--entry goes with one log: choose among {', '.join(logs)}")
    for part in parts:
        if part.proof:
            verdict.checks.append(full.check_subject(part, part.proof, kinds))
        if not request.options.full:
            continue
        if part.proof and (reason := full.why_unprovable(part.proof)):
            verdict.checks.append(Check(part.subject, "full", Status.SKIPPED, reason))
        elif part.records:
            only = entries(path if part.proof else part.objects.folder) if entries else None
            verdict.checks += full.check(part, request.options, kinds, only)
        elif not entries and (foreign := checkout(part, request.kinds)):
            form, folder = foreign
            checks, facts = form.check(folder, request.options)
            verdict.checks += checks
            verdict.facts = {**facts, **verdict.facts}
        else:
            verdict.checks += _explain_unchecked(part, request, alone=len(parts) == 1)


def _explain_unchecked(part: Part, request: Request, *, alone: bool) -> Iterable[Check]:
    """Say why the level `full` checked nothing in a part that has no records."""
    if any_failed(part.checks):
        return [Check(part.subject, "full", Status.SKIPPED, "mend the faults first")]
    if not request.entries and (enclosed := paths.enclosed_results(part, request.kinds())):
        detail = "it holds results, which the manifest only lists: name its path to check them"
        return [Check(str(path), "full", Status.SKIPPED, detail) for path in enclosed]
    status = Status.SKIPPED if request.entries else Status.NOT_APPLICABLE
    return [Check(part.subject, "full", status, "it lists files, and no results")] if alone else []


def _file_format(path: Path, request: Request) -> ForeignFiles:
    demands, form = request.demands, paths.file_format(path, request.kinds())
    if not form:
        documents.parse(documents.read_bytes(path), str(path))  # Broken JSON gets its own message.
        raise LedgerError(f"{path} is not a proof, an entry file or an archive")
    if demands.since or demands.cosignatures or (demands.threshold or 1) > 1 or request.entries:
        raise UsageError("--since, --cosignature, --threshold and --entry need one of our releases")
    return form
