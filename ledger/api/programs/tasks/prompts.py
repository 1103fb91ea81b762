"""The messages with which `run-model` asks for answers to a file of tasks."""

from collections.abc import Sequence

from ledger.errors import UsageError
from ledger.formats.programs.prompts import Prompt, Signature
from ledger.formats.programs.tasks import assembling
from ledger.formats.programs.tasks.benchmark import MAX_ANSWERS, Benchmark, Task

_FENCED = "Reply with the whole of it in one Python code block."
_NO_TARGET = Signature(0, 0, 0, {})


def select(
    benchmark: Benchmark, ids: Sequence[str], limit: int | None, samples: int
) -> list[Prompt]:
    """Give one prompt for each sample of each chosen task. A task's id need not suit a file."""
    for name in ids:
        if name not in benchmark.tasks:
            raise UsageError(f"there is no task {name}; the first is {next(iter(benchmark.tasks))}")
    numbered = enumerate(benchmark.tasks.values(), 1)
    chosen = [(n, task) for n, task in numbered if not ids or task.task_id in ids][:limit]
    if len(chosen) * samples > MAX_ANSWERS:
        raise UsageError(f"that would be over {MAX_ANSWERS:,} answers, which is the limit")
    return [
        Prompt(
            prompt_id=f"task-{number:04}-{sample:03}",
            row_id=task.task_id,
            messages=_messages(task),
            target=_NO_TARGET,
            document={"task_id": task.task_id, "sample": sample, "prompt": task.prompt},
            sample=sample,
        )
        for number, task in chosen
        for sample in range(samples)
    ]


def _messages(task: Task) -> list[dict[str, str]]:
    if not task.test:
        asked = "Write a Qiskit program that leaves its circuit in a top-level variable."
    elif assembling.preamble(task):
        asked = f"Complete {task.entry_point} in the Python code that you are given."
    else:
        asked = f"Write Python code that defines {task.entry_point}."
    system = {"role": "system", "content": f"{asked} {_FENCED}"}
    return [system, {"role": "user", "content": task.prompt}]
