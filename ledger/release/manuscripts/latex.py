"""Reads LaTeX source, with the files that it includes. No macro is expanded and no TeX runs."""

import re
from collections import deque
from pathlib import Path

from ledger.disk import documents
from ledger.release.manuscripts import contents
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


def _group(depth: int) -> str:
    """Give a pattern for braces, with groups nested inside them to this depth."""
    inner = f"|{_group(depth - 1)}" if depth else ""
    return rf"\{{(?:[^{{}}\\]|\\[\s\S]{inner})*+\}}"


_GROUP = _group(7)
_OPTIONS = r"(?:\s*\[[^\[\]]*\])*"
_NOT_PROSE = (
    "verbatim|Verbatim|lstlisting|minted|comment|tikzpicture|picture|pspicture|thebibliography"
    "|filecontents|CCSXML"
)
_ONE_ARGUMENT = (
    "[a-zA-Z]*ref|[cC]refrange|label|url|href|doi|eprint|[vh]space|bibliography|bibliographystyle"
    "|usepackage|documentclass|cline|cmidrule|color|textcolor|rowcolor|cellcolor|linespread"
    "|setstretch|scalebox|raisebox|rotatebox|parbox|sisetup|hypersetup|captionsetup|geometry"
    "|graphicspath|date|email|orcid|address|affiliation|thanks|pacs|tag|ce|adjustbox|todo"
)
_TWO_ARGUMENTS = "setlength|addtolength|setcounter|resizebox|rule|fontsize|multicolumn|multirow"
_DIMENSION = (
    r"-?(?:(?<![0-9])[0-9]++(?:\.[0-9]++)?|\.[0-9]++)"
    r"(?:\s*\\[a-z]*(?:width|height|skip|sep|size|indent)|pt|em|ex|bp)\b"
)
_DEFINITION = r"\\(?:(?:re)?newcommand|providecommand|[gex]?def)\*?\s*\{?\\([A-Za-z]+)\}?"
_INCLUDE = (
    r"\\(?:input|include|subfile|InputIfFileExists)\s*\{([^{}]+)\}|\\input\s+([\w./-]+)"
    r"|\\(?:sub)?(?:import|inputfrom|includefrom)\*?\s*\{([^{}]*)\}\s*\{([^{}]+)\}"
)
_SIGNS = {"times": "×", "cdot": "×", "pm": "±", "textpm": "±", "texttimes": "×", "textminus": "-"}
_SIGNS |= {"le": "≤", "leq": "≤", "ge": "≥", "geq": "≥", "textless": "<", "textgreater": ">"}
_SIGNS |= {"lt": "<", "gt": ">", "ll": "<", "percent": "%", "approx": "≈", "sim": "≈", "S": "§"}
_SIGNS |= {"alpha": "α", "textsuperscript": "^", "textsubscript": "_", "item": BREAK, "par": BREAK}
_UNSEEN = "(?:text|math)[a-z]{0,6}|emph|ensuremath|bm|boldsymbol|mbox|underline|left|right|bf|it"
_IMAGE_SUFFIXES = ("", ".pdf", ".png", ".jpg", ".jpeg", ".eps", ".svg")


def read(path: Path) -> Manuscript:
    manuscript, pending, image_folders = Manuscript(path), deque([path]), [""]
    while pending:
        file = pending.popleft()
        if (source := manuscript.open(file)) is None:
            continue
        text = _without_comments(source)
        body = found.end() if (found := re.search(r"\\begin\s*\{document\}", text)) else 0
        folders = list(dict.fromkeys([path.parent, file.parent]))
        for match in re.finditer(_INCLUDE, text):
            name = (match[1] or match[2] or f"{match[3]}/{match[4]}").strip().strip('"')
            near = (folder / f"{name}{end}" for folder in folders for end in (".tex", ""))
            if included := contents.first_file(near):
                pending.append(included)
            elif match.start() >= body and "#" not in name:  # Others may be part of TeX itself.
                manuscript.unread.append((place_of(match, file), name))
        pending += _own_packages(text, path.parent)
        for stated in re.findall(rf"\\graphicspath\s*({_GROUP})", text):
            image_folders += re.findall(r"\{([^{}]*)\}", stated)
        text = _take_images(text, file, [f / i for f in folders for i in image_folders], manuscript)
        text = _take_macros(text, file, manuscript)
        if file.suffix != ".sty":
            prose = contents.without_ignored(plain(_without_preamble(text)), source)
            manuscript.passages.append(Passage(Place(str(file), 1), prose))
    return manuscript


def plain(text: str) -> str:
    """Give roughly what LaTeX would print, line for line. Layout and references are left out."""
    text = rewrite(r"\\\\\*?(?:\[[^\[\]]*\])?", f" {BREAK} ", text)
    text = rewrite(rf"\\[a-zA-Z]*[cC]ite[a-zA-Z]*\*?{_OPTIONS}\s*{_GROUP}", f" {CITATION} ", text)
    text = rewrite(
        rf"\\(?:{_TWO_ARGUMENTS})\*?(?:{_OPTIONS}\s*(?:{_GROUP}|\\[a-z]+)){{2}}", " ", text
    )
    text = rewrite(rf"\\(?:{_ONE_ARGUMENT})\*?(?:\([lr]+\))?{_OPTIONS}\s*{_GROUP}", " ", text)
    text = rewrite(rf"\\(?:begin|end)\s*\{{[^{{}}]*\}}(?:\[[^\[\]]*\]|{_GROUP})*", BREAK, text)
    text = rewrite(rf"{_DIMENSION}|\\[hv]?phantom\s*{_GROUP}", "", text)
    text = rewrite(
        rf"\\(?:SI|qty|num)(?:range|list)?\b{_OPTIONS}\s*((?:{_GROUP}){{1,3}})", _quantity, text
    )
    text = rewrite(
        rf"\\(?:(?:sub)*section|paragraph|caption|title)\*?{_OPTIONS}\s*(?=\{{)", BREAK, text
    )
    text = re.sub(r"(?<=[0-9])\\[,;:](?=[0-9]{3}(?![0-9]))", "\u202f", text)
    text = re.sub(
        rf"\\(?:{_UNSEEN})\b ?(?<!textless )", lambda m: _SIGNS.get(m[0][1:].strip(), ""), text
    )
    text = re.sub(
        r"\\([A-Za-z]+)", lambda m: _SIGNS.get(m[1], f" {m[1]} " if m[1].islower() else " "), text
    )
    text = re.sub(r"\\[,;:! ()\[\]]|~|(?<!\\)&", " ", text).replace("---", "—").replace("--", "–")
    return re.sub(r"\\(.)|[${}]", r"\1", text)


def _quantity(match: re.Match[str]) -> str:
    """Spell the arguments of one of siunitx's commands."""
    return " ".join(re.findall(_GROUP, match[1])).replace("+-", "±")


def _without_comments(source: str) -> str:
    hidden = (
        rf"\\begin\{{((?:{_NOT_PROSE})\*?)\}}[\s\S]*?(?:\\end\{{\1\}}|\Z)|\\verb\*?([^a-zA-Z]).*?\2"
        rf"|\\url\{{[^{{}}]*\}}|(?<![a-z@])\\iffalse\b[\s\S]*?\\(?:fi|else)\b|\\end\{{document\}}[\s\S]*"
    )
    # An escaped character is matched, and kept, so that \% starts no comment and \\% does.
    return rewrite(rf"{hidden}|%.*|(\\[\\%])", r"\3", source)


def _without_preamble(text: str) -> str:
    """Keep of a preamble only what may be printed: title, abstract and the author's own macros."""
    preamble, start, body = text.partition("\\begin{document}")
    if not start:
        preamble, body = "", text
    kept = rf"(?:{_DEFINITION}|\\title|\\abstract)\s*{_GROUP}"
    preamble = rewrite(rf"({kept})|\\?[\s\S][^\\]*", r"\1", preamble)
    text = rewrite(
        rf"\\renewcommand\*?\s*\{{?\\[a-z]*(?:stretch|fraction)\}}?\s*{_GROUP}", "", preamble + body
    )
    # The name of a macro says what its value is, as the words around a number do.
    return rewrite(_DEFINITION, lambda m: f"{BREAK} {re.sub('(?=[A-Z])', ' ', m[1])} ", text)


def _own_packages(text: str, folder: Path) -> list[Path]:
    """Find the packages beside the manuscript, one of which may load the macro file."""
    lists = re.findall(rf"\\usepackage{_OPTIONS}\s*\{{([^{{}}]*)\}}", text)
    paths = [folder / f"{name.strip()}.sty" for names in lists for name in names.split(",")]
    found = filter(None, (contents.first_file([path]) for path in paths))
    read = ((path, documents.read_bytes(path, contents.MAX_BYTES)) for path in found)
    return [path for path, data in read if re.search(rb"\\ledger[A-Z]|\\input", data)]


def _take_images(text: str, file: Path, folders: list[Path], manuscript: Manuscript) -> str:
    def take(match: re.Match[str]) -> str:
        name = re.sub(r'[{}"]', "", match[1]).strip()
        if "#" not in name:
            near = (folder / f"{name}{end}" for folder in folders for end in _IMAGE_SUFFIXES)
            manuscript.add_image(place_of(match, file), name, near)
        return " "

    text = rewrite(rf"\\include(?:graphics|svg)\*?{_OPTIONS}\s*({_GROUP})", take, text)
    return rewrite(_INCLUDE, " ", text)


def _take_macros(text: str, file: Path, manuscript: Manuscript) -> str:
    def define(match: re.Match[str]) -> str:
        if not re.match("ledger[A-Z]", match[1]):
            return match[0]
        macro = Macro(place_of(match, file), "latex", match[1], match[2][1:-1])
        manuscript.definitions.append(macro)
        return ""

    def use(match: re.Match[str]) -> str:
        manuscript.uses.append(Macro(place_of(match, file), "latex", match[1]))
        return " "

    text = rewrite(rf"{_DEFINITION}\s*({_GROUP})", define, text)
    return rewrite(r"\\(ledger[A-Z][A-Za-z]*)", use, text)
