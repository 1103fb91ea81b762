"""Asks a model for each answer, with bounded retries, on several connections if allowed."""

import threading
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from dataclasses import dataclass

from ledger.formats.programs import replies
from producers.programs.live.endpoint import Endpoint, Failure
from producers.programs.live.journal import PromptState

MAX_WAIT_SECONDS = 600


@dataclass(frozen=True)
class Pace:
    max_retries: int
    backoff_seconds: float
    sleep_seconds: float
    concurrency: int


class Caller:
    def __init__(self, endpoint: Endpoint, pace: Pace, say: Callable[[str], None]) -> None:
        self.stopped: str | None = None
        """Why the run ended early. What was not answered stays pending."""
        self.attempted: set[str] = set()
        self._endpoint, self._pace, self._say = endpoint, pace, say
        self._halt, self._lock = threading.Event(), threading.Lock()
        self._not_before = 0.0

    def ask_all(self, states: Sequence[PromptState]) -> None:
        """On an interruption, requests in flight are awaited, so that none is left uncertain."""
        with ThreadPoolExecutor(self._pace.concurrency) as pool:
            try:
                asked = [
                    pool.submit(self._ask, state, f"{number}/{len(states)} {state.prompt_id}")
                    for number, state in enumerate(states, 1)
                ]
                for future in as_completed(asked):
                    future.result()
            finally:
                self._halt.set()

    def _ask(self, state: PromptState, label: str) -> None:
        body, backoff = replies.compact(state.request["request_body"]), self._pace.backoff_seconds
        for retries_left in range(self._pace.max_retries, -1, -1):
            if not self._await_turn():
                return
            state.begin()
            self.attempted.add(state.prompt_id)
            exchange = self._endpoint.ask(body)
            self._hold_off(self._pace.sleep_seconds)
            if not isinstance(outcome := exchange.outcome, Failure):
                state.end(exchange, final=True)
                self._say(f"{label}: answered ({outcome.finish_reason})")
                return
            stop = _reason_to_stop(outcome, exchange.retry_after)
            if stop:
                self.stopped = stop
                self._halt.set()
            elif outcome.retryable:
                self._hold_off(exchange.retry_after)
            again = bool(outcome.retryable and retries_left and not stop)
            state.end(exchange, final=not (again or stop))
            self._say(f"{label}: {outcome.message}{'; trying again' * again}")
            if not again:
                return
            self._halt.wait(backoff)
            backoff = min(2 * backoff, MAX_WAIT_SECONDS)

    def _hold_off(self, seconds: float) -> None:
        """For every connection: a provider's limit is on the key, not on one prompt."""
        with self._lock:
            self._not_before = max(self._not_before, time.monotonic() + seconds)

    def _await_turn(self) -> bool:
        while not self._halt.is_set():
            with self._lock:
                if (remaining := self._not_before - time.monotonic()) <= 0:
                    self._not_before = time.monotonic() + self._pace.sleep_seconds
                    return True
            self._halt.wait(remaining)
        return False


def _reason_to_stop(failure: Failure, retry_after: float) -> str | None:
    if failure.status_code == 401:
        return "the provider refused the credential (HTTP 401)"
    if failure.retryable and retry_after > MAX_WAIT_SECONDS:
        return f"the provider asks for a wait of {retry_after:,.0f} s, over {MAX_WAIT_SECONDS} s"
    return None
