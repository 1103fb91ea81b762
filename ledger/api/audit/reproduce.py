"""`ledger reproduce` reports every frozen number, as recomputed from the signed records."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from ledger.api import manuscripts
from ledger.api.audit import verify
from ledger.api.audit.reports import Verification, required_standing
from ledger.api.registry import kinds
from ledger.checks import Standing, Status
from ledger.disk.files import existing
from ledger.errors import LedgerError, UnavailableError
from ledger.kinds import Mode, Options
from ledger.output import text
from ledger.release import macros, numbers
from ledger.release.location import PathLike
from ledger.results import Row, Section
from ledger.runtime.executor import Executor
from verifier.engine import verdict
from verifier.engine.survey import Survey, rate_stated
from verifier.integrity.demands import Demands, read_trust


@dataclass(frozen=True)
class Reproduction(Verification):
    numbers: Sequence[Row] = ()
    manuscript: Sequence[Row] | None = field(default=None, kw_only=True)
    """If a manuscript was checked, this has a row for each thing that it prints."""

    def data(self) -> dict[str, Any]:
        if self.manuscript is None:
            return super().data()
        return super().data() | {"manuscript": [dict(row) for row in self.manuscript]}

    def rows(self) -> Sequence[Row]:
        shown = ["name", "frozen", "recomputed", "matches", "unit", "printed", "description"]
        shown += ["standing", "weakest_link"]
        return [{key: number.get(key) for key in shown} for number in self.numbers]

    def sections(self) -> Sequence[Section]:
        shown = ["name", "frozen", "recomputed", "matches", "standing"]
        shown += [key for key in ("unit", "printed") if any(n.get(key) for n in self.numbers)]
        rows = [{key: numbers.brief(number.get(key)) for key in shown} for number in self.numbers]
        if any(number.get("labels") for number in self.numbers):
            for row, number in zip(rows, self.numbers, strict=True):
                row["depends on"] = ", ".join(number.get("labels", ()))
        printed = [] if self.manuscript is None else manuscripts.sections(self.manuscript)
        return [Section(rows=rows), *printed, self.verdict()]

    def _numbers(self) -> Sequence[Row]:
        return self.numbers

    def _rated(self) -> list[tuple[str, Row]]:
        return [(number["name"], number) for number in self.numbers]

    def to_markdown(self) -> str:
        # A manuscript's check, and another tool's release, have layouts of their own.
        if self.manuscript is not None or not all("sql" in number for number in self.numbers):
            return super().to_markdown()
        lines = "  \n".join(map(text.for_markdown, self.verdict().lines))
        return "\n\n".join(filter(None, [macros.markdown(self.numbers), lines]))

    def to_latex(self) -> str:
        """Write a LaTeX macro for each number that was reproduced, and none if a check failed."""
        return self._macros("latex")

    def to_quarto(self) -> str:
        """Write Quarto's `_variables.yml`, by the rules of `to_latex`."""
        return self._macros("quarto")

    def to_typst(self) -> str:
        """Write Typst definitions, by the rules of `to_latex`."""
        return self._macros("typst")

    def _macros(self, language: str) -> str:
        """A skipped check blocks only the numbers that it concerns."""
        # An outdated file of macros fails a manuscript, and must not block its own remedy.
        own = replace(self, checks=[check for check in self.checks if check.check != "manuscript"])
        skipped = [check for check in own.checks if check.status is Status.SKIPPED]
        names = {number["name"] for number in self.numbers}
        blocked = {check.subject: check.detail for check in skipped if check.subject in names}
        if any(check.subject not in names for check in skipped):
            unchecked = (n for n in self.numbers if n["standing"] == Standing.UNCHECKED)
            blocked = {number["name"]: number["weakest_link"] for number in unchecked} | blocked
        if not own.valid or (skipped and blocked.keys() == names):
            fault = (own.errors or own.messages(Status.SKIPPED))[0]
            error = UnavailableError if own.valid else LedgerError
            raise error(f"no macros are written from a release that does not pass: {fault}")
        notes = {
            check.subject: f"Warning on {check.subject}: {check.detail}"
            for check in own.checks
            if check.status is Status.WARNING
        }
        return macros.write(self.numbers, language, blocked=blocked, notes=notes)


def reproduce(
    release_dir: PathLike | None = None,
    *,
    manifest: PathLike | None = None,
    trust: PathLike | Sequence[PathLike] | None = None,
    ledger: PathLike | None = None,
    full: bool = False,
    mode: Mode | None = None,
    require: str | None = None,
    tolerance: float = Options.tolerance,
    cross_check: bool = False,
    acknowledge_code_execution: bool = False,
    jobs: int | None = None,
    scheduler: str | None = None,
    manuscript: PathLike | Sequence[PathLike] | None = None,
) -> Reproduction:
    """Check a release's digests and signatures, then recompute its numbers.

    The results behind the numbers are checked only with `full`, and steps run again only with a
    `mode`, as in `verify`. With `require`, each number must have at least that standing. With
    `manuscript`, the numbers and figures that those files print are checked too.
    """
    verify.require_valid(mode, tolerance)
    required, full = required_standing(require), full or bool(mode or cross_check)
    target = verify.default_target(ledger) if release_dir is None else existing(release_dir)
    other = None if manifest is None else existing(manifest)
    with Executor(jobs, scheduler) as executor:
        options = Options(full, mode, tolerance, cross_check, acknowledge_code_execution, executor)
        request = verdict.Request(kinds, options, Demands(read_trust(trust)), other)
        found = verdict.reproduce(target, request)
    rows = [number for number in found.survey.numbers if "matches" in number]
    recomputed = sum(row["recomputed"] is not None for row in rows)
    level = f"{text.count(recomputed, 'number')} recomputed"
    made_with = replace(verify.versions(found.parts, full=True), run_type="canonical_reproduction")
    report = Reproduction(
        str(target), level, found.checks, found.signers, {}, made_with, rows, survey=found.survey
    )
    if foreign := verdict.checkout(found.parts[0], kinds):
        form, checkout = foreign
        report = form.reproduce(checkout, replace(report, facts=verify.manifest_facts(found.parts)))
        rows = [rate_stated(n, checkout.subject, found.parts[0].checks) for n in report.numbers]
        survey = found.survey if full else Survey()
        report = replace(
            report, checks=[*dict.fromkeys(report.checks)], numbers=rows, survey=survey
        )
    if manuscript:
        checks, printed = manuscripts.check(manuscript, found.parts, report.numbers)
        report = replace(report, checks=[*report.checks, *checks], manuscript=printed)
    return report.requiring(required)
