"""Turns the checks of one subject into its own standing, before its lineage is considered.

1. A failed check makes it unsound. A skipped one leaves it unchecked, unless that was a replay.
2. If a check says what it establishes, only such checks count.
3. Otherwise a passed replay makes it replayed, and any other pass proves it, if it has a proof.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from enum import IntEnum, auto

from ledger.checks import Check, Standing, Status

REPLAYS = ("strict", "certification")
"""The names of the checks that run a step again."""
_FORMAL = ("lineage", "schemas")
"""A pass of these shows that the paperwork is in order, and nothing about a result."""


class Cause(IntEnum):
    """Why a link is no stronger. Among links of one standing, the earliest cause is named."""

    CIRCULAR = auto()
    RETRACTED = auto()
    DAMAGED = auto()
    FAILED = auto()
    DOUBTED = auto()
    """The record itself says that it is wrong or unchecked, so no check of ours fails over it."""
    UNREPEATABLE = auto()
    EDITED = auto()
    ORDINARY = auto()
    PREMISE = auto()


@dataclass(frozen=True, slots=True)
class Link:
    """A standing, and the step or file that keeps it from being stronger."""

    standing: Standing
    subject: str
    reason: str
    cause: Cause = Cause.ORDINARY

    @property
    def strength(self) -> tuple[int, int]:
        return self.standing.rank, self.cause

    def facts(self) -> dict[str, str]:
        """Give the keys under which every JSON report states a standing."""
        return {"standing": self.standing.value, "weakest_link": str(self)}

    def __str__(self) -> str:
        return f"{self.subject}: {self.reason}"


def weakest(links: Iterable[Link]) -> Link:
    return min(links, key=lambda link: link.strength)


def strongest(links: Iterable[Link]) -> Link:
    return max(links, key=lambda link: link.strength)


def from_checks(subject: str, checks: Sequence[Check], *, has_proof: bool = True) -> Link | None:
    """Give the standing that a subject's checks establish, or None if they establish nothing."""
    for check in checks:
        if check.status is Status.FAILED:
            reason = f"its check {check.check} failed: {check.detail}"
            return Link(Standing.UNSOUND, subject, reason, Cause.FAILED)
    made = [check for check in checks if check.status is not Status.SKIPPED]
    stated = [_stated(subject, check.establishes, check) for check in made if check.establishes]
    limits = [link for link in stated if link.cause is Cause.DOUBTED]
    limits += [
        Link(Standing.UNCHECKED, subject, f"its check {check.check} was skipped: {check.detail}")
        for check in checks
        if check.status is Status.SKIPPED and check.check not in REPLAYS
    ]
    if limits:
        return weakest(limits)
    if stated:
        return strongest(stated)
    passed = {check.check for check in checks if check.status in (Status.OK, Status.WARNING)}
    if has_proof and passed - {*REPLAYS, *_FORMAL}:
        return Link(Standing.PROVEN, subject, "the verifier checked it by another route")
    if was_replayed(checks):
        return Link(Standing.REPLAYED, subject, "running it again gave the same")
    return None


def was_replayed(checks: Iterable[Check]) -> bool:
    """Tell whether a replay passed, and none failed or was skipped."""
    found = {check.status for check in checks if check.check in REPLAYS}
    return Status.OK in found and found.isdisjoint([Status.FAILED, Status.SKIPPED])


def _stated(subject: str, standing: Standing, check: Check) -> Link:
    is_doubt = standing.rank < Standing.RECORDED.rank
    return Link(standing, subject, check.detail, Cause.DOUBTED if is_doubt else Cause.ORDINARY)
