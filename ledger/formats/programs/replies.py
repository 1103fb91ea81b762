"""A reply of an OpenAI-compatible chat endpoint, and the digests that tie a live run together."""

from dataclasses import dataclass, field

from ledger.disk import documents, schemas


@dataclass(frozen=True)
class Reply:
    text: str = ""
    finish_reason: str | None = None
    model: str | None = None
    request_id: str | None = None
    usage: dict[str, object] = field(default_factory=dict)


def parse(data: bytes) -> Reply:
    """Read the first choice of a reply. Its text is trimmed, and Markdown fences are kept."""
    reply = schemas.load(data, "programs-reply", "the reply")
    choice = reply["choices"][0]
    content = (choice.get("message") or {}).get("content")
    if isinstance(content, list):
        parts = (part if isinstance(part, str) else part.get("text") for part in content)
        content = "\n".join(filter(None, parts))
    text, usage = (content or choice.get("text") or "").strip(), reply.get("usage") or {}
    return Reply(text, choice.get("finish_reason"), reply.get("model"), reply.get("id"), usage)


def compact(value: object) -> bytes:
    """Encode a JSON value in the one form in which requests are sent and digested."""
    return documents.dump(value).removesuffix(b"\n")


def digest(value: object) -> str:
    return documents.sha256(compact(value))
