"""Keeps the state of each prompt of a run in a file of its own, which is always replaced whole.

An attempt is marked in flight before it is sent, and its reply is stored before the mark is
cleared. So after a kill it is known exactly which requests may have reached the provider.
"""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Self

from ledger.disk import documents, files, schemas
from ledger.errors import LedgerError
from ledger.formats.programs import lines, replies, steps
from ledger.formats.programs.replies import Reply
from ledger.output.text import count
from ledger.results import Row
from ledger.runtime.environment import now
from producers.programs.live.endpoint import Exchange, Failure

UNCERTAIN = "uncertain_interrupted"

_OF_REQUEST = ("run_id", "provider", "requested_model", "prompt_id", "request_sha256")
_OF_ATTEMPT = ("completed_at", "resolved_model", "provider_request_id", "credential_redacted")


@dataclass
class PromptState:
    folder: Path
    request: Row
    attempts: list[Row] = field(default_factory=list)
    active_attempt: Row | None = None
    response: dict[str, object] | None = None

    @classmethod
    def load(cls, folder: Path, request: Row) -> Self:
        state = cls(folder, request)
        if not state.path.exists():
            return state
        data = documents.read_bytes(state.path)
        found = schemas.load(data, "programs-prompt-state", str(state.path))
        if any(found[key] != request[key] for key in ("prompt_id", "request_sha256")):
            raise LedgerError(f"{state.path} belongs to another request")
        return cls(folder, request, found["attempts"], found["active_attempt"], found["response"])

    @property
    def prompt_id(self) -> str:
        return str(self.request["prompt_id"])

    @property
    def path(self) -> Path:
        return self.folder / "records" / f"{self.prompt_id}.json"

    @property
    def failed(self) -> bool:
        """Say whether the provider failed. Earlier versions took an outage for an answer."""
        ended = self.response
        return bool(ended and (ended["error"] or ended["finish_reason"] in replies.OUTAGES))

    @property
    def shortfall(self) -> str | None:
        """Say whether the model's answer was `refused`, `cut_off` or `empty`, if it was."""
        if not self.response or self.failed:
            return None
        if self.response.get("refusal") or self.response["finish_reason"] == replies.FILTERED:
            return "refused"
        if self.response["finish_reason"] == replies.CUT_OFF:
            return "cut_off"
        return None if self.response["generated_code"] else "empty"

    def raw_names(self) -> list[str]:
        stored = (n for n, attempt in enumerate(self.attempts, 1) if attempt["raw_response_path"])
        return [self._raw_name(index) for index in stored]

    def begin(self) -> None:
        self.active_attempt = {"started_at": now()}
        self._save()

    def end(self, exchange: Exchange, *, final: bool) -> None:
        """Log how an attempt ended. If it is `final`, it becomes the response, even on failure."""
        reply, failure = exchange.reply, exchange.failure
        attempt = self._log("error" if failure else "success", exchange)
        if final:
            stored = ("raw_response_path", "raw_response_sha256")
            digests = ("row_id", "model_input_sha256", "prompt_record_sha256", "schema_version")
            self.response = {key: self.request[key] for key in (*_OF_REQUEST, *digests)}
            self.response |= {key: attempt[key] for key in (*_OF_ATTEMPT, *stored)} | {
                "record_type": "external_model_response",
                "model": self.request["requested_model"],
                "generated_code": reply.text,
                "generated_text": None if failure else reply.text,
                "response_sha256": documents.sha256(reply.text.encode()),
                "finish_reason": "error" if failure else reply.finish_reason,
                "refusal": reply.refusal,
                "usage": reply.usage,
                "error": failure and asdict(failure),
                "attempt_count": len(self.attempts),
                "transport_affected": any(each["transport_affected"] for each in self.attempts),
            }
            if "task_id" in self.request:
                self.response |= {key: self.request[key] for key in ("task_id", "sample")}
                self.response["completion"] = reply.text
        self._save()

    def give_up_on_interrupted(self) -> None:
        """Log the attempt as uncertain, with any reply that was stored just before the kill."""
        orphan = self.folder / self._raw_name(len(self.attempts) + 1)
        failure = Failure("Interrupted", "the run ended while this request was in flight")
        exchange = Exchange(documents.read_bytes(orphan) if orphan.exists() else None, failure)
        self._log(UNCERTAIN, exchange)
        self._save()

    def _log(self, status: str, exchange: Exchange) -> Row:
        assert self.active_attempt
        index = len(self.attempts) + 1
        raw, reply, failure = exchange.raw, exchange.reply, exchange.failure
        if raw is not None:
            files.write(self.folder / self._raw_name(index), raw)
        attempt = {key: self.request[key] for key in (*_OF_REQUEST, "route")} | {
            "attempt_id": f"{self.request['run_id']}:{self.prompt_id}:{index}",
            "attempt_index": index,
            "status": status,
            "started_at": self.active_attempt["started_at"],
            "completed_at": None if status == UNCERTAIN else now(),
            "resolved_model": reply.model,
            "provider_request_id": reply.request_id,
            "finish_reason": reply.finish_reason,
            "response_text": None if failure else reply.text,
            "input_tokens": _tokens(reply, "prompt_tokens"),
            "output_tokens": _tokens(reply, "completion_tokens"),
            "error_type": failure and failure.type,
            "error_message": failure and failure.message,
            "transport_affected": bool(failure),
            "credential_redacted": exchange.redacted,
            "raw_response_path": None if raw is None else self._raw_name(index),
            "raw_response_sha256": None if raw is None else documents.sha256(raw),
        }
        self.attempts.append(attempt)
        self.active_attempt = None
        return attempt

    def _raw_name(self, index: int) -> str:
        return f"raw/{self.prompt_id}.attempt-{index:03}.json"

    def _save(self) -> None:
        status = "in_flight" if self.active_attempt else "complete" if self.response else "pending"
        state = {key: self.request[key] for key in ("prompt_id", "request_sha256")}
        state |= {key: vars(self)[key] for key in ("attempts", "active_attempt", "response")}
        files.write(self.path, documents.dump(state | {"status": status}))


def settle_interrupted(states: Sequence[PromptState], retry_uncertain: bool) -> None:
    """Close the attempts that were in flight when a run was killed, if the user allows it."""
    uncertain = [state for state in states if state.active_attempt]
    if uncertain and not retry_uncertain:
        raise LedgerError(
            f"the run ended with {count(len(uncertain), 'request')} in flight "
            f"({uncertain[0].prompt_id}), which the provider may have answered and billed: "
            "--retry-uncertain logs that, and asks again"
        )
    for state in uncertain:
        state.give_up_on_interrupted()


def write_lists(folder: Path, states: Sequence[PromptState]) -> None:
    files.write(folder / steps.ATTEMPTS, lines.dump(a for state in states for a in state.attempts))
    files.write(folder / steps.RESPONSES, lines.dump(s.response for s in states if s.response))


def _tokens(reply: Reply, name: str) -> int | None:
    number = reply.usage.get(name)
    return number if type(number) is int and 0 <= number < 10**12 else None
