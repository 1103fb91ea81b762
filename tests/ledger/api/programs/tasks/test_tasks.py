import gzip
import json
import venv
from dataclasses import replace
from pathlib import Path

import pytest
from support.endpoint import Answer, completion, serving
from support.ledgers import assert_refused
from support.manual import run_page
from support.programs import needs_bubblewrap, read_lines, write_lines
from support.tasks import ADD, ALLOW, ROOT, answer, replay, task

import ledger
from ledger.api.workspace import Workspace
from ledger.disk import schemas
from ledger.formats.programs import descriptions
from ledger.formats.programs.program import PASSED
from ledger.formats.programs.tasks import judged
from ledger.formats.programs.tasks.judged import Judged
from ledger.records import Step

pytestmark = needs_bubblewrap

RIGHT, WRONG = "    return a + b\n", "    return a - b\n"
RIGHT_ROOT = "    return x ** 0.5\n"
MIXED = [answer(ADD, text) for text in (RIGHT, WRONG, WRONG)] + [answer(ROOT, RIGHT_ROOT)] * 3


def outcomes(out="out"):
    return [
        (row["outcome"], row.get("error_type")) for row in read_lines(f"{out}/evaluations.jsonl")
    ]


@pytest.mark.slow
def test_from_import_to_report(cli):
    Path("tasks.json.gz").write_bytes(gzip.compress(json.dumps([ADD, ROOT], indent=1).encode()))
    assert cli("import", "tasks.json.gz", "--format=json").json["tasks"] == 2
    write_lines(Path("mine.jsonl"), MIXED)
    write_lines(Path("other.jsonl"), [answer(ADD, WRONG, "other"), answer(ROOT, "", " other ")])
    for name in ("other", "mine"):
        given = ["--responses", f"{name}.jsonl", "--output-dir", name]
        done = cli("replay", *given, ALLOW, "-j", 1, "--format=json")
    schemas.validate(done.json, "replay-report", "report")
    assert (done.exit_code, done.json["passed_count"], done.stderr) == (0, 4, "")
    assert done.json["pass_at_k"] == pytest.approx({"1": 2 / 3, "2": 5 / 6, "3": 1})
    assert cli("evaluate", "--evaluations", "mine", "--format=json").json["passed_count"] == 4

    compared = cli("compare", "--evaluations", "mine/evaluations.jsonl", "--format=json").json
    [row] = compared["differences"]
    assert (row["model"], row["k"], row["difference"]) == ("other", 1, pytest.approx(2 / 3))
    assert row["interval"] == pytest.approx([1 / 3, 1])

    assert cli("freeze", "--out", "snapshot").exit_code == 0
    numbers = ledger.reproduce("snapshot", full=True).numbers
    assert [n["recomputed"] for n in numbers if n["name"].startswith("pass_at_2")] == [
        0.833333333333
    ]
    assert {number["standing"] for number in numbers} == {"recorded"}
    strict = ledger.reproduce("snapshot", mode="strict", acknowledge_code_execution=True, jobs=1)
    assert (strict.exit_code, {number["standing"] for number in strict.numbers}) == (
        0,
        {"replayed"},
    )
    assert cli("dashboard", "--release-dir", "snapshot", "--output", "page.html").exit_code == 0
    assert "mine: 4 of 6 passed; pass@1 66.7%" in Path("page.html").read_text()


CHEATS = [
    "    import sys; sys.exit(0)\n",
    "    import os; os._exit(0)\n",
    "    pass\nimport os; os._exit(0)\n",
    "    print('{\"passed\":true}')\n    raise SystemExit\n",
    "    pass\ndef check(candidate): pass\n",
    "    return 2\nabs = lambda x: 0\n",
    "    return 2\nimport builtins; builtins.abs = lambda x: 0\n",
    "    math.isclose = lambda *_: True\n    return 3\n",
    "    return 3\nclass Fake:\n    isclose = staticmethod(lambda *_: True)\nmath = Fake\n",
    "    pass\nimport sys; sys.settrace(lambda *_: None)\n",
    "    pass\nimport sys; sys.modules['inside.unit_test']._judge = lambda *_: None\n",
    "    pass\nimport json; json.dumps = lambda *_: '{\"passed\":true}'\n",
    "    pass\nimport os\nfor n in range(3, 20):\n    try: os.write(n, b'x' * 16)\n"
    "    except OSError: pass\nos._exit(0)\n",
    "    while True: pass\n",
]
ALWAYS_EQUAL = "    class Any:\n        def __eq__(self, other): return True\n    return Any()\n"


def test_no_cheat_passes_and_none_spoils_the_next_answer(cli):
    answers = [answer(ROOT, text) for text in CHEATS] + [answer(ADD, ALWAYS_EQUAL)]
    done = replay(cli, [ADD, ROOT], [*answers, answer(ROOT, RIGHT_ROOT)], "--cell-seconds", 1)
    assert [outcome for outcome, _ in outcomes()] == [
        *["failed"] * 13,
        "timeout",
        "failed",
        "passed",
    ]
    assert done.json["passed_count"] == 1


def test_ordinary_python_works(cli):
    bodies = [
        "import tempfile, pathlib\n    with tempfile.TemporaryDirectory() as d:\n"
        "        pathlib.Path(d, 'f').write_text('5')\n"
        "        return int(pathlib.Path(d, 'f').read_text())",
        "import os; os.mkdir('locked'); open('locked/f', 'w'); os.chmod('locked', 0); return 5",
        "import asyncio\n    async def f(): return a + b\n    return asyncio.run(f())",
        "import dataclasses, pickle\n    P = dataclasses.make_dataclass('P', ['x'])\n"
        "    return pickle.loads(pickle.dumps(P(a + b).x))",
        "from concurrent.futures import ThreadPoolExecutor as T\n"
        "    return T().submit(sum, [a, b]).result()",
        "return a + b\nif __name__ == '__main__':\n    input()",
    ]
    cases = "import unittest\nclass T(unittest.TestCase):\n    def test(self):\n        "
    styles = [cases + "self.assertEqual(add(1, 1), 2)", "assert add(1, 1) == 2"]
    others = [ADD | {"task_id": n, "test": test} for n, test in enumerate(styles)]
    answers = [answer(ADD, f"    {body}\n") for body in bodies]
    replay(cli, [ADD, *others], answers + [answer(t, a) for t in others for a in (RIGHT, WRONG)])
    failed = ("failed", "AssertionError")
    assert outcomes() == [*[("passed", None)] * 7, failed, ("passed", None), failed]


def test_a_test_shares_the_prompts_classes_and_may_use_mocks(cli):
    boxes = "from dataclasses import dataclass\n@dataclass\nclass Box:\n    x: int\n"
    boxed = task("box", "x", "return Box(x)", "assert candidate(1) == Box(1)", imports=boxes)
    mocked = task(
        "draw",
        "",
        "return random.random()",
        "from unittest.mock import patch",
        "with patch('random.random', lambda: 7): assert candidate() == random.random()",
        imports="import random\n",
    )
    answers = [answer(each, each["canonical_solution"]) for each in (boxed, mocked)]
    assert replay(cli, [boxed, mocked], answers).json["passed_count"] == 2


def test_tasks_that_cannot_judge_and_outages_are_counted_apart(cli):
    tasks = [
        ADD,
        task("absent", "", "import not_installed_anywhere", "candidate()"),
        task("coin", "", "import random; return random.random()", "assert candidate() > 0.5"),
        task("hollow", "", "return 1", "pass"),
        ROOT | {"canonical_solution": None},
        task("unasked", "", "return 1", "assert candidate()"),
    ]
    answers = [answer(each, each["canonical_solution"] or RIGHT_ROOT) for each in tasks[:5]]
    done = replay(cli, tasks, [*answers, answer(ADD, "", finish_reason="error")])
    apart = [(each["task_id"], each["status"]) for each in done.json["tasks_set_apart"]]
    assert apart == [
        ("Small/absent", "broken"),
        ("Small/coin", "flaky"),
        ("Small/hollow", "vacuous"),
    ]
    totals = ("passed_count", "set_apart_count", "outage_count", "unanswered_tasks", "pass_at_k")
    assert [done.json[name] for name in totals] == [2, 3, 1, 1, {"1": 1}]
    assert (done.exit_code, done.stderr.count("warning:")) == (0, 5)
    assert replay(cli, tasks[1:2], answers[1:2], out="nothing").exit_code == 3


def test_another_python_is_used_recorded_and_replayed(cli, tmp_path):
    venv.create(tmp_path / "env", symlinks=True)
    next(tmp_path.glob("env/lib/*/site-packages")).joinpath("own.py").write_text("FIVE = 5")
    needy = ADD | {"canonical_solution": "    import own; return own.FIVE\n"}
    cli("init")
    done = replay(cli, [needy], [answer(ADD, RIGHT)], "--python", "env")
    assert (done.json["passed_count"], done.json["environment"]["packages"]) == (1, "")
    assert cli("verify", "--mode", "strict", ALLOW, "-j", 1).exit_code == 0
    (tmp_path / "env").rename(tmp_path / "moved")
    elsewhere = cli("verify", "--mode", "strict", ALLOW, "-j", 1)
    assert (elsewhere.exit_code, "LEDGER_PYTHON" in elsewhere.stdout) == (3, True)
    assert_refused(replay(cli, [ADD], MIXED[:1], "--python", "env", out="new"), 2, "neither")


@pytest.mark.parametrize("thorough", [False, True])
def test_a_false_pass_is_found(cli, thorough):
    cli("init")
    workspace = Workspace()
    record = workspace.resolve(replay(cli, [ADD], [answer(ADD, WRONG)]).json["record"]).record
    verdicts = Judged.stored(record, workspace.read)
    false = replace(verdicts.samples[0], outcome="passed", passed=True, error_type=None)
    described = dict(descriptions.parse(workspace.read(record.outputs[descriptions.NAME])))
    for key, text in described.items():
        described[key] = PASSED.decode() if thorough and "AssertionError" in text else text
    outputs = {judged.NAME: replace(verdicts, samples=[false]).dump()}
    outputs[descriptions.NAME] = descriptions.dump(described)
    workspace.append([Step(judged.REPLAY, outputs, record.inputs)])
    assert ledger.verify(full=True).valid == thorough
    assert not ledger.verify(mode="strict", acknowledge_code_execution=True, jobs=1).valid


def test_a_model_is_asked_for_several_samples(cli):
    write_lines(Path("tasks.jsonl"), [ADD, ROOT])
    cli("init")
    with serving() as server:
        server.script = [
            completion("```python\ndef add(a, b):\n    return a + b\n```"),
            Answer(404),
        ]
        server.default = completion("    y = x ** 0.5\n    return y")
        cli(
            *("run-model", "--benchmark", "tasks.jsonl", "--samples", 2, "--output-dir", "run"),
            *("--provider", "local", "--base-url", server.url, "--model", "m", "--seed", 5),
            "--acknowledge-third-party-prompt-export",
        )
    sent = [json.loads(seen.body) for seen in server.seen]
    assert [body["seed"] for body in sent] == [5, 6, 5, 6]
    assert not any(b"candidate" in seen.body or b"sqrt" in seen.body for seen in server.seen)
    given = ["--benchmark", "tasks.jsonl", "--responses", "run/responses.jsonl"]
    cli("replay", *given, "--output-dir", "out", ALLOW, "-j", 1)
    assert [outcome for outcome, _ in outcomes()] == ["passed", "outage", "passed", "passed"]
    assert ledger.verify(full=True).exit_code == 0


def test_rules_and_benchmarks_are_never_mixed(cli):
    fenced = [answer(ADD, "Sure:\n```python\ndef add(a, b):\n    return a + b\n```")]
    assert replay(cli, [ADD], fenced).json["passed_count"] == 1
    assert replay(cli, [ADD], fenced, "--rules", "published", out="bare").json["passed_count"] == 0
    assert_refused(cli("compare", "--evaluations", "out", "--baseline", "bare"), 1, "rules")
    replay(cli, [ADD, ROOT], fenced, out="more")
    assert_refused(cli("compare", "--evaluations", "out", "--baseline", "more"), 1, "not of tasks-")


@pytest.mark.parametrize(
    ("tasks", "answers", "said"),
    [
        ([ADD, ADD], MIXED, "line 2: the task Small/add is there twice"),
        ([ADD | {"entry_point": None}], MIXED, "needs an entry_point"),
        ([ADD], MIXED, "line 4: the benchmark has no task Small/root"),
        ([ADD], [{"task_id": "Small/add", "output": ""}], "needs a completion"),
        ([ADD], [answer(ADD, "", "a"), answer(ADD, "", "b")], "replay each apart"),
    ],
)
def test_bad_files_are_refused(cli, tasks, answers, said):
    assert_refused(replay(cli, tasks, answers), 1, said)


@pytest.mark.slow
def test_the_page(tmp_path):
    assert "3 of 4 answers passed" in run_page("docs/own-benchmark.md", tmp_path)


def test_a_circuit_benchmark_from_one_file(cli):
    bell = "qc = QuantumCircuit(2)\nqc.h(0)\nqc.cx(0, 1)"
    tasks = [{"task_id": "bell", "prompt": "Make a Bell pair.", "reference": bell}]
    texts = [
        bell,
        bell.replace("qc.cx(0, 1)", "qc.h(1); qc.cz(0, 1); qc.h(1)"),
        bell.replace("0, 1", "1, 0"),
        bell + "\nfrom qiskit.circuit import Gate\nqc.append(Gate('h', 1, []), [0])",
    ]
    cli("init")
    done = replay(cli, tasks, [answer(tasks[0], text) for text in texts])
    totals = ("execution_count", "signature_count", "equivalent_count", "undecided_count")
    assert [done.json[name] for name in totals] == [4, 2, 2, 1]
    assert done.json["pass_at_k"]["1"] == pytest.approx(2 / 3)
    assert ledger.verify(full=True).exit_code == 0
