"""Reads Markdown, Quarto and Typst source, with the files that it includes."""

import html
import json
import re
from collections import deque
from collections.abc import Callable
from pathlib import Path
from urllib.parse import unquote

from ledger.errors import LedgerError
from ledger.release.manuscripts import contents, latex
from ledger.release.manuscripts.contents import (
    BREAK,
    CITATION,
    Macro,
    Manuscript,
    Passage,
    Place,
    place_of,
    rewrite,
)

_VARIABLES = "_variables.yml"
_CODE = r"^[ \t]*(`{3,}|~{3,})[\s\S]*?(?:^[ \t]*\1|\Z)"
_IMAGE = (
    r"!\[((?:[^\[\]]|\[[^\[\]]*\])*)\]\(\s*(?:<([^<>]*)>|([^()\s]+))[^()]*\)"
    r"""|<img\b[^<>]*?src=["']([^"']+)[^<>]*>"""
)
_FRONT_MATTER = r"\A---\n[\s\S]*?\n(?:---|\.\.\.)$"
_PRINTED_FIELD = r"^(?:title|subtitle|abstract|description|summary):.*(?:\n(?:[ \t]+.*)?$)*"
_TYPST_DEFINITION = r"^#let (ledger[A-Z]\w*) = (table\(\n(?:  .*\n)*\)|.*)"

_Convert = Callable[[str, Path, Manuscript, deque[Path]], str]


def read_markdown(path: Path) -> Manuscript:
    manuscript = _read(path, _markdown)
    folders = [path.parent, *path.resolve().parents]
    if manuscript.uses and (file := contents.first_file(f / _VARIABLES for f in folders)):
        manuscript.definitions += _variables(file, manuscript.open(file) or "")
    return manuscript


def read_typst(path: Path) -> Manuscript:
    return _read(path, _typst)


def _read(path: Path, convert: _Convert) -> Manuscript:
    manuscript, pending = Manuscript(path), deque([path])
    while pending:
        file = pending.popleft()
        if (source := manuscript.open(file)) is not None:
            text = contents.without_ignored(convert(source, file, manuscript, pending), source)
            manuscript.passages.append(Passage(Place(str(file), 1), text))
    return manuscript


def _near(name: str, file: Path, manuscript: Manuscript) -> list[Path]:
    """A path starts from its own file or from the main one. A leading / means the project."""
    return [folder / name.lstrip("/") for folder in (file.parent, manuscript.path.parent)]


def _include(
    pattern: str, text: str, file: Path, manuscript: Manuscript, pending: deque[Path]
) -> str:
    def take(match: re.Match[str]) -> str:
        if found := contents.first_file(_near(match[1], file, manuscript)):
            pending.append(found)
        else:
            manuscript.unread.append((place_of(match, file), match[1]))
        return " "

    return rewrite(pattern, take, text)


def _use(pattern: str, language: str, text: str, file: Path, manuscript: Manuscript) -> str:
    for match in re.finditer(pattern, text):
        manuscript.uses.append(Macro(place_of(match, file), language, match[1]))
    return rewrite(pattern, " ", text)


def _markdown(source: str, file: Path, manuscript: Manuscript, pending: deque[Path]) -> str:
    def image(match: re.Match[str]) -> str:
        name = unquote(match[2] or match[3] or match[4] or "")
        if "://" not in name and not name.startswith("data:"):
            manuscript.add_image(place_of(match, file), name, _near(name, file, manuscript))
        return match[1] or ""

    def printed_fields(match: re.Match[str]) -> str:
        return rewrite(rf"({_PRINTED_FIELD})|.+", r"\1", match[0], re.M)

    text = rewrite(_FRONT_MATTER, printed_fields, source, re.M)
    text = rewrite(rf"{_CODE}|<!--[\s\S]*?(?:-->|\Z)|`[^`\n]+`", " ", text, re.M)
    text = _include(
        r"""\{\{<\s*include\s+["']?(.{1,300}?)["']?\s*>\}\}""", text, file, manuscript, pending
    )
    text = _use(r"\{\{<\s*var\s+([\w.-]+)\s*>\}\}", "quarto", text, file, manuscript)
    text = rewrite(r"^\[\^[^\[\]]*\]:", "Footnote ", rewrite(_IMAGE, image, text), re.M)
    text = rewrite(
        r"\$\$[^$]+\$\$|(?<![\\\w])\$(?!\s)[^$\n]+(?<!\s)\$(?![0-9])",
        lambda m: latex.plain(m[0]),
        text,
    )
    text = rewrite(
        r"\[[^\[\]]*@[^\[\]]*\]|(?<!\w)@(?!(?:fig|tbl|sec|eq)-)[\w:.-]*\w", CITATION, text
    )
    text = rewrite(
        r"(?<=\])\([^()\s]*\)|\{[^{}]*\}+|\[\^[^\[\]]*\]|@[\w-]+|^\[[^\[\]]*\]:.*", "", text, re.M
    )
    text = rewrite(
        r"<sup>|</?[a-z]+(?:\s[^<>\n]*)?/?>", lambda m: "^" if m[0] == "<sup>" else "", text
    )
    text = re.sub(
        r"^[^\S\n]*(?:\||[-*+] |#+ )", lambda m: re.sub(r"\S+", BREAK, m[0]), text, flags=re.M
    )
    text = re.sub(r"\\(.)|\*+|(?<!\w)_+|_+(?!\w)", r"\1", text).replace("--", "–")
    return re.sub(r"&#?\w+;", lambda m: html.unescape(m[0]).replace("\n", " "), text)


def _variables(file: Path, text: str) -> list[Macro]:
    import yaml

    try:
        top = yaml.compose(text, yaml.SafeLoader)
    except (yaml.YAMLError, RecursionError) as error:
        raise LedgerError(f"{file} is not valid YAML: {' '.join(str(error).split())}") from error
    return [
        Macro(
            Place(str(file), key.start_mark.line + 1),
            "quarto",
            key.value,
            json.dumps(value.value, ensure_ascii=False),
        )
        for key, value in (top.value if isinstance(top, yaml.MappingNode) else ())
        if isinstance(key, yaml.ScalarNode) and isinstance(value, yaml.ScalarNode)
    ]


def _typst(source: str, file: Path, manuscript: Manuscript, pending: deque[Path]) -> str:
    def define(match: re.Match[str]) -> str:
        manuscript.definitions.append(Macro(place_of(match, file), "typst", match[1], match[2]))
        return ""

    def image(match: re.Match[str]) -> str:
        manuscript.add_image(place_of(match, file), match[1], _near(match[1], file, manuscript))
        return " "

    text = rewrite(_TYPST_DEFINITION, define, source, re.M)
    text = rewrite(rf"{_CODE}|/\*[\s\S]*?(?:\*/|\Z)|(?<!:)//.*|`[^`\n]+`", " ", text, re.M)
    text = _include(r'#(?:import|include)\s+"([^"@]+)".*', text, file, manuscript, pending)
    text = _use(r"\b(ledger[A-Z]\w*)", "typst", text, file, manuscript)
    text = rewrite(r'\bimage\(\s*"([^"]+)"[^()]*\)', image, text)
    length = r"-?(?<![0-9.])[0-9.]++(?:pt|em|fr)\b"
    text = rewrite(rf"^#(?:set|show|import) .*|<[\w:.-]+>|{length}", " ", text, re.M)
    text = rewrite(r"(?<!\w)@[\w:.-]*\w", CITATION, text)
    text = re.sub(r"\^\((-?[0-9]+)\)|#super\[(.{0,300}?)\]", r"^\1\2", text).replace(
        "plus.minus", "±"
    )
    text = re.sub(r"(?<=[0-9)]) *(?:times|dot) *(?=10)", "×", text)
    return re.sub(r"\\(.)|[$*]", r"\1", re.sub(r"[\[\]~]", " ", text))
