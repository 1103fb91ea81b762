"""Asks a model for each answer, with bounded retries, on several connections if allowed."""

import re
import threading
import time
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from dataclasses import dataclass

from ledger.formats.programs import replies
from ledger.formats.programs.replies import Reply
from ledger.output.progress import note
from ledger.runtime import http
from producers.programs.live.endpoint import Endpoint, Exchange
from producers.programs.live.journal import PromptState

MAX_WAIT_SECONDS = 600

_UNSUPPORTED = re.compile(rb"unsupported|not support|unrecognized|unknown|not permitted", re.I)
_SETTINGS = {
    b"max_tokens": "--max-output-field max_completion_tokens",
    b"max_completion_tokens": "--max-output-field max_tokens",
    b"temperature": "--omit-temperature",
    b"top_p": "--omit-top-p",
}


@dataclass
class Caller:
    endpoint: Endpoint
    max_retries: int
    backoff_seconds: float
    sleep_seconds: float
    quiet: bool

    def __post_init__(self) -> None:
        self.stopped: str | None = None
        """This says why the run ended early. What was not answered stays pending."""
        self.attempted: set[str] = set()
        self._halt, self._lock, self._not_before = threading.Event(), threading.Lock(), 0.0

    def ask_all(self, states: Sequence[PromptState], concurrency: int) -> None:
        """Ask for every answer. After Ctrl-C, wait for requests in flight, so that none is lost."""
        with ThreadPoolExecutor(concurrency) as pool:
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
        tries = self.max_retries + 1
        policy = http.retrying(tries, self.backoff_seconds, MAX_WAIT_SECONDS, self._halt.wait)
        for attempt in policy:
            with attempt:
                if self._await_turn():
                    self._try(state, label, last=attempt.retry_state.attempt_number == tries)

    def _try(self, state: PromptState, label: str, *, last: bool) -> None:
        """Send the request once, and raise PassingError if it should be sent again."""
        state.begin()
        self.attempted.add(state.prompt_id)
        exchange = self.endpoint.ask(replies.compact(state.request["request_body"]))
        failure, stop = exchange.failure, _reason_to_stop(exchange)
        if stop:
            self.stopped = stop
            self._halt.set()
        passing = bool(failure and failure.retryable and not stop)
        self._hold_off(max(self.sleep_seconds, exchange.retry_after if passing else 0))
        again = passing and not last
        state.end(exchange, final=not (again or stop))
        said = failure.message if failure else _how_answered(exchange.reply)
        if not self.quiet:
            note(f"{label}: {said}; trying again" if again else f"{label}: {said}")
        if again:
            raise http.PassingError(said)

    def _hold_off(self, seconds: float) -> None:
        """Delay every connection, since a provider limits the key and not a single prompt."""
        with self._lock:
            self._not_before = max(self._not_before, time.monotonic() + seconds)

    def _await_turn(self) -> bool:
        while not self._halt.is_set():
            with self._lock:
                if (remaining := self._not_before - time.monotonic()) <= 0:
                    self._not_before = time.monotonic() + self.sleep_seconds
                    return True
            self._halt.wait(remaining)
        return False


def _how_answered(reply: Reply) -> str:
    how = "refused" if reply.refusal else "answered" if reply.text else "gave an empty answer"
    return f"{how} ({reply.finish_reason})"


def _mend_setting(reply: bytes) -> str | None:
    """Name the flag that mends a setting which a reply refuses. Every prompt would meet it."""
    named = [name for name in _SETTINGS if name in reply] if _UNSUPPORTED.search(reply) else []
    return f"resume with {_SETTINGS[min(named, key=reply.index)]}" if named else None


def _reason_to_stop(exchange: Exchange) -> str | None:
    failure, wait = exchange.failure, exchange.retry_after
    if failure and failure.status_code == 401:
        return "the provider refused the credential (HTTP 401)"
    if failure and failure.status_code == 402:
        return f"the provider wants payment or credit ({failure.message})"
    if failure and failure.status_code == 400 and (advice := _mend_setting(exchange.raw or b"")):
        return f"the provider refuses a setting ({failure.message}): {advice}"
    if failure and failure.retryable and wait > MAX_WAIT_SECONDS:
        return f"the provider asks for a wait of {wait:,.0f} s, over {MAX_WAIT_SECONDS} s"
    return None
