"""What every reader of a manuscript gives, and the helpers that keep each line at its number."""

import re
from bisect import bisect_left
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path

from ledger.disk import documents, files
from ledger.errors import LedgerError

MAX_BYTES = 16 * 2**20
MAX_FILES = 1000
BREAK = "\u2029"
"""A reader puts this where a sentence cannot continue, such as at the end of a table's row."""
CITATION = "\u2045"
"""A reader puts this in place of a citation."""
IGNORE = re.compile(r"ledger:\s*ignore")
"""A comment with these words takes its line out of the check."""


@dataclass(frozen=True)
class Place:
    file: str
    line: int
    """In a .docx file this counts paragraphs, and in a PDF the lines of all pages together."""
    page: int | None = None

    def __str__(self) -> str:
        return f"{self.file}, page {self.page}" if self.page else f"{self.file}:{self.line}"


@dataclass(frozen=True)
class Passage:
    """Plain text that starts at a place, and has one line for each line of its source."""

    start: Place
    text: str


@dataclass(frozen=True)
class Macro:
    """A use of a macro or variable or, if it has a body, its definition."""

    place: Place
    language: str
    name: str
    body: str = ""


@dataclass(frozen=True)
class Image:
    place: Place
    path: str
    sha256: str | None
    """This is None if the file was not found."""


@dataclass
class Manuscript:
    path: Path
    passages: list[Passage] = field(default_factory=list)
    uses: list[Macro] = field(default_factory=list)
    definitions: list[Macro] = field(default_factory=list)
    images: list[Image] = field(default_factory=list)
    shows_images: bool = True
    """A PDF does not keep the bytes of its figures, so they cannot be compared."""
    unread: list[tuple[Place, str]] = field(default_factory=list)
    """The files that it includes and that were not found."""
    opened: set[Path] = field(default_factory=set)

    def open(self, path: Path) -> str | None:
        """Give the text of one of its source files, unless that was read before."""
        if path.resolve() in self.opened:
            return None
        if len(self.opened) >= MAX_FILES:
            raise LedgerError(f"{self.path} includes more than {MAX_FILES:,} files")
        self.opened.add(path.resolve())
        return re.sub(r"\r\n?", "\n", documents.read_text(path, MAX_BYTES))

    def add_image(self, place: Place, written: str, candidates: Iterable[Path]) -> None:
        found = first_file(candidates)
        name = written + found.suffix if found and not written.endswith(found.suffix) else written
        self.images.append(Image(place, name, files.hash_file(found)[0] if found else None))


def first_file(candidates: Iterable[Path]) -> Path | None:
    for path in candidates:
        try:
            if path.is_file():
                return path
        except OSError:  # The name is too long to be a file's.
            continue
    return None


def rewrite(
    pattern: str, replacement: str | Callable[[re.Match[str]], str], text: str, flags: int = 0
) -> str:
    """Substitute as `re.sub` does, and put back the line ends that the substitution removed."""

    def keeping_lines(match: re.Match[str]) -> str:
        new = match.expand(replacement) if isinstance(replacement, str) else replacement(match)
        return new + "\n" * (match[0].count("\n") - new.count("\n"))

    return re.sub(pattern, keeping_lines, text, flags=flags)


def place_of(match: re.Match[str], path: Path) -> Place:
    return Place(str(path), bisect_left(_line_ends(match.string), match.start()) + 1)


@lru_cache(maxsize=1)
def _line_ends(text: str) -> list[int]:
    return [found.start() for found in re.finditer("\n", text)]


def without_ignored(text: str, source: str) -> str:
    """Empty each line of the text whose line in the source asks to be ignored."""
    pairs = zip(text.split("\n"), source.split("\n"), strict=True)
    return "\n".join("" if IGNORE.search(written) else line for line, written in pairs)
