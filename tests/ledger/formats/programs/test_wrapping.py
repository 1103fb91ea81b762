import pytest
from support.tasks import ADD

from ledger.errors import LedgerError
from ledger.formats.programs import models, wrapping
from ledger.formats.programs.prompts import Response
from ledger.formats.programs.tasks import assembling
from ledger.formats.programs.tasks.benchmark import Answer, Task

CODE = "a = 1\nb = a"


@pytest.mark.parametrize(
    "text",
    [
        CODE,
        f"<think>\nHm.\n</think>\n\n{CODE}",
        f"Hm.\n```python\ndraft = 1\n```\n</think>\n```python\n{CODE}\n```",
        f"```bash\npip install x\n```\nThen:\n```Python3\n{CODE}\n```\n```\n{{'00': 5}}\n```",
        f"```\npip install x\n```\n```\n{CODE}\n```",
        "First:\n```python\na = 1\n```\nThen:\n```py\nb = a\n```\nDone.",
        f"```python\n{CODE}",
        f"```python\n{CODE}\n\nThat is all it takes.",
        "1. Run this:\n   ```python\n   a = 1\n   b = a\n   ```",
        f"Here: ```python\n{CODE}```",
        f"~~~python\r\n!pip install x\r\n{CODE}\r\n~~~",
        f"Here is the code:\n\n{CODE}\n\nIt sets b.",
        f"{CODE}\n```\nIt sets b.",
        f"[PYTHON]\n{CODE}\n[/PYTHON]",
        f"{CODE}<|im_end|>\n",
        f"<|channel|>analysis<|message|>draft = 1<|channel|>final<|message|>{CODE}<|return|>",
    ],
)
def test_the_program_is_found_in_its_wrapping(text):
    assert wrapping.program(text).replace("\n\n", "\n") == CODE


@pytest.mark.parametrize(
    ("code", "valid"),
    [
        ("type Pair = tuple[int, int]", False),
        ("def first[T](items): pass", False),
        ('f"{names["a"]}"', False),
        ("f\"{'\\n'.join(names)}\"", False),
        ('f"{1 +\n 2}"', False),
        ('f"""{1  # one\n}"""', False),
        ('f"{f"{1}"}"', False),
        ("f\"\\n{names['a']:#>{width}} \\\" {f'{1}'}\"  # so", True),
        ('f"""{names["a"] +\n 1}\n"""', True),
        ("try: pass\nexcept* OSError: pass", True),
    ],
)
def test_the_grammar_is_that_of_python_3_11_on_every_host(code, valid):
    assert wrapping.compiles(code) == valid


def test_valid_python_is_never_cut_and_an_unfinished_thought_is_no_answer():
    code = 'doc = """\n```python\nx\n```\n</think>"""'
    assert wrapping.program(code) == code
    assert wrapping.program(f"<think>\n```python\n{CODE}\n```") == ""


@pytest.mark.parametrize(
    "text",
    [
        "    c = a + b\n    return c",
        "c = a + b\n    return c",
        "c = a + b\nreturn c",
        "\tif a:\n\t\treturn a + b",
        "  if a:\n    return a + b\n",
        "```python\n    return a + b\n```",
        "def add(a, b):\n    return a + b",
        "```python\ndef add(a, b):\n    return a + b\n```\nUse:\n```python\nadd(x, y)\n```",
        "<think>Easy.</think>\nreturn a + b",
        "Here it is:\n\ndef add(a, b):\n    return a + b\n\nThis adds them, so add(1, 1) = 2.",
        "```python\ndef add(a, b):\n    return a + K * b\n```\nwhere\n```python\nK = 1\n```",
        "    return a + b\n\nprint(add(1, 2))\n\ndef subtract(",
    ],
)
@pytest.mark.parametrize("prompt", [ADD["prompt"], ADD["prompt"].rstrip()])
def test_an_answer_becomes_the_function(text, prompt):
    task, names = Task("t", prompt, "", ADD["test"], "add"), {}
    exec(assembling.program(task, Answer(0, Response("t", "", "", text)), "tolerant"), names)
    assert names["add"](2, 3) == 5


@pytest.mark.parametrize(
    "other", [" Model-V3\N{NO-BREAK SPACE}", "vendor/model-v3", "model-v3-2026-01-31"]
)
def test_one_model_may_be_spelled_in_two_ways(other):
    assert models.one_model(["Model-V3 ", other, ""], "file")[0] == "Model-V3"


@pytest.mark.parametrize(
    "names",
    [["m-v3", "m-v3-mini"], ["m", "a/m", "b/m"], ["m-20250101", "m-20260101"], ["m:7b", "m"]],
)
def test_two_models_are_refused(names):
    with pytest.raises(LedgerError, match="replay each apart"):
        models.one_model(names, "file")
