"""Chooses the reader of a manuscript by the suffix of its name."""

from pathlib import Path

from ledger.errors import UsageError
from ledger.release.manuscripts import finished, latex, markup
from ledger.release.manuscripts.contents import Manuscript

_READERS = (
    dict.fromkeys([".tex", ".ltx", ".rnw"], latex.read)
    | dict.fromkeys([".md", ".markdown", ".qmd", ".rmd", ".txt"], markup.read_markdown)
    | dict.fromkeys([".docx", ".pdf"], finished.read)
    | {".typ": markup.read_typst}
)


def read(path: Path) -> Manuscript:
    reader = _READERS.get(path.suffix.lower())
    if not reader or not path.is_file():
        raise UsageError(
            f"{path} is no manuscript: give a .tex, .md, .qmd, .typ, .docx or .pdf file"
        )
    return reader(path)
