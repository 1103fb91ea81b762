"""Puts a task's prompt and an answer together into the program that its unit test judges."""

import re
import sys
import textwrap
from functools import lru_cache

from ledger.formats.programs import wrapping
from ledger.formats.programs.program import PUBLISHED
from ledger.formats.programs.tasks.benchmark import Answer, Benchmark, Task

_IMPORT = re.compile(r"^[ \t]*(?:from|import) +([A-Za-z_][\w.]*)", re.MULTILINE)
_DEFINITION = re.compile(r"^(?:async def|def|class) ", re.MULTILINE)
_CONSTANT = re.compile(r"^([A-Z][A-Z0-9_]*) *=[^=]", re.MULTILINE)
_UNINDENTED = re.compile(r"\n(?=[^\s#])")
_COMMON = ("collections", "functools", "itertools", "math", "typing")
_INDENT = "    "


@lru_cache(maxsize=4096)
def preamble(task: Task) -> str:
    """Return the prompt as a program, or nothing if it is prose."""
    for code in (task.prompt, f"{task.prompt.rstrip()}\n{_INDENT}pass\n"):
        if wrapping.compiles(code) and (_DEFINITION.search(code) or _IMPORT.search(code)):
            return code
    return ""


def program(task: Task, answer: Answer, rules: str) -> str:
    """Return the program that an answer amounts to, which is empty if it holds no code.

    By the published rules, that is the solution, or else the prompt and then the completion. The
    tolerant rules keep that if it is valid Python. Otherwise they look for the code, and take it as
    a whole program if it defines the entry point, and else as the body of the prompt's function.
    """
    text = answer.response.text
    literal = text if answer.is_whole else task.prompt + text
    if not text.strip():
        return ""
    if rules == PUBLISHED or (wrapping.compiles(literal) and _defines(literal, task)):
        return literal
    blocks = wrapping.blocks(text)
    whole = [textwrap.dedent(block) for block in blocks]
    if defining := [number for number, block in enumerate(whole) if _defines(block, task)]:
        # What follows the function is an example of its use, unless it defines more.
        function = whole[defining[-1]]
        later = [block for block in whole[defining[-1] + 1 :] if _supports(block, function)]
        earlier = [block for block in whole[: defining[-1]] if wrapping.compiles(block)]
        return "\n\n".join([*earlier, function, *later])
    if not blocks or not blocks[0].strip():
        return ""
    body, head = blocks[0].lstrip("\n"), task.prompt.rstrip() + "\n"
    # A chat reply is trimmed, which takes the indentation from its first line alone.
    tried = [head + text for text in (body, _INDENT + body, textwrap.indent(body, _INDENT))]
    if body.startswith((" ", "\t")):  # A completion may run on past its function, and be cut off.
        own = _UNINDENTED.split(body)[0]
        tried += [head + own, head + textwrap.indent(textwrap.dedent(own), _margin(head))]
    return next(filter(wrapping.compiles, tried), tried[0] if preamble(task) else body)


def modules(benchmark: Benchmark) -> tuple[str, ...]:
    """List the libraries that the tasks import, which are worth loading only once."""
    texts = (text for task in benchmark.tasks.values() for text in (task.prompt, task.test))
    named = {name for text in texts for name in _IMPORT.findall(text)}
    others = (name for name in named if name.partition(".")[0] not in sys.stdlib_module_names)
    return (*_COMMON, *sorted(name for name in others if "__" not in name))


def _margin(prompt: str) -> str:
    """Return the indentation of a prompt's last line, which its function's body must share."""
    last = prompt.splitlines()[-1]
    return last.removesuffix(last.lstrip()) or _INDENT


def _supports(block: str, function: str) -> bool:
    """Say whether a block defines a function or class, or a constant that `function` names."""
    named = set(_CONSTANT.findall(block)).intersection(re.findall(r"\w+", function))
    needed = named.difference(_CONSTANT.findall(function))
    return bool(_DEFINITION.search(block) or (needed and wrapping.compiles(block)))


def _defines(code: str, task: Task) -> bool:
    name = re.escape(task.entry_point)
    return bool(re.search(rf"^(?:(?:async def|def|class) +{name}\b|{name} *=)", code, re.MULTILINE))
