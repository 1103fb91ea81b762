"""Finds the program in a model's answer, as a person would. These are the tolerant rules.

1. An answer that is valid Python as it stands is taken whole.
2. What the model thought, up to its last `</think>`, is no part of the answer.
3. The Python blocks between Markdown fences are joined in order. A fence may be indented or left
   open. Blocks in other languages, printed output and notebook commands are left out.
4. With no fence, sentences before and after the code are left out.

Python means Python 3.11 on every host, so that every verifier finds the same program in an answer.
Text is compiled here only to learn whether it is Python. None of it runs.
"""

import ast
import io
import re
import sys
import textwrap
import tokenize
import warnings
from collections.abc import Iterator

MAX_CHARACTERS = 2**20
GRAMMAR = (3, 11)

_THOUGHT = "think|thinking|thought|reasoning"
_END_OF_THOUGHT = re.compile(
    rf"</(?:{_THOUGHT})>|\[/THINK\]|<\|channel\|>final<\|message\|>", re.IGNORECASE
)
_START_OF_THOUGHT = re.compile(
    rf"\s*(?:<(?:{_THOUGHT})>|\[THINK\]|<\|channel\|>analysis)", re.IGNORECASE
)
_TAGS = re.compile(
    r"^[ \t]*(?:</?(?:answer|code|solution)>|\[/?PYTHON\])[ \t]*$", re.IGNORECASE | re.MULTILINE
)
_END_TOKEN = re.compile(r"(?:<\|\w{1,20}\|>|</s>|<end_of_turn>)\Z")
_FENCE = re.compile(r"`{3,}|^[ \t]*~{3,}")
_PYTHON = re.compile(r"(?:i?python3?|py3?|qiskit)\b", re.IGNORECASE)
_NOTEBOOK = re.compile(r"^(?:[!%]+[a-z]|pip3? install ).*$", re.MULTILINE)
_ACTION = re.compile(r"^ *(?:def |class |import |from |return\b|\w[\w, ]*=[^=]|\w+\.\w+\()", re.M)
_SENTENCE = re.compile(r"\s*$|(?:\*\*)?[A-Z][^=]*[.:!](?:\*\*)?\s*$")
_WITH_EQUALS = re.compile(r"[A-Z][a-z]*,? [a-z]+ .*[.!]\s*$")


def compiles(code: str) -> bool:
    """Say whether text is a valid module in the grammar of Python 3.11."""
    if len(code) > MAX_CHARACTERS:
        return False
    try:
        with warnings.catch_warnings(action="ignore"):
            compile(code, "<answer>", "exec", dont_inherit=True)
            if sys.version_info[:2] > GRAMMAR:
                ast.parse(code, feature_version=GRAMMAR)
                return not _has_newer_f_string(code)
    except (SyntaxError, ValueError, RecursionError, MemoryError, tokenize.TokenError):
        return False
    return True


def program(text: str) -> str:
    """Return the program in an answer, which is empty if there is none."""
    return "\n\n".join(textwrap.dedent(block) for block in blocks(text)).strip()


def blocks(text: str) -> list[str]:
    """Return the pieces of code in an answer, each with the indentation that it was given."""
    if len(text) > MAX_CHARACTERS or compiles(text):
        return [text]
    text = _END_OF_THOUGHT.split(text.replace("\r\n", "\n"))[-1]
    if _START_OF_THOUGHT.match(text):  # The model was cut off before it began to answer.
        return []
    text = _TAGS.sub("", _END_TOKEN.sub("", text.rstrip()))
    if not _FENCE.search(text) or compiles(text):
        return [_without_sentences(_NOTEBOOK.sub("", text))]
    fenced = [(tag, _NOTEBOOK.sub("", code)) for tag, code in _fenced(text) if code.strip()]
    chosen = [code for tag, code in fenced if _PYTHON.match(tag) or (not tag and _is_code(code))]
    # Broken code in a plain fence is still the answer, and fails as what it is.
    plain = [code for tag, code in fenced if not tag]
    return chosen or plain[:1] or [_without_sentences(_FENCE.split(text)[0])]


def _has_newer_f_string(code: str) -> bool:
    """Find what `feature_version` lets pass between an f-string's braces, and Python 3.11 does not.

    That is a backslash, a comment, the string's own quotes, or a line break in a one-line string.
    """
    quotes: list[str] = []
    for token in tokenize.generate_tokens(io.StringIO(code, newline=None).readline):
        kind, text = tokenize.tok_name[token.type], token.string
        if kind == "FSTRING_END":
            quotes.pop()
        for quote in quotes[:-1] if kind == "FSTRING_MIDDLE" else quotes:
            if kind == "COMMENT" or "\\" in text or quote in text:
                return True
            if len(quote) == 1 and "\n" in text:
                return True
        if kind == "FSTRING_START":
            quotes.append(text.lstrip("fFrR"))
    return False


def _fenced(text: str) -> Iterator[tuple[str, str]]:
    """Yield each block's language and text. A fence may share its line with other text."""
    tag, lines, indent = None, list[str](), ""
    for line in text.split("\n"):
        before, *after = _FENCE.split(line, maxsplit=2)
        if tag is None and len(after) == 2:  # The block opens and closes on this line.
            if named := _PYTHON.match(after[0]):
                yield named[0], after[0][named.end() :].strip()
            elif not before.strip():
                yield "", after[0].strip()
        elif tag is None and after:
            tag, lines, indent = after[0].strip(), [], before if before.isspace() else ""
        elif tag is not None and after and (not before.strip() or not after[-1].strip()):
            yield tag, "\n".join([*lines, before.removeprefix(indent)]).rstrip()
            # A fence that names Python opens a block, even if the last one was left open.
            tag, lines = (after[0] if _PYTHON.match(after[0]) else None), []
        elif tag is not None:
            lines.append(line.removeprefix(indent))
    if tag is not None:
        yield tag, _without_sentences("\n".join(lines))


def _is_code(block: str) -> bool:
    body = textwrap.indent(textwrap.dedent(block), " ")
    return bool(_ACTION.search(block)) and (compiles(block) or compiles(f"def f():\n{body}"))


def _is_sentence(line: str) -> bool:
    return bool(_SENTENCE.match(line) or (_WITH_EQUALS.match(line) and not compiles(line)))


def _without_sentences(text: str) -> str:
    lines = text.split("\n")
    kept = [number for number, line in enumerate(lines) if not _is_sentence(line)]
    return "\n".join(lines[kept[0] : kept[-1] + 1]) if kept else ""
