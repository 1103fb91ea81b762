"""A reply of an OpenAI-compatible chat endpoint, and the digests that tie a live run together."""

from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

from ledger.disk import documents, schemas
from ledger.errors import LedgerError

OUTAGES = ("error", "insufficient_system_resource")
"""A reply that ends for one of these reasons is the provider's failure, whatever its status."""
CUT_OFF = "length"
FILTERED = "content_filter"


@dataclass(frozen=True)
class Reply:
    text: str = ""
    finish_reason: str | None = None
    model: str | None = None
    request_id: str | None = None
    usage: dict[str, object] = field(default_factory=dict)
    refusal: str | None = None


@dataclass(frozen=True)
class Complaint:
    """An error that a provider states in the body of a reply."""

    message: str
    status: int | None = None


def parse(data: bytes) -> Reply:
    """Read the first choice of a reply. Its text is trimmed, and Markdown fences are kept."""
    reply = schemas.load(data, "programs-reply", "the reply")
    choice = reply["choices"][0]
    message = choice.get("message") or {}
    content, refusal = message.get("content"), message.get("refusal")
    if isinstance(content, list):
        parts = (part if isinstance(part, str) else part.get("text") for part in content)
        content = "\n".join(filter(None, parts))
    return Reply(
        text=(content or choice.get("text") or "").strip(),
        finish_reason=choice.get("finish_reason"),
        model=reply.get("model"),
        request_id=reply.get("id"),
        usage=reply.get("usage") or {},
        refusal=refusal if isinstance(refusal, str) and refusal else None,
    )


def complaint(data: bytes) -> Complaint | None:
    """Find the error that a reply states: at its top, in its first choice, or as its ending."""
    reply: Any = None
    with suppress(LedgerError):
        reply = documents.parse(data, "the reply")
    if not isinstance(reply, dict):
        return None
    choices = reply.get("choices")
    choice = choices[0] if choices and isinstance(choices, list) else {}
    choice = choice if isinstance(choice, dict) else {}
    if error := reply.get("error") or choice.get("error"):
        stated = error if isinstance(error, dict) else {}
        code = str(stated.get("code"))
        status = int(code) if code.isascii() and code.isdecimal() and len(code) == 3 else None
        return Complaint(str(stated.get("message") or error), status)
    if choice.get("finish_reason") in OUTAGES:
        return Complaint(f"the reply ended with {choice['finish_reason']}")
    return None


def compact(value: object) -> bytes:
    """Encode a JSON value in the one form in which requests are sent and digested."""
    return documents.dump(value).removesuffix(b"\n")


def digest(value: object) -> str:
    return documents.sha256(compact(value))
