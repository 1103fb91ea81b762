"""Makes requests to one server, and sends the access token to no other."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from time import time
from typing import Any

import httpx

from ledger.disk import documents
from ledger.errors import LedgerError, UsageError
from ledger.runtime import http
from ledger.runtime.http import PassingError

_TIMEOUT = httpx.Timeout(300, connect=30)


class RefusedError(LedgerError):
    """The server understood a request, and will not carry it out."""

    def __init__(self, message: str, status: int) -> None:
        super().__init__(message)
        self.status = status


class Server:
    """A connection that raises `PassingError` for a fault that is worth another try."""

    def __init__(self, address: str, token: str | None = None) -> None:
        self.url = _checked(address)
        self._token = token
        headers = {"User-Agent": http.USER_AGENT, "Accept-Encoding": "identity"}
        self._client = httpx.Client(
            headers=headers | ({"Authorization": f"Bearer {token}"} if token else {}),
            timeout=_TIMEOUT,
            follow_redirects=True,
            trust_env=self.url.scheme == "https",  # A proxy must not see a token in the clear.
            event_hooks={"request": [self._refuse_elsewhere]},
        )

    def close(self) -> None:
        self._client.close()

    def link(self, path: str) -> str:
        return f"{str(self.url).rstrip('/')}/{path}"

    def call(self, method: str, link: str, **options: Any) -> Any:
        """Make one request, and return the JSON of its reply."""
        with self.stream(method, link, **options) as reply:
            body = _body(reply)
        return documents.parse(body, f"the reply of {self.url.host}") if body else None

    @contextmanager
    def stream(self, method: str, link: str, **options: Any) -> Iterator[httpx.Response]:
        try:
            with self._client.stream(method, self.url.join(link), **options) as reply:
                if not reply.is_success:
                    raise self._refusal(reply)
                yield reply
        except httpx.TransportError as error:
            cause = self._redacted(str(error)) or type(error).__name__
            raise PassingError(f"the connection to {self.url.host} failed ({cause})") from None
        except (httpx.HTTPError, httpx.InvalidURL, httpx.StreamError, UnicodeError) as error:
            cause = self._redacted(str(error))
            raise LedgerError(f"cannot follow {self.url.host}: {cause}") from None

    def _refuse_elsewhere(self, request: httpx.Request) -> None:
        if (request.url.scheme, request.url.netloc) != (self.url.scheme, self.url.netloc):
            raise LedgerError(
                f"{self.url.host} pointed to another server ({request.url.scheme}://"
                f"{request.url.netloc.decode()}), which is not contacted"
            )

    def _refusal(self, reply: httpx.Response) -> LedgerError:
        status, asked = reply.status_code, f"{reply.request.method} {reply.request.url.path}"
        message = f"{self.url.host} answered {status} to {asked}"
        if status in http.PASSING_STATUSES:
            return PassingError(message, _wait(reply.headers))
        message += self._redacted(_explanation(_body(reply)))[:400]
        if status in (401, 403) and self._token:
            scopes = "the token must be this server's, with deposit:write and deposit:actions"
            return UsageError(f"{message} ({scopes})")
        return RefusedError(message, status)

    def _redacted(self, text: str) -> str:
        return text.replace(self._token, "[token]") if self._token else text


def _checked(address: str) -> httpx.URL:
    with suppress(httpx.InvalidURL, ValueError):
        url = httpx.URL(address.strip().rstrip("/").removesuffix("/api"))
        plain = url.host and not (url.userinfo or url.query or url.fragment)
        local = url.scheme == "http" and http.is_loopback(url.host)
        if plain and (url.scheme == "https" or local):
            return url
    raise UsageError("--url is https://HOST, with no password or query; http is for loopback only")


def _body(reply: httpx.Response) -> bytes:
    body = bytearray()
    for chunk in reply.iter_bytes():
        body += chunk
        if len(body) > documents.MAX_BYTES:
            raise LedgerError(f"the reply is longer than {documents.MAX_BYTES:,} bytes")
    return bytes(body)


def _wait(headers: httpx.Headers) -> float:
    """Zenodo may give, in place of Retry-After, the time at which its rate limit ends."""
    reset = headers.get("X-RateLimit-Reset", "")
    return http.requested_wait(headers) or (float(reset) - time() if reset.isdecimal() else 0)


def _explanation(body: bytes) -> str:
    try:
        reply = documents.parse(body, "the reply")
        fields = [
            f"{fault.get('field')}: {fault.get('message') or fault.get('messages')}"
            for fault in reply.get("errors") or ()
        ]
        return ": " + "; ".join([str(reply["message"]), *fields])
    except (LedgerError, AttributeError, KeyError, TypeError):
        return ""
