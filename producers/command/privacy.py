"""Keeps secrets, names and this machine's paths out of what is recorded of a command."""

import mmap
import os
import platform
import re
from collections.abc import Mapping, Sequence
from pathlib import Path

from ledger.errors import LedgerError, UsageError
from ledger.formats.command.commands import AMBIENT
from ledger.signing import leaks

_SECRET_NAME = re.compile(
    r"(KEY|TOKEN|SECRET|PASSW(OR)?D|PASSPHRASE|CREDENTIALS?|COOKIE)(_|$)|(^|_)(PASS|AUTH|PAT)(_|$)",
    re.IGNORECASE,
)
_PASSWORD_IN_URL = re.compile(r"://[^/\s:@]*:[^/\s@]+@")
_SET_BY_THE_SANDBOX = ("PATH", "HOME", "USER", "LOGNAME", "HOSTNAME", "PWD", "TMPDIR")
_SHORTEST_SECRET = 8
_SHORTEST_NAME = 5
"""A shorter user or host name, such as "root", may be an ordinary word, so it is left alone."""
_ABSOLUTE = re.compile(r"""(?:^|(?<=[\s=,;:'"(<>|@])|(?<=^-[A-Za-z]))(/[\w.-]+)[^\s'",;)]*""")
_STREAMS = re.compile(r"/dev/(null|zero|u?random|stdin|stdout|stderr)")


def secrets() -> dict[str, str]:
    """Return the environment variables whose values must be stored nowhere."""
    return {
        name: value
        for name, value in os.environ.items()
        if _is_secret(name, value) and len(value) >= _SHORTEST_SECRET and not _names_a_file(value)
    }


def variables(asked: Sequence[str]) -> dict[str, str]:
    """Return the variables to record: the harmless ones, and those that the user asked for."""
    kept = {n: v for n, v in os.environ.items() if AMBIENT.fullmatch(n) and not _absolute_path(v)}
    for given in asked:
        name, stated, value = given.partition("=")
        if not stated and name not in os.environ:
            raise UsageError(f"--env {name}: no such variable is set")
        value = value if stated else os.environ[name]
        if _is_secret(name, value):
            raise UsageError(f"--env {name} looks like a secret, and a record is public")
        if name in _SET_BY_THE_SANDBOX:
            raise UsageError(f"--env {name} describes this machine, and a replay sets its own")
        kept[name] = public(value, f"--env {name}")
    return kept


def public(word: str, what: str) -> str:
    """Make a word relative to the working folder. Refuse a secret, or any other absolute path."""
    for name, value in secrets().items():
        if value in word:
            raise UsageError(f"{what} holds the value of {name}: let the command read the variable")
    if leaks.holds_private_key(os.fsencode(word)):
        raise UsageError(f"{what} holds a private key, and a record is public")
    if _PASSWORD_IN_URL.search(word):
        raise UsageError(f"{what} holds a password in a URL, and a record is public")
    for here in _working_folders():
        word = re.sub(rf"^([\w-]+=)?{re.escape(here)}(/|$)", r"\1.\2", word)
    if path := _absolute_path(word):
        raise UsageError(
            f"{what} holds the absolute path {path}, which no other machine has: "
            "bring the file under the working folder, and name it from there"
        )
    return word


def scrub(log: bytes, prefixes: Sequence[str]) -> bytes:
    """Replace the secrets, folders, user name and host name in a log by placeholders."""
    swaps = {value: f"[{name}]" for name, value in secrets().items()}
    swaps |= dict.fromkeys(prefixes, "[software]") | {str(Path.home()): "~"}
    swaps |= dict.fromkeys(_working_folders(), ".")
    for text in sorted(swaps.keys() - {"/"}, key=len, reverse=True):
        log = log.replace(os.fsencode(text), swaps[text].encode())
    user = os.environ.get("USER") or Path.home().name
    for name, mark in ((platform.node(), b"[host]"), (user, b"[user]")):
        if len(name) >= _SHORTEST_NAME:
            log = re.sub(rb"\b%b\b" % re.escape(os.fsencode(name)), mark, log)
    return log


def refuse_leaks(outputs: Mapping[str, Path]) -> None:
    """Refuse an output that holds a secret. An output is evidence, so it cannot be scrubbed."""
    known = secrets()
    for name, path in outputs.items():
        if not (known and path.stat().st_size):
            continue
        with path.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data:
            for variable, value in known.items():
                if data.find(os.fsencode(value)) >= 0:
                    raise LedgerError(f"{name} holds the value of {variable}, and is not recorded")


def _is_secret(name: str, value: str) -> bool:
    return bool(_SECRET_NAME.search(name) or _PASSWORD_IN_URL.search(value))


def _names_a_file(value: str) -> bool:
    return os.path.isabs(value) and os.path.exists(value)  # noqa: PTH110, PTH117 (these never raise)


def _working_folders() -> list[str]:
    """Return each spelling of the working folder. A shell's $PWD may reach it through a link."""
    here, typed = Path.cwd(), os.environ.get("PWD", "")
    linked = typed and Path(typed).is_absolute() and Path(typed).resolve() == here
    return [str(here), typed] if linked else [str(here)]


def _absolute_path(word: str) -> str | None:
    """Find an absolute path. It must start in a real folder, or a pattern of sed would count."""
    if re.match(r"[A-Za-z]:[\\/]", word) and Path(word).is_absolute():
        return word
    found = (m for m in _ABSOLUTE.finditer(word) if m[1].strip("/.") and _names_a_file(m[1]))
    return next((match[0] for match in found if not _STREAMS.fullmatch(match[0])), None)
