"""Sends one request to an OpenAI-compatible chat endpoint, and strips the key from its reply."""

import time
from dataclasses import dataclass, field
from urllib.parse import urlsplit

import httpx

from ledger.errors import LedgerError, UsageError
from ledger.formats.programs import replies
from ledger.formats.programs.replies import Reply
from ledger.output.progress import note
from ledger.runtime import http
from producers.programs.live.credentials import Credential

MAX_REPLY = 8 * 2**20
RETRYABLE = http.PASSING_STATUSES | {409, 425}

PRESETS = {
    "openai": ("https://api.openai.com/v1", "OPENAI_API_KEY"),
    "groq": ("https://api.groq.com/openai/v1", "GROQ_API_KEY"),
    "github-models": ("https://models.github.ai/inference", "GITHUB_TOKEN"),
    "openrouter": ("https://openrouter.ai/api/v1", "OPENROUTER_API_KEY"),
    "hugging-face": ("https://router.huggingface.co/v1", "HF_TOKEN"),
    "nvidia": ("https://integrate.api.nvidia.com/v1", "NVIDIA_API_KEY"),
    "deepinfra": ("https://api.deepinfra.com/v1/openai", "DEEPINFRA_TOKEN"),
    "deepseek": ("https://api.deepseek.com", "DEEPSEEK_API_KEY"),
    "local": ("http://127.0.0.1:8000/v1", None),
}
"""Each provider has a base URL, and an environment variable that holds its key."""
RETIRED = {"github-models": "GitHub Models was retired in July 2026"}

_PATH = "/chat/completions"


@dataclass(frozen=True)
class Failure:
    type: str
    message: str
    retryable: bool = False
    status_code: int | None = None


@dataclass(frozen=True)
class Exchange:
    raw: bytes | None
    """These are the bytes of the reply, or None if no reply began."""
    failure: Failure | None
    reply: Reply = field(default_factory=Reply)
    redacted: bool = False
    retry_after: float = 0.0


def route(provider: str, base_url: str | None, allow_insecure: bool) -> str:
    """Return the URL to post to. No message quotes the URL, since it may hold a password."""
    if not base_url and provider not in PRESETS:
        raise UsageError(f"{provider} needs --base-url; the presets are {', '.join(PRESETS)}")
    if provider in RETIRED:
        note(f"{RETIRED[provider]}: expect no answer, unless --base-url names another service.")
    base = (base_url or PRESETS[provider][0]).strip().rstrip("/").removesuffix(_PATH)
    try:
        parts = urlsplit(base)
        valid = parts.scheme in ("http", "https") and httpx.URL(base).host and parts.port != 0
    except (ValueError, httpx.InvalidURL):
        valid = False
    if not valid:
        raise UsageError("--base-url must be an http:// or https:// address")
    if "@" in parts.netloc or "?" in base or "#" in base:
        raise UsageError("--base-url may not hold a user, a query or a fragment")
    if parts.scheme == "http" and not (http.is_loopback(parts.hostname or "") or allow_insecure):
        raise UsageError("plain HTTP beyond this machine needs --allow-insecure-http")
    return base + _PATH


class Endpoint:
    """Redirects are not followed: they would take the prompts somewhere that nobody agreed to."""

    def __init__(self, url: str, credential: Credential, timeout_seconds: float) -> None:
        self._url, self._credential, self._seconds = url, credential, timeout_seconds
        headers = {"Content-Type": "application/json", "User-Agent": http.USER_AGENT}
        local = http.is_loopback(urlsplit(url).hostname or "")
        self._client = httpx.Client(
            headers=headers | credential.headers(),
            timeout=timeout_seconds,
            limits=httpx.Limits(max_connections=None),
            # A transport of its own keeps a proxy out, and still honours SSL_CERT_FILE.
            transport=httpx.HTTPTransport() if local else None,
        )

    def close(self) -> None:
        self._client.close()

    def ask(self, body: bytes) -> Exchange:
        received, response, failure = bytearray(), None, None
        deadline = time.monotonic() + self._seconds
        try:
            with self._client.stream("POST", self._url, content=body) as response:
                for chunk in response.iter_bytes():
                    received += chunk
                    if len(received) > MAX_REPLY:
                        failure = Failure("InvalidReply", f"it has over {MAX_REPLY:,} bytes")
                        break
                    if time.monotonic() > deadline:
                        raise httpx.ReadTimeout("the reply took too long")
        except httpx.HTTPError as error:
            message = self._credential.redact(str(error).encode(errors="replace")).decode()
            failure = Failure(type(error).__name__, message[:300] or "no reply", retryable=True)
        if response is None:
            return Exchange(None, failure)
        raw, status = self._credential.redact(bytes(received)), response.status_code
        complaint = replies.complaint(raw)
        said = complaint.message if complaint else raw[:300].decode(errors="replace")
        said = " ".join(self._credential.redact(said.encode()).decode().split())[:300]
        if not response.is_success:
            message = f"HTTP {status}: {said or httpx.codes.get_reason_phrase(status)}"
            failure = Failure("HTTPError", message, status in RETRYABLE, status)
        elif complaint and not failure:
            passing = complaint.status is None or complaint.status in RETRYABLE
            message = f"the provider failed, under HTTP {status}: {said}"
            failure = Failure("ProviderError", message, passing, complaint.status)
        reply = Reply()
        if not failure:
            try:
                reply = replies.parse(raw)
            except LedgerError as error:
                failure = Failure("InvalidReply", str(error))
        return Exchange(raw, failure, reply, raw != received, http.requested_wait(response.headers))
