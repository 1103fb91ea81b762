"""What `verify` and `reproduce` return."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Self

from ledger.api.audit import wording
from ledger.checks import Check, Standing, Status, exit_code
from ledger.errors import UsageError
from ledger.output.text import count
from ledger.results import Result, Row, Section
from ledger.store.authority import Authority
from ledger.versions import Versions
from verifier.engine.survey import Survey, check_requirement, overall
from verifier.integrity.demands import Signer, weakest_level
from verifier.integrity.trust import LEVELS

_FAULTS = {Status.WARNING: "warning", Status.SKIPPED: "SKIPPED", Status.FAILED: "FAILED"}
_LEVELS = {"integrity": "integrity only"}


@dataclass(frozen=True)
class Verification(Result):
    """The checks that were made on a subject, at one level, and who signed it."""

    subject: str
    level: str
    checks: Sequence[Check]
    signers: Sequence[Signer] = ()
    facts: Row = field(default_factory=dict)
    """Further JSON keys, such as `manifest`."""
    made_with: Versions = field(default_factory=Versions)
    survey: Survey = field(default_factory=Survey, kw_only=True)
    authority: Authority = field(default_factory=Authority, kw_only=True, compare=False, repr=False)
    """This is the log's account of its keys, if one log was verified."""

    @property
    def standing(self) -> Standing:
        """The weakest standing among all that was verified."""
        return Standing(self._weakest()["standing"])

    @property
    def valid(self) -> bool:
        """Whether no check failed."""
        return not self.errors

    @property
    def complete(self) -> bool:
        """Whether no check was skipped."""
        return not self.messages(Status.SKIPPED)

    @property
    def passed(self) -> bool:
        return self.valid and self.complete

    @property
    def errors(self) -> list[str]:
        return self.messages(Status.FAILED)

    @property
    def warnings(self) -> list[str]:
        return self.messages(Status.WARNING)

    @property
    def exit_code(self) -> int:
        return exit_code(self.checks)

    def __bool__(self) -> bool:
        """Be true only on a pass, so that `if ledger.verify(path):` cannot let a failure by."""
        return self.passed

    def messages(self, status: Status) -> list[str]:
        return [f"{c.subject}: {c.check}: {c.detail}" for c in self.checks if c.status is status]

    def tally(self) -> dict[str, dict[str, int]]:
        """Count how many of each check ended in each status."""
        counts: dict[str, Counter[str]] = {}
        for check in self.checks:
            counts.setdefault(check.check, Counter())[check.status.value] += 1
        return {name: dict(counter) for name, counter in counts.items()}

    def versions(self) -> Versions:
        return self.made_with

    def data(self) -> dict[str, Any]:
        signers = [
            {"key": s.key.id, "public_key": s.key.openssh, "role": s.role, "trusted": s.trusted}
            for s in self.signers
        ]
        verdict = {"passed": self.passed, "valid": self.valid, "complete": self.complete}
        survey = self.survey
        return {**self.facts, **verdict, "level": self.level, "signers": signers} | {
            **self._weakest(),
            "results": [each.facts() for each in survey.results],
            "numbers": [dict(number) for number in self._numbers()],
            "replayed": survey.replayed,
            "not_replayed": [{"id": name, "reason": why} for name, why in survey.not_replayed],
            "left_out": [vars(each) for each in survey.left_out],
            "notes": self.notes(),
            "extent": self.extent(),
            "cosignatures": [{"key": s.key.id, "level": s.level} for s in self.signers if s.level],
            "weakest_cosignature": weakest_level(self.signers),
            "errors": self.errors,
            "warnings": self.warnings,
            "checks": [check.facts() for check in self.checks],
        }

    def rows(self) -> Sequence[Row]:
        return [check.facts() for check in self.checks]

    def sections(self) -> Sequence[Section]:
        good: dict[str, list[Check]] = {}
        for check in self.checks:
            if check.status in (Status.OK, Status.NOT_APPLICABLE):
                heading = f"{check.status.replace('_', ' ')}: {check.check}"
                good.setdefault(heading, []).append(check)
        lines = [f"{heading}: {_digest_of(found)}" for heading, found in good.items()]
        return [Section(lines=lines), self.verdict()]

    def verdict(self) -> Section:
        """List the faults in full, the standings, who signed, and the outcome."""
        lines = self._faults(_FAULTS)
        lines += wording.standing_lines(self.survey.results, self._numbers())
        lines += [*wording.replay_lines(self.survey), *self.notes()]
        trust = {None: "", True: ", trusted", False: ", NOT trusted"}
        lines += [f"Signed by {s.key.id} ({s.role}{trust[s.trusted]})." for s in self.signers]
        if level := weakest_level(self.signers):
            lines.append(f"The weakest co-signature is at level {level}: {LEVELS[level]}.")
        if self.valid and any(signer.trusted is None for signer in self.signers):
            lines.append(
                "A key that comes with it shows only self-consistency; --trust pins yours."
            )
        return Section(lines=[*lines, self._last_line()])

    def notes(self) -> list[str]:
        """Give what a reader should know, and that is no fault."""
        left_out = [each.describe(self.survey.snapshot) for each in self.survey.left_out]
        return [*left_out, *self.survey.notes]

    def extent(self) -> str:
        """Say in one sentence what was shown, and what was not done."""
        return wording.extent(self.survey, self._numbers(), is_signed=bool(self.signers))

    def asides(self, form: str) -> Sequence[str]:
        if form in ("text", "markdown", "json"):
            return self._faults([Status.WARNING])
        # A table or a file of macros has no room for the verdict.
        return [*self._faults(_FAULTS), *self.notes(), self._last_line()]

    def requiring(self, required: Standing | None) -> Self:
        """Add the check that each result and number has at least this standing."""
        if required is None:
            return self
        rated = self._rated() or [(self.subject, self._weakest())]
        added = check_requirement(required, self.subject, rated)
        return replace(self, checks=[*self.checks, *added])

    def _numbers(self) -> Sequence[Row]:
        return self.survey.numbers

    def _rated(self) -> list[tuple[str, Row]]:
        results = [(each.id, each.link.facts()) for each in self.survey.results]
        return [(number["name"], number) for number in self._numbers()] + results

    def _weakest(self) -> Row:
        return overall(self.subject, self._rated(), self.checks, is_signed=bool(self.signers))

    def _faults(self, statuses: Iterable[Status]) -> list[str]:
        return [f"{_FAULTS[status]}: {m}" for status in statuses for m in self.messages(status)]

    def _last_line(self) -> str:
        outcome = {
            0: "Passed",
            1: f"Failed, with {count(len(self.errors), 'fault')}",
            3: "Incomplete",
        }[self.exit_code]
        level = _LEVELS.get(self.level, self.level)
        sentences = [f"{outcome}: {self.subject} ({level}).", self.extent()]
        if self.exit_code == 3:
            sentences.insert(1, "Nothing failed, but a skipped check is not a pass.")
        return " ".join(filter(None, sentences))


def required_standing(name: str | None) -> Standing | None:
    """Read the value of `--require`."""
    names = [standing.value for standing in reversed(Standing)]
    if name is not None and name not in names:
        raise UsageError(f"a standing is one of {', '.join(names)}, not {name!r}")
    return None if name is None else Standing(name)


def _digest_of(checks: Sequence[Check]) -> str:
    details = list(dict.fromkeys(check.detail for check in checks))
    return "; ".join(details) if len(checks) < 3 else count(len(checks), "check")
