"""An API key: where it comes from, and how it is kept out of every file and message.

No message here quotes a value, since a user may have typed the key in the place of its name.
"""

import base64
import os
import re
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from ledger.disk import documents
from ledger.errors import LedgerError, UsageError

REDACTED = b"[redacted]"

_TELLING = 12
"""This many of a key's first characters give it away, even if the rest was cut off."""
_VARIABLE = re.compile("[A-Za-z_][A-Za-z0-9_]*")
_SECRET_NAME = re.compile(
    "apikey|authorization|bearer|credential|passw|privatekey|secret|^key$|^auth$"
    "|(?<!eos)(?<!bos)(?<!pad)(?<!stop)token$"
)


@dataclass(frozen=True)
class Credential:
    source: str
    """Only this is recorded of the key. It is `none`, `file` or `environment:NAME`."""
    key: str = field(default="", repr=False)

    def headers(self) -> dict[str, str]:
        return {"Authorization": f"Bearer {self.key}"} if self.key else {}

    def redact(self, data: bytes) -> bytes:
        """Remove the key, whether it is plain, in base64, or escaped for JSON, a URL or HTML."""
        return self._pattern.sub(REDACTED, data) if self.key else data

    @cached_property
    def _pattern(self) -> re.Pattern[bytes]:
        encoded = (base64.b64encode(text.encode()) for text in (self.key, f"Bearer {self.key}"))
        forms = [re.escape(form.decode().rstrip("=")) for form in encoded]
        spelled = [_spellings(character) for character in self.key]
        forms.append("".join(spelled[:_TELLING]) + "".join(f"{s}?" for s in spelled[_TELLING:]))
        return re.compile("|".join(forms).encode())


def read(*, file: Path | None, variable: str | None) -> Credential:
    if file:
        try:
            found = Credential("file", documents.read_text(file, 2**14).strip())
        except LedgerError:
            raise UsageError("--api-key-file must name a small, readable text file") from None
        what = "the file that --api-key-file names"
    elif variable:
        found = Credential(f"environment:{variable}", os.environ.get(variable, "").strip())
        plain = variable.isupper() and _VARIABLE.fullmatch(variable)
        what = f"the variable {variable}" if plain else "the variable that --api-key-env names"
    else:
        return Credential("none")
    if not found.key:
        raise UsageError(f"{what} holds no API key; if none is needed, give --no-auth")
    if not re.fullmatch("[!-~]{4,}", found.key):
        raise UsageError(f"{what} must hold only the key: 4 or more ASCII characters, no spaces")
    return found


def holds_secret_name(value: object) -> bool:
    if isinstance(value, dict):
        names = (re.sub("[^a-z]", "", name.lower()) for name in value)
        return any(map(_SECRET_NAME.search, names)) or holds_secret_name(list(value.values()))
    return isinstance(value, list) and any(map(holds_secret_name, value))


def _spellings(character: str) -> str:
    code = ord(character)
    plain = ("" if character.isalnum() else r"\\{0,7}") + re.escape(character)
    return rf"(?:{plain}|(?i:\\{{1,7}}u{code:04x}|%{code:02x}|&#x{code:02x};|&#{code};))"
