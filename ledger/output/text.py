"""Keeps a stranger's text as text in a terminal, Markdown, a spreadsheet and SQL."""

import re
from collections.abc import Sequence

_MARKDOWN = re.compile(r"[\\`*\[\]<>|&~$#!]|(?<![^\W_])_|_(?![^\W_])")
_FORMULA_START = ("=", "+", "-", "@", "\t", "\r")


def for_terminal(text: str) -> str:
    """Give the text as one line, with control and direction characters spelled out."""
    if text.isprintable():
        return text
    return "".join(c if c.isprintable() else ascii(c)[1:-1] for c in text)


def for_markdown(text: str) -> str:
    return _MARKDOWN.sub(r"\\\g<0>", for_terminal(text))


def for_spreadsheet(text: str) -> str:
    text = for_terminal(text)
    return f"'{text}" if text.lstrip().startswith(_FORMULA_START) else text


def sql_string(text: str) -> str:
    return "'" + text.replace("'", "''") + "'"


def sql_name(text: str) -> str:
    return '"' + text.replace('"', '""') + '"'


def count(number: int, noun: str, plural: str | None = None) -> str:
    """Write a number with its noun, such as "1 file" or "2,048 files"."""
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"


def listing(names: Sequence[str], limit: int = 12) -> str:
    """Join names with commas, and count those past the limit."""
    more = f" and {len(names) - limit:,} more" if len(names) > limit else ""
    return (", ".join(name[:60] for name in names[:limit]) or "none") + more
