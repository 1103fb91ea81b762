"""Reports a damaged object once. The check of integrity names it, with all that rests on it.

A later check that only stumbles over the same object is an echo, and finds nothing new.
"""

from collections.abc import Collection, Iterable
from dataclasses import replace

from ledger.checks import Check, Status
from ledger.store.objects import DIGEST


def is_about(message: str, damaged: Collection[str]) -> bool:
    """Tell whether a message names one of the damaged objects."""
    return bool(damaged) and any(digest in damaged for digest in DIGEST.findall(message))


def without_echoes(checks: Iterable[Check], damaged: Collection[str]) -> list[Check]:
    """Leave out the echoes, and the checks that were skipped for the sake of one."""
    checks = list(checks)
    stumbled = {check.subject for check in checks if _is_echo(check, damaged)}
    return [
        check
        for check in checks
        if not _is_echo(check, damaged)
        and not (check.status is Status.SKIPPED and check.subject in stumbled)
    ]


def with_echoes_skipped(
    checks: Iterable[Check], damaged: Collection[str], spared: Collection[str]
) -> list[Check]:
    """Count each echo as a check that could not be made, or not at all if its subject is spared."""
    return [
        replace(check, status=Status.SKIPPED) if _is_echo(check, damaged) else check
        for check in checks
        if not (check.subject in spared and _is_echo(check, damaged))
    ]


def _is_echo(check: Check, damaged: Collection[str]) -> bool:
    return check.status is Status.FAILED and is_about(check.detail, damaged)
