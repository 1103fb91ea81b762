"""What every HTTP client here shares: which faults may pass, and how to try again after one."""

import ipaddress
import time
from collections.abc import Callable, Mapping
from contextlib import suppress
from email.utils import parsedate_to_datetime
from time import sleep
from typing import TypeVar

import tenacity

from ledger.errors import LedgerError
from ledger.output.progress import note
from ledger.versions import PACKAGE

USER_AGENT = f"artifact-ledger/{PACKAGE}"
PASSING_STATUSES = frozenset({408, 429, 500, 502, 503, 504})
ATTEMPTS = 5
MAX_WAIT_SECONDS = 120

_Value = TypeVar("_Value")


class PassingError(LedgerError):
    """A fault that may be gone in a moment. The server may or may not have acted."""

    def __init__(self, message: str, wait: float = 0) -> None:
        super().__init__(message)
        self.wait = wait
        """The number of seconds that the server asked us to wait."""


def retrying(
    attempts: int, first_wait: float, max_wait: float, pause: Callable[[float], object]
) -> tenacity.Retrying:
    """Return a policy that tries again after a `PassingError`, and raises the last one.

    The wait doubles each time. It is at least what the server asked for, and at most `max_wait`.
    """
    doubling = tenacity.wait_exponential(multiplier=first_wait)

    def wait(state: tenacity.RetryCallState) -> float:
        return min(max(doubling(state), _fault(state).wait), max_wait)

    return tenacity.Retrying(
        retry=tenacity.retry_if_exception_type(PassingError),
        stop=tenacity.stop_after_attempt(attempts),
        wait=wait,
        sleep=pause,  # type: ignore[arg-type]  # What it returns is ignored.
        reraise=True,
    )


def persist(action: Callable[[], _Value]) -> _Value:
    """Call an action until it works, and tell the user of each wait. It must be safe to repeat."""
    policy = retrying(ATTEMPTS, 1, MAX_WAIT_SECONDS, sleep)
    policy.before_sleep = lambda state: note(
        f"{_fault(state)}; trying again in {state.upcoming_sleep:.0f} s."
    )
    try:
        return policy(action)
    except PassingError as error:
        raise LedgerError(f"{error}; gave up after {ATTEMPTS} tries: run it again later") from error


def requested_wait(headers: Mapping[str, str]) -> float:
    """Return the seconds that a reply's Retry-After header asks for, as a number or as a date."""
    asked = headers.get("Retry-After", "")
    with suppress(ValueError):
        return max(0.0, float(asked))
    with suppress(ValueError, OverflowError):
        return max(0.0, parsedate_to_datetime(asked).timestamp() - time.time())
    return 0.0


def is_loopback(host: str) -> bool:
    """Tell whether a host is this machine, so that plain HTTP to it cannot be overheard."""
    with suppress(ValueError):
        return ipaddress.ip_address(host).is_loopback
    return host == "localhost"


def _fault(state: tenacity.RetryCallState) -> PassingError:
    fault = state.outcome.exception() if state.outcome else None
    assert isinstance(fault, PassingError)  # Nothing else is tried again.
    return fault
