"""A benchmark's tasks, and a model's answers to them, in the layout of HumanEval.

A task has a `task_id` and a `prompt`. With a `test` and an `entry_point`, an answer must pass that
test. Without them, it must build a circuit that is equivalent to the reference program's.
"""

import gzip
import re
import zlib
from collections import Counter
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ledger.disk import documents
from ledger.errors import LedgerError
from ledger.formats.programs import lines, models
from ledger.formats.programs.prompts import Response, ending_of

MAX_ANSWERS = 200_000

_ID_KEYS = ("task_id", "prompt_id")
_REFERENCE_KEYS = ("canonical_solution", "reference", "reference_program")
_ANSWER_KEYS = ("generated_code", "solution", "completion", "code", "text")
_SNIFFED_BYTES = 2**18
_MARK = re.compile(rb'(?:\xef\xbb\xbf)?\s*[\[{].*"(?:task_id|prompt_id)"\s*:', re.DOTALL)


@dataclass(frozen=True)
class Task:
    task_id: str
    prompt: str
    """This is the only part of a task that a model may see."""
    reference: str = ""
    """This is the benchmark's own answer, which a task with a test may lack."""
    test: str = ""
    entry_point: str = ""


@dataclass(frozen=True)
class Benchmark:
    sha256: str
    tasks: Mapping[str, Task]

    @property
    def id(self) -> str:
        return id_of(self.sha256)

    @property
    def has_tests(self) -> bool:
        return bool(next(iter(self.tasks.values())).test)


@dataclass(frozen=True)
class Answer:
    sample: int
    """The answers to one task are numbered from 0, in the order of their file."""
    response: Response
    is_whole: bool = False
    """A `solution` is a whole program, and a `completion` continues the prompt."""

    @property
    def task_id(self) -> str:
        return self.response.prompt_id


@dataclass(frozen=True)
class Answers:
    model: str
    """This is empty if the file names no model."""
    other_spellings: Sequence[str]
    given: Sequence[Answer]


def id_of(sha256: str) -> str:
    return f"tasks-{sha256[:12]}"


def resembles(path: Path) -> bool:
    """Say whether a file starts as one of tasks or of answers does, even if it is damaged."""
    with suppress(OSError, EOFError, zlib.error):
        if path.is_file():
            with path.open("rb") as file:
                zipped = file.peek(2).startswith(lines.GZIP)
                start = (gzip.GzipFile(fileobj=file) if zipped else file).read(_SNIFFED_BYTES)
            return bool(_MARK.match(start))
    return False


def holds_tasks(data: bytes, what: str) -> bool:
    """Tell a file of tasks from a file of answers, by its first line."""
    for _, first in lines.records(data, "tasks-line", what):
        return "prompt" in first and not first.keys() & set(_ANSWER_KEYS)
    return False


def parse(data: bytes, what: str) -> Benchmark:
    """Read a file of tasks. All of them have unit tests, or none."""
    tasks: dict[str, Task] = {}
    for place, line in lines.records(data, "tasks-line", what):
        task = Task(
            _id(line, place),
            line.get("prompt") or "",
            next(filter(None, map(line.get, _REFERENCE_KEYS)), ""),
            line.get("test") or "",
            (line.get("entry_point") or "").strip(),
        )
        if fault := _fault(task, tasks):
            raise LedgerError(f"{place}: the task {task.task_id} {fault}")
        tasks[task.task_id] = task
    if not tasks:
        raise LedgerError(f"{what} holds no tasks")
    return Benchmark(documents.sha256(data), tasks)


def parse_answers(data: bytes, benchmark: Benchmark, what: str) -> Answers:
    """Read one model's answers. Each line is a sample of its own, and is kept as it is."""
    given, spellings, numbers = list[Answer](), list[str](), Counter[str]()
    for place, line in lines.records(data, "tasks-line", what):
        if (task_id := _id(line, place)) not in benchmark.tasks:
            first = next(iter(benchmark.tasks))
            raise LedgerError(f"{place}: the benchmark has no task {task_id}; its first is {first}")
        if not (keys := [key for key in _ANSWER_KEYS if key in line]):
            raise LedgerError(f"{place}: an answer needs a completion or a solution")
        if len(given) == MAX_ANSWERS:
            raise LedgerError(f"{what} holds over {MAX_ANSWERS:,} answers, the limit")
        key = next((key for key in keys if line[key]), keys[0])
        spellings.append(line.get("model") or "")
        provider = models.tidy(line.get("provider") or "")
        response = Response(task_id, spellings[-1], provider, line[key] or "", ending_of(line))
        given.append(Answer(numbers[task_id], response, key == "solution"))
        numbers[task_id] += 1
    if not given:
        raise LedgerError(f"{what} holds no answers")
    return Answers(*models.one_model(spellings, what), given)


def own_answers(benchmark: Benchmark) -> list[Answer]:
    """Return the benchmark's own answers, as if a model had given them."""
    own = (task for task in benchmark.tasks.values() if task.reference)
    return [Answer(0, Response(task.task_id, "", "", task.reference)) for task in own]


def _id(line: Mapping[str, Any], place: str) -> str:
    for key in _ID_KEYS:
        if line.get(key) is not None and (name := models.tidy(str(line[key]))):
            # A data frame writes whole numbers as 7.0.
            return name.removesuffix(".0") if isinstance(line[key], float) else name
    raise LedgerError(f"{place}: it needs a task_id")


def _fault(task: Task, earlier: Mapping[str, Task]) -> str | None:
    if task.task_id in earlier:
        return "is there twice"
    if not task.prompt.strip():
        return "needs a prompt"
    if task.test and not task.entry_point.isidentifier():
        return "needs an entry_point, which is the name of the function that its test calls"
    if not task.test and (task.entry_point or not task.reference):
        return "needs a test and an entry_point, or else only a reference that builds a circuit"
    if earlier and bool(next(iter(earlier.values())).test) != bool(task.test):
        return "differs from the first: either all tasks have a test, or none"
    return None
