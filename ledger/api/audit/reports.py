"""What `verify` and `reproduce` return."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from ledger.checks import Check, Status, exit_code
from ledger.output.text import count
from ledger.results import Result, Row, Section
from ledger.versions import Versions
from verifier.integrity.demands import Signer

_FAULTS = {Status.WARNING: "warning", Status.SKIPPED: "SKIPPED", Status.FAILED: "FAILED"}
_LEVELS = {"integrity": "integrity only; --full also checks the results"}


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
        return {**self.facts, **verdict, "level": self.level, "signers": signers} | {
            "errors": self.errors,
            "warnings": self.warnings,
            "checks": [_row(check) for check in self.checks],
        }

    def rows(self) -> Sequence[Row]:
        return [_row(check) for check in self.checks]

    def sections(self) -> Sequence[Section]:
        good: dict[str, list[Check]] = {}
        for check in self.checks:
            if check.status in (Status.OK, Status.NOT_APPLICABLE):
                heading = f"{check.status.replace('_', ' ')}: {check.check}"
                good.setdefault(heading, []).append(check)
        lines = [f"{heading}: {_digest_of(found)}" for heading, found in good.items()]
        return [Section(lines=lines), self.verdict()]

    def verdict(self) -> Section:
        """List the faults in full, who signed, and the outcome."""
        lines = [f"{word}: {m}" for status, word in _FAULTS.items() for m in self.messages(status)]
        standing = {None: "", True: ", trusted", False: ", NOT trusted"}
        lines += [f"Signed by {s.key.id} ({s.role}{standing[s.trusted]})." for s in self.signers]
        if self.valid and any(signer.trusted is None for signer in self.signers):
            lines.append(
                "A key that comes with it shows only self-consistency; --trust pins yours."
            )
        outcome = {
            0: "Passed",
            1: f"Failed, with {count(len(self.errors), 'fault')}",
            3: "Incomplete: nothing failed, but a skipped check is not a pass",
        }[self.exit_code]
        level = _LEVELS.get(self.level, self.level)
        return Section(lines=[*lines, f"{outcome}: {self.subject} ({level})."])


def _digest_of(checks: Sequence[Check]) -> str:
    details = list(dict.fromkeys(check.detail for check in checks))
    return "; ".join(details) if len(checks) < 3 else count(len(checks), "check")


def _row(check: Check) -> Row:
    return {name: getattr(check, name) for name in ("subject", "check", "status", "detail")}
