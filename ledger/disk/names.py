"""Relative paths that mean the same file on every machine, and cannot leave their folder."""

import re
import unicodedata
from collections.abc import Iterable, Sequence

from ledger.errors import LedgerError

_CONTROL = re.compile("[\x00-\x1f\x7f-\x9f\u2028\u2029\ud800-\udfff]")
_ESCAPES = re.compile(r"(?:^|/)\.{0,2}(?:/|$)|\\|^[A-Za-z]:")


def normalise(name: str) -> str:
    """Give a name in Unicode's composed form, since a Mac returns accents decomposed."""
    return unicodedata.normalize("NFC", name)


def check_all(paths: Iterable[str], what: str) -> None:
    """Refuse unsafe paths, and any two that some file system would take for the same file."""
    paths = list(paths)
    if _are_plain(paths):
        return
    seen: dict[str, str] = {}
    for path in paths:
        if _CONTROL.search(path):
            raise LedgerError(
                f"{what}: the name {path!r} holds a control character or is not UTF-8"
            )
        if _ESCAPES.search(path):
            raise LedgerError(f"{what}: {path!r} is not a plain path that stays inside the folder")
        folded = normalise(path).casefold()
        if folded in seen:
            if seen[folded] == path:
                raise LedgerError(f"{what}: {path!r} is repeated")
            raise LedgerError(
                f"{what}: {seen[folded]!a} and {path!a} differ only by case or Unicode form, "
                "and would be one file on a Mac"
            )
        seen[folded] = path


def _are_plain(paths: Sequence[str]) -> bool:
    """Tell quickly, of most lists, that no rule could refuse a path in them."""
    joined = f"/{'/'.join(paths)}/"
    return (
        joined.isascii()
        and joined.isprintable()
        and not any(mark in joined for mark in ("//", "/./", "/../", "\\", ":"))
        and len(set(map(str.lower, paths))) == len(paths)
    )
