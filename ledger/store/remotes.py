"""A remote is a folder, a web server or an S3 bucket that holds a copy of a ledger's files."""

import os
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from functools import partial
from pathlib import Path
from urllib.parse import urlsplit

from ledger.disk import files
from ledger.errors import AbsentError, LedgerError, UsageError, import_extra

_TIMEOUT_SECONDS = 60
_FORBIDDEN = "you may not read it, or it is absent and you may not list what is there"


class ForbiddenError(LedgerError):
    """The server answered 403. A bucket that may not be listed says so of what it lacks, too."""


class Folder:
    def __init__(self, path: Path) -> None:
        self.path = path

    def chunks(self, name: str) -> Iterator[bytes]:
        if not (self.path / name).is_file():
            raise AbsentError(f"{self.path} has no {name}")
        with (self.path / name).open("rb") as file:
            yield from iter(partial(file.read, files.CHUNK), b"")


class Web:
    """A web server, which can only be read. Its libraries are slow to import, so they load here."""

    def __init__(self, url: str) -> None:
        import httpx

        self._url, self._host = url.rstrip("/"), urlsplit(url).hostname
        self._client = httpx.Client(follow_redirects=True, timeout=_TIMEOUT_SECONDS)

    def close(self) -> None:
        self._client.close()

    def chunks(self, name: str) -> Iterator[bytes]:
        import httpx

        from ledger.runtime import http

        def request() -> httpx.Response:
            asked = self._client.build_request("GET", f"{self._url}/{name}")
            reply = self._client.send(asked, stream=True)
            if reply.status_code == httpx.codes.OK:
                return reply
            reply.close()
            message = f"{self._host} answered {reply.status_code} for {name}"
            if reply.status_code in http.PASSING_STATUSES:
                raise http.PassingError(message, http.requested_wait(reply.headers))
            if reply.status_code == httpx.codes.FORBIDDEN:
                raise ForbiddenError(f"{message}: {_FORBIDDEN}")
            raise AbsentError(message) if reply.status_code == 404 else LedgerError(message)

        try:
            with closing(http.persist(request)) as reply:
                yield from reply.iter_bytes(files.CHUNK)
        except (httpx.HTTPError, httpx.InvalidURL) as error:
            raise LedgerError(f"cannot fetch {name} from {self._host}: {error}") from error


class Bucket:
    """An S3 bucket, set up by the AWS_* variables. With no access key, requests go unsigned."""

    def __init__(self, url: str) -> None:
        self._url = url
        self._faults = import_extra("obstore.exceptions", "cluster")
        endpoint = os.environ.get("AWS_ENDPOINT_URL") or os.environ.get("AWS_ENDPOINT", "")
        with self._answering():
            self._store = import_extra("obstore.store", "cluster").S3Store.from_url(
                url.rstrip("/"),
                skip_signature="AWS_ACCESS_KEY_ID" not in os.environ,
                client_options={"allow_http": endpoint.startswith("http://")},
                retry_config={"max_retries": 4},
            )
        self._versions: dict[str, str] = {}

    def chunks(self, name: str) -> Iterator[bytes]:
        with self._answering(name):
            reply = self._store.get(name)
            self._versions[name] = reply.meta["e_tag"]
            yield from map(bytes, reply.stream(files.CHUNK))

    def sizes(self, folder: str) -> dict[str, int]:
        with self._answering(folder):
            return {
                item["path"]: item["size"] for page in self._store.list(folder) for item in page
            }

    def put(self, name: str, content: bytes | Path) -> None:
        with self._answering(name):
            self._store.put(name, content)

    def swap(self, name: str, content: bytes) -> bool:
        """Write a file only if it is still as it was last read here, or still absent."""
        modes: list[object] = ["create"]
        if tag := self._versions.get(name):
            # DigitalOcean Spaces and older Ceph refuse every tag that is in quotes, as S3's are.
            modes = [{"e_tag": form} for form in dict.fromkeys([tag, tag.strip('"')])]
        for mode in modes:
            lost = suppress(self._faults.PreconditionError, self._faults.AlreadyExistsError)
            with self._answering(name), lost:
                self._store.put(name, content, mode=mode)
                return True
        return False

    def delete(self, name: str) -> None:
        with self._answering(name):
            self._store.delete(name)

    @contextmanager
    def _answering(self, name: str = "") -> Iterator[None]:
        try:
            yield
        except FileNotFoundError as error:
            raise AbsentError(f"{self._url} has no {name}, or no such bucket exists") from error
        except self._faults.PermissionDeniedError as error:
            raise ForbiddenError(
                f"{self._url} answered 403 for {name or 'its listing'}: check the AWS_* variables, "
                "and that their owner may list the bucket, read it and, to push, write to it"
            ) from error
        except (self._faults.BaseError, ValueError) as error:
            raise LedgerError(f"{self._url}: {str(error).splitlines()[0][:300]}") from error


Remote = Folder | Web | Bucket


def bounded(remote: Remote, name: str, limit: int) -> Iterator[bytes]:
    """Yield a file's chunks, and refuse it once it passes the limit, whatever size it claims."""
    size = 0
    for chunk in remote.chunks(name):
        size += len(chunk)
        if size > limit:
            raise LedgerError(f"the remote's {name} is longer than {limit:,} bytes")
        yield chunk


def read(remote: Remote, name: str, limit: int) -> bytes:
    return b"".join(bounded(remote, name, limit))


@contextmanager
def connect(url: str) -> Iterator[Remote]:
    scheme, found, rest = url.partition("://")
    if not found:
        yield Folder(Path(url).expanduser())
    elif scheme == "file":
        from urllib.request import url2pathname

        yield Folder(Path(url2pathname(rest)))
    elif scheme == "s3":
        yield Bucket(url)
    elif scheme in ("http", "https"):
        with closing(Web(url)) as web:
            yield web
    else:
        raise UsageError(
            f"a remote is a folder, or an s3://, http:// or https:// URL, not {scheme}://"
        )
