"""Reads .docx and PDF files. Their parsers run in a confined process, as the files are anyone's."""

import logging
import re
import zipfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ledger.disk import documents
from ledger.errors import LedgerError, import_extra
from ledger.release.manuscripts.contents import BREAK, Image, Manuscript, Passage, Place
from ledger.runtime import confinement

MAX_UNPACKED_BYTES = 2**30
_LIMITS = confinement.Limits(seconds=60, memory_bytes=2**31)
_WORD = "{http://schemas.openxmlformats.org/wordprocessingml/2006/main}"
_MATH = "{http://schemas.openxmlformats.org/officeDocument/2006/math}"
_EMBEDS = "{http://schemas.openxmlformats.org/officeDocument/2006/relationships}embed"
_WORD_SIGNS = {
    f"{_WORD}tab": " ",
    f"{_WORD}br": " ",
    f"{_WORD}noBreakHyphen": "-",
    f"{_MATH}sup": "^",
}
_WORD_SIGNS |= {f"{_MATH}sub": "_", f"{_MATH}den": "/", f"{_WORD}p": " "}
_SYMBOL_FONT = {"F02D": "-", "F0B1": "±", "F0B4": "×", "F03C": "<"}


@dataclass(frozen=True)
class _Part:
    passage: Passage | None = None
    image: Image | None = None


def read(path: Path) -> Manuscript:
    parts, ending = confinement.run(__name__, str(path), _Part, _LIMITS)
    manuscript = Manuscript(path, shows_images=path.suffix.lower() != ".pdf")
    for part in parts:
        if isinstance(part, LedgerError):
            raise part
        manuscript.passages += [part.passage] if part.passage else []
        manuscript.images += [part.image] if part.image else []
    if ending != "done":
        raise LedgerError(f"{path} cannot be read within the limits of a minute a page and 2 GiB")
    return manuscript


def _parts(name: str) -> Iterator[_Part]:
    logging.disable()
    try:
        yield from _pdf(name) if name.lower().endswith(".pdf") else _docx(name)
    except LedgerError:
        raise
    except Exception as error:  # A damaged file raises errors of many libraries.
        raise LedgerError(f"{name} cannot be read: {error or type(error).__name__}") from error


def _pdf(name: str) -> Iterator[_Part]:
    line = 1
    for number, page in enumerate(import_extra("pypdf", "documents").PdfReader(name).pages, 1):
        text = _page_text(page)
        yield _Part(Passage(Place(name, line, number), text))
        line += text.count("\n") + 1


def _page_text(page: Any) -> str:
    """Give a page's text without that of its figures, and with a mark before each superscript."""
    pieces: list[tuple[str, float, bool]] = []
    depth = 0

    def enter(operator: bytes, *_: Any) -> None:
        nonlocal depth
        depth += operator == b"Do"

    def leave(operator: bytes, *_: Any) -> None:
        nonlocal depth
        depth -= operator == b"Do"

    def collect(text: str, page_matrix: Any, text_matrix: Any, font: Any, size: float) -> None:
        pieces.append((text, abs(size * text_matrix[3] * page_matrix[3]), depth > 0))

    page.extract_text(
        visitor_operand_before=enter, visitor_operand_after=leave, visitor_text=collect
    )
    own = [piece for piece in pieces if not piece[2]]
    text, previous = "", 0.0
    for piece, size, _ in own if any(piece[0].strip() for piece in own) else pieces:
        # Small digits that touch larger text are an exponent, a footnote or the number of a line.
        if (
            size < 0.85 * previous
            and re.match(r"[-−–+]?[0-9]*\s*$|[-−–+]?[0-9]", piece)
            and text[-1:].strip()
            and piece.strip()
        ):
            text += "^"
        text += piece
        previous = size if piece.strip() else previous
    # TeX takes the point and the comma of a number from another font, which reads as a gap.
    text = re.sub(r"(?<=[0-9]) (?=[.,][0-9])", "", text)
    return text.encode(errors="replace").decode()


def _docx(name: str) -> Iterator[_Part]:
    docx = import_extra("docx", "documents")
    with zipfile.ZipFile(name) as archive:
        if sum(member.file_size for member in archive.infolist()) > MAX_UNPACKED_BYTES:
            raise LedgerError(f"{name} unpacks to more than {MAX_UNPACKED_BYTES:,} bytes")
        notes = [f"word/{kind}notes.xml" for kind in ("foot", "end")]
        roots = [docx.oxml.parse_xml(archive.read(n)) for n in notes if n in archive.namelist()]
    document, first = docx.Document(name), 1
    for root in (document.element.body, *roots):
        lines = []
        for number, block in enumerate(_blocks(root), first):
            is_code = any(s.get(f"{_WORD}val") == "SourceCode" for s in block.iter("{*}pStyle"))
            lines.append(("" if is_code else "".join(_words(block))) + BREAK)
            for element in block.iter("{*}blip") if root is document.element.body else ():
                if part := document.part.related_parts.get(element.get(_EMBEDS)):
                    digest = documents.sha256(part.blob)
                    yield _Part(image=Image(Place(name, number), str(part.partname), digest))
        yield _Part(Passage(Place(name, first), "\n".join(lines)))
        first += len(lines)


def _blocks(element: Any) -> Iterator[Any]:
    """Give each paragraph, and each row of a table."""
    for child in element:
        if child.tag in (f"{_WORD}p", f"{_WORD}tr"):
            yield child
        else:
            yield from _blocks(child)


def _words(element: Any) -> Iterator[str]:
    """Give the text as it stands with all tracked changes accepted."""
    tag = str(element.tag)
    if tag in (f"{_WORD}del", f"{_WORD}moveFrom", f"{_WORD}pPr") or tag.endswith("}Fallback"):
        return
    if tag in (f"{_WORD}t", f"{_MATH}t"):
        yield (element.text or "").replace("\n", " ")
    elif tag == f"{_WORD}sym":
        yield _SYMBOL_FONT.get(element.get(f"{_WORD}char", "").upper(), " ")
    elif tag == f"{_WORD}vertAlign":
        yield {"superscript": "^", "subscript": "_"}.get(element.get(f"{_WORD}val"), "")
    yield _WORD_SIGNS.get(tag, "")
    for child in element:
        yield from _words(child)


if __name__ == "__main__":
    confinement.serve(str, _parts)
