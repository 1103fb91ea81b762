"""`ledger dashboard` verifies a release, and writes what was found as one HTML page."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path

from ledger.api.audit import verify, wording
from ledger.api.audit.reports import Verification
from ledger.api.audit.reproduce import reproduce
from ledger.api.registry import kinds
from ledger.api.release import origins
from ledger.api.sources import Source, open_source
from ledger.checks import Check, Standing, Status, contained, from_error
from ledger.disk import files
from ledger.errors import LedgerError, UsageError, failing_closed
from ledger.kinds import Level, ReportSection
from ledger.records import Record
from ledger.release import location, snapshots
from ledger.release import manifest as manifests
from ledger.release.archives import bag, citation
from ledger.release.archives.citation import Citation
from ledger.release.location import PathLike
from ledger.report import findings
from ledger.report.page import render
from ledger.results import Row, Section
from ledger.store.tables import Tables
from verifier.engine.links import Cause
from verifier.engine.paths import folder_format
from verifier.engine.verdict import with_reproduction

_VERDICTS = {Standing.UNSOUND: "failed", Standing.UNCHECKED: "unchecked"}


@dataclass(frozen=True)
class Dashboard(Verification):
    """The verification that the page shows, and `path`, where the page is."""

    def sections(self) -> Sequence[Section]:
        return [self.verdict(), Section(lines=[f"Wrote {self.facts['path']}."])]


@dataclass
class _Content:
    """What the page says of a release, besides its verification."""

    title: str = "Ledger report"
    cited: Citation | None = None
    description: str = ""
    release: str = ""
    frozen_on: str = ""
    origin: str = ""
    numbers: Sequence[Row] = ()
    sections: list[ReportSection] = field(default_factory=list)
    origins: Mapping[str, Sequence[findings.Origin]] = field(default_factory=dict)


def dashboard(
    release_dir: PathLike | None = None,
    *,
    output: PathLike,
    level: Level = "full",
    trust: PathLike | Sequence[PathLike] | None = None,
    cosignatures: Sequence[PathLike] = (),
    manifest: PathLike | None = None,
    acknowledge_code_execution: bool = False,
    jobs: int | None = None,
    scheduler: str | None = None,
    ledger: PathLike | None = None,
) -> Dashboard:
    """Verify a ledger or a release, and write its report. A failure is written as a failure."""
    if level not in findings.LEVELS:
        raise UsageError(f"the level is one of {', '.join(findings.LEVELS)}, not {level!r}")
    target = files.existing(release_dir) if release_dir else verify.default_target(ledger)
    target, path = target.resolve(), Path(output)
    _require_writable(path, target)
    other = files.existing(manifest).resolve() if manifest else None
    report = verify.verify(
        target,
        full=level != "integrity",
        mode=level if level == "strict" or level == "certification" else None,
        trust=trust,
        cosignatures=cosignatures,
        manifest=other,
        acknowledge_code_execution=acknowledge_code_execution,
        jobs=jobs,
        scheduler=scheduler,
    )
    html, report = page(target, report, manifest=other)
    files.write(path, html)
    return Dashboard(**vars(replace(report, facts={**report.facts, "path": str(path)})))


def page(
    target: Path,
    report: Verification,
    *,
    manifest: Path | None = None,
    cited: Citation | None = None,
) -> tuple[bytes, Verification]:
    """Render the page on a resolved path. A fault met in reading it joins the verification."""
    content, checks = _Content(cited=cited), list(report.checks)
    with suppress(UsageError):  # It holds no frozen numbers.
        again = reproduce(target, manifest=manifest)
        checks = with_reproduction(checks, again.checks, bool(again.numbers))
        # A verification that recomputed the numbers also checked the results behind them.
        rated = [number for number in report.survey.numbers if "matches" in number]
        content.numbers = rated or again.numbers
        found = (report if rated else again).survey
        survey = replace(
            report.survey,
            numbers=list(content.numbers),
            behind_numbers=found.behind_numbers,
            readings=found.readings,
        )
        report = replace(report, survey=survey)
    try:
        with failing_closed():
            checks += _read(target, manifest, replace(report, checks=list(checks)), content)
    except UsageError as error:  # Such as a folder of several snapshots.
        checks.append(Check(str(target), "report", Status.NOT_APPLICABLE, str(error)))
    except LedgerError as error:
        checks.append(from_error(str(target), "report", error))
    report = replace(report, checks=checks)
    return render(_top(target, report, content), content.sections), report


def _read(
    target: Path, manifest: Path | None, report: Verification, content: _Content
) -> Iterator[Check]:
    """Fill in the content. A section that cannot be made gives a check, and spoils no other."""
    if form := folder_format(target, kinds()):
        content.title, content.release = form.title, report.made_with.benchmark_release or ""
        content.sections += filter(None, [form.report(target, manifest)])
        return
    with open_source(target) as source:
        source = _with_readable_tables(source, report)
        _describe(source, content)
        content.origins = origins.of_numbers(source, report.survey.readings)
        verdicts = findings.verdicts(report.checks)
        for each in report.survey.results:
            # What a record says against itself is for its kind's section to show.
            if each.link.standing in _VERDICTS and each.link.cause is not Cause.DOUBTED:
                verdicts[each.id] = _VERDICTS[each.link.standing]
        for kind in kinds().values():
            try:
                with contained():
                    content.sections += filter(
                        None, [kind.report and kind.report(source, verdicts)]
                    )
            except LedgerError as error:
                yield from_error(str(target), "report", error)


def _with_readable_tables(source: Source, report: Verification) -> Source:
    """Derive the tables afresh, since nobody signed stored ones, and leave out what is damaged."""
    selected = set(source.snapshot.records) if source.snapshot else None
    damaged = {each.record for each in report.survey.results if each.link.cause is Cause.DAMAGED}

    def is_shown(record: Record) -> bool:
        if selected is not None and record.index not in selected:
            return False
        return record.index not in damaged or _has_readable_rows(record, source)

    return replace(source, tables=Tables(source.log, kinds(), source.objects.read, is_shown))


def _has_readable_rows(record: Record, source: Source) -> bool:
    try:
        with contained():
            source.results(record)
            list(kinds()[record.kind].rows(record, source.read))
    except LedgerError:
        return False
    return True


def _describe(source: Source, content: _Content) -> None:
    content.origin = source.record(0).origin
    if frozen := source.frozen():
        content.frozen_on = frozen[0].finished[:10]
    if snapshot := source.snapshot:
        content.title, content.description = snapshot.name or content.title, snapshot.description
        content.release = snapshot.release
        with suppress(LedgerError):  # Metadata is optional until a snapshot is archived.
            content.cited = content.cited or citation.of(
                snapshot.metadata, snapshot, content.frozen_on, None, "metadata"
            )


def _top(target: Path, report: Verification, content: _Content) -> dict[str, object]:
    checks = [_without_paths(check, target) for check in report.checks]
    if cited := content.cited:
        content.title, content.description = cited.title, cited.abstract
        content.release = cited.version
    meanings = {name: text for kind in kinds().values() for name, text in kind.meanings.items()}
    plain = partial(_without_path, target=target)
    results: list[Row] = [
        {"name": plain(each.id), "record": each.record, "standing": each.link.standing}
        | {"weakest_link": plain(str(each.link))}
        for each in report.survey.results
    ]
    groups = findings.by_check(checks, meanings)
    return vars(content) | {
        "numbers": [{**n, "weakest_link": plain(n["weakest_link"])} for n in content.numbers],
        "overall": report.standing,
        "standings": findings.by_standing(results, content.numbers, plain),
        "remarks": [*map(plain, wording.replay_lines(report.survey)), *report.notes()],
        "extent": report.extent(),
        "manifest_sha256": report.facts.get("manifest_sha256"),
        "outcome": {0: "passed", 1: "failed", 3: "incomplete"}[report.exit_code],
        "level": report.level,
        "level_meaning": findings.LEVELS[report.level],
        "tally": findings.tally(checks),
        "checks": checks,
        "by_check": groups,
        "by_record": {result["record"]: result for result in results},
        "findings": findings.for_scripts(results, checks, groups),
        "signers": report.signers,
        "versions": report.versions(),
    }


def _without_path(text: str, target: Path) -> str:
    return text.replace(f"{target}/", "").replace(str(target), "this release")


def _without_paths(check: Check, target: Path) -> Check:
    plain = partial(_without_path, target=target)
    if check.check == "cosignature":
        name = Path(check.subject).name
        return replace(check, subject=name, detail=check.detail.replace(check.subject, name))
    return replace(check, subject=plain(check.subject), detail=plain(check.detail))


def _require_writable(path: Path, target: Path) -> None:
    """Refuse a bad place before the long work. A project may hold the page, but no release may."""
    if path.is_dir() or (path.exists() and path.suffix.lower() not in (".html", ".htm")):
        raise UsageError(f"{path} exists and is not a web page: choose another --output")
    listed = (target / manifests.NAME).exists() and not (target / manifests.SCOPE).exists()
    sealed = listed or bag.is_archive(target) or snapshots.is_snapshot(target)
    inside = target if sealed or location.is_ledger(target) else target / location.FOLDER
    if path.resolve().is_relative_to(inside):
        raise UsageError("the page goes outside the release, whose bytes must not change")
