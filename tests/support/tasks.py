"""A small benchmark with unit tests, in plain Python, and a way to replay answers to it."""

from pathlib import Path

from support.programs import write_lines

ALLOW = "--acknowledge-code-execution"


def task(name, arguments, body, *assertions, imports=""):
    return {
        "task_id": f"Small/{name}",
        "prompt": f'{imports}def {name}({arguments}):\n    """Do what the name says."""\n',
        "canonical_solution": f"    {body}\n",
        "test": "def check(candidate):\n" + "".join(f"    {line}\n" for line in assertions),
        "entry_point": name,
    }


ADD = task("add", "a, b", "return a + b", "assert candidate(2, 3) == 5")
ROOT = task(
    "root",
    "x",
    "return math.sqrt(x)",
    "assert math.isclose(candidate(4), 2) and abs(candidate(9) - 3) < 1e-9",
    imports="import math\n",
)


def answer(to, completion, model="mine", **more):
    return {"task_id": to["task_id"], "completion": completion, "model": model, **more}


def replay(cli, tasks, answers, *more, out="out"):
    benchmark = write_lines(Path("tasks.jsonl"), tasks)
    responses = write_lines(Path(f"{out}.jsonl"), answers)
    given = ["--benchmark", benchmark, "--responses", responses, "--output-dir", out]
    return cli("replay", *given, ALLOW, "-j", 1, "--format=json", *more)
