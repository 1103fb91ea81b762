"""Runs a verification or a reproduction from start to end, and collects what it finds."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from ledger import records
from ledger.checks import Check, Standing, Status, any_failed, exit_code
from ledger.errors import LedgerError, UsageError
from ledger.kinds import Checkout, ForeignFiles, ForeignFolder, Kinds, Options
from ledger.records import Record
from ledger.results import Row
from ledger.store.objects import Objects
from verifier.engine import judging, paths
from verifier.engine.links import Link
from verifier.engine.survey import Rated, Survey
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
    survey: Survey = field(default_factory=Survey)

    def add(self, parts: Sequence[Part], demands: Demands) -> None:
        """Take in the checks of one path's integrity, and hold its signers to the demands."""
        checks, signers = check_demands(parts, demands)
        self.parts += parts
        self.checks += [*(check for part in parts for check in part.checks), *checks]
        self.signers = list(dict.fromkeys([*self.signers, *signers]))


def verify(targets: Sequence[Path], request: Request, subject: str) -> Verdict:
    """Check each path at the level that is asked for. With nothing to check, the verdict fails."""
    verdict, found = Verdict(survey=Survey(request.options.level)), list[Path]()
    for target in targets:
        if request.manifest or not paths.is_loose(target):
            found.append(target)
        else:
            entries, checks = paths.loose_entries(target, request.kinds())
            found += entries
            verdict.checks += checks
    foreign: defaultdict[ForeignFiles, list[Path]] = defaultdict(list)
    for path in found:
        with paths.inspected(path, request.manifest, request.label) as parts:
            if parts:
                verdict.add(parts, request.demands)
                _check_results(path, parts, request, verdict)
            elif form := _file_format(path, request, verdict, is_named=path in targets):
                foreign[form].append(path)
    for form, files in foreign.items():
        checks = list(form.check(files, request.options, request.demands.trusted))
        verdict.checks += checks
        verdict.survey.add_subjects(checks, request.options)
    if not verdict.checks:
        verdict.checks.append(Check(subject, "files", Status.FAILED, "there was nothing to check"))
    verdict.checks += _check_replays(subject, request.options, verdict)
    return verdict


def reproduce(target: Path, request: Request) -> Verdict:
    """Check a release's integrity, and recompute the numbers that it last froze."""
    verdict = Verdict(survey=Survey(request.options.level))
    with paths.inspected(target, request.manifest, request.label) as parts:
        if not parts:
            raise UsageError(f"{target} is not a release, and holds no frozen numbers")
        verdict.add(parts, request.demands)
        _check_results(target, parts, request, verdict, reproduces=True)
    verdict.checks += _check_replays(str(target), request.options, verdict)
    has_numbers = any("matches" in number for number in verdict.survey.numbers)
    if not (has_numbers or any_failed(verdict.checks) or checkout(parts[0], request.kinds)):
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


def _check_results(
    path: Path, parts: Sequence[Part], request: Request, verdict: Verdict, reproduces: bool = False
) -> None:
    options, entries = request.options, request.entries
    if entries and len(logs := [part.subject for part in parts if part.history]) > 1:
        raise UsageError(f"--entry goes with one log: choose among {', '.join(logs)}")
    for part in parts:
        if part.records:
            only = entries(path if part.proof else part.objects.folder) if entries else None
            verdict.checks += _examine(part, request, only, verdict.survey, reproduces)
        elif not entries and (foreign := checkout(part, request.kinds)):
            _check_checkout(*foreign, options, verdict)
        elif options.full:
            verdict.checks += _explain_unchecked(part, request, alone=len(parts) == 1)


def _examine(
    part: Part,
    request: Request,
    only: Mapping[str, Record] | None,
    survey: Survey,
    reproduces: bool,
) -> list[Check]:
    is_quick = not (request.options.full or reproduces or part.proof)
    steps = {record.step for record in part.records}
    if is_quick and steps <= {records.ADD, *records.KEY_STEPS}:
        return []  # It holds nothing but files, and nothing casts doubt on them.
    from verifier.engine import examining

    kinds = {} if is_quick and all(s.startswith("ledger/") for s in steps) else request.kinds()
    checks = [examining.check_subject(part, part.proof, kinds)] if part.proof else []
    if part.proof and (reason := examining.why_unprovable(part.proof)):
        examining.add_bare_proof(part.proof, survey)
        if request.options.full:
            checks.append(Check(part.subject, "full", Status.SKIPPED, reason))
        return checks
    task = examining.Task(kinds, request.options, reproduces, only)
    return checks + examining.examine(part, task, survey)


def _check_checkout(
    form: ForeignFolder, folder: Checkout, options: Options, verdict: Verdict
) -> None:
    if not options.full:
        link = Link(Standing.UNCHECKED, folder.subject, "it was not checked")
        verdict.survey.results.append(Rated(folder.subject, link))
        return
    checks, facts = form.check(folder, options)
    faults = [
        c for c in verdict.checks if c.subject == folder.subject and c.status is Status.FAILED
    ]
    verdict.survey.add_subjects([*faults, *checks], options)
    verdict.checks += checks
    verdict.facts = {**facts, **verdict.facts}


def _check_replays(subject: str, options: Options, verdict: Verdict) -> list[Check]:
    """Warn if a replay was asked for and nothing ran, so that the level's name cannot mislead."""
    if not options.mode or verdict.survey.replayed or exit_code(verdict.checks):
        return []
    detail = f"0 steps were replayed, so {options.mode} shows no more than --full"
    return [Check(subject, "replays", Status.WARNING, detail)]


def _explain_unchecked(part: Part, request: Request, *, alone: bool) -> Iterable[Check]:
    """Say why the level `full` checked nothing in a part that has no records."""
    if any_failed(part.checks):
        return [Check(part.subject, "full", Status.SKIPPED, "mend the faults first")]
    if not request.entries and (enclosed := paths.enclosed_results(part, request.kinds())):
        detail = "it holds results, which the manifest only lists: name its path to check them"
        return [Check(str(path), "full", Status.SKIPPED, detail) for path in enclosed]
    status = Status.SKIPPED if request.entries else Status.NOT_APPLICABLE
    return [Check(part.subject, "full", status, "it lists files, and no results")] if alone else []


def _file_format(
    path: Path, request: Request, verdict: Verdict, *, is_named: bool
) -> ForeignFiles | None:
    """Find the format of a file that is no proof. If it is too broken to tell, fail a check."""
    demands, form = request.demands, paths.file_format(path, request.kinds())
    if not form:
        fault = paths.why_unreadable(path) if path.suffix.lower() == ".json" else None
        unknown = f"{path} is not a proof, an entry file or an archive"
        if is_named and not fault:
            raise LedgerError(unknown)
        verdict.checks.append(Check(str(path), "files", Status.FAILED, fault or unknown))
        return None
    if demands.since or demands.cosignatures or (demands.threshold or 1) > 1 or request.entries:
        raise UsageError("--since, --cosignature, --threshold and --entry need one of our releases")
    return form
