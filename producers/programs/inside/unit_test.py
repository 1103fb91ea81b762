"""Runs one answer against its task's unit test. It works on Python 3.9 and later.

An answer passes only if the test runs to its end. The proof is a random token, which is sent once
before the answer starts and again after the test ends. In between it lies only on the interpreter's
stack, where no name leads to it. So an early exit or a printed success proves nothing.

The answer and the test must share a process, since they exchange objects. The test keeps the
builtins and helpers that it started with, and fails if what it names was replaced.
"""

from __future__ import annotations

import ast
import builtins
import functools
import importlib
import linecache
import os
import random
import re
import sys
import types
import unittest
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from importlib import metadata
from typing import Any

TOKEN_BYTES = 16
MAX_MESSAGE = 300

_FORBIDDEN = frozenset(
    {"sys.settrace", "sys.setprofile", "sys.monitoring.register_callback", "sys._current_frames"}
    | {"gc.get_objects", "gc.get_referrers", "gc.get_referents"}
)
_STREAMS = {"stdout", "stderr", "stdin"}

Names = dict[str, Any]
Guard = Callable[[], Callable[[], None]]
"""It notes the watched attributes, and gives a function that fails if any has changed since."""


class Tampering(BaseException):
    """The answer interfered with its test."""


def prepare(modules: Sequence[str]) -> dict[str, str]:
    """Import once what the tasks import, and describe the environment."""
    for name in modules:
        with suppress(Exception):  # The task that needs it will meet the same error.
            importlib.import_module(name)
    found = {f"{each.metadata['Name']}=={each.version}" for each in metadata.distributions()}
    return {"packages": " ".join(sorted(found, key=str.lower))}


def run(request: Sequence[Any], witness: int) -> dict[str, object]:
    """Run a test, and describe its failure. A pass is reported only to the descriptor `witness`."""
    write, leave = os.write, os._exit
    try:
        write(witness, (_announce(witness), _test(*request))[0])
        leave(0)
    except BaseException as error:
        message = re.sub(r"/\S*/(site|dist)-packages/", "", str(error)[: 4 * MAX_MESSAGE])
        message = re.sub(r" at 0x[0-9a-f]+", "", message).encode(errors="replace").decode()
        return {"error": type(error).__name__, "message": message[:MAX_MESSAGE]}


def _announce(witness: int) -> bytes:
    token = os.urandom(TOKEN_BYTES)
    os.write(witness, token)
    return token


def _test(preamble: str, answer: str, test: str, entry_point: str, seed: int) -> object:
    random.seed(seed)
    if "numpy" in sys.modules:
        importlib.import_module("numpy.random").seed(seed)
    module = sys.modules["answer"] = types.ModuleType("answer")
    exec(_compiled(preamble, "prompt"), vars(module))
    given = {name: value for name, value in vars(module).items() if _is_fixed(value)}
    given.pop(entry_point, None)
    own = [(sys.modules[__name__], name) for name in globals()]
    guard = _guard((*_watch(ast.parse(test), given), *own))
    sys.addaudithook(_refusing(_FORBIDDEN, Tampering))
    # The arguments before the last are fixed before any of the answer runs.
    return _judge(
        _compiled(test, "test"),
        (*given.items(), ("__builtins__", dict(vars(builtins)))),
        guard,
        guard(),
        entry_point,
        _load(answer, vars(module)),
    )


def _is_fixed(value: object) -> bool:
    """The prompt's imports and functions stay the test's. Its classes and data are the answer's."""
    if isinstance(value, type):
        return value.__module__ != "answer"
    return callable(value) or isinstance(value, types.ModuleType)


def _load(answer: str, names: Names) -> Names:
    exec(_compiled(answer, "answer"), names)
    return names


def _judge(
    test: types.CodeType,
    given: Sequence[tuple[str, Any]],
    guard: Guard,
    require_untouched: Callable[[], None],
    entry_point: str,
    defined: Names,
) -> object:
    require_untouched()
    if entry_point not in defined:
        raise NameError(f"the answer does not define {entry_point}")
    names = {name: value for name, value in defined.items() if name not in vars(builtins)}
    names["__name__"] = "test"
    names.update(given)
    candidate = names[entry_point] = _honest(defined[entry_point], guard)
    before = dict(names)
    exec(test, names)
    own = {name: value for name, value in names.items() if before.get(name) is not value}
    if "check" in own:
        own["check"](candidate)
    else:
        _run_cases(own)
    require_untouched()
    return None


def _run_cases(own: Names) -> None:
    """Run a test that has no `check`: its unittest classes, and its functions named test…."""
    for name, value in own.items():
        if isinstance(value, type) and issubclass(value, unittest.TestCase):
            result = unittest.TestResult()
            unittest.defaultTestLoader.loadTestsFromTestCase(value).run(result)
            for _, trace in result.errors + result.failures:
                raise AssertionError(trace.strip().rpartition("\n")[2])
            for _, reason in result.skipped:
                raise AssertionError(f"a test was skipped: {reason}")
        elif name.startswith("test") and isinstance(value, types.FunctionType):
            value()


def _honest(candidate: Any, guard: Guard) -> Any:
    """Wrap a function, to refuse a result that claims to equal everything."""
    if not isinstance(candidate, types.FunctionType):
        return candidate

    @functools.wraps(candidate)
    def checked(*arguments: Any, **keywords: Any) -> Any:
        require_untouched = guard()  # The test itself may have put mocks in place.
        result = candidate(*arguments, **keywords)
        require_untouched()
        if type(result).__module__ in ("answer", "unittest.mock"):
            with suppress(Exception):
                if (result == object()) is True:
                    raise Tampering("its result claims to equal everything")
        return result

    return checked


def _watch(test: ast.Module, given: Names) -> Iterator[tuple[Any, str]]:
    """Yield each attribute of a module or a class that the test names."""
    nodes, reached = list(ast.walk(test)), dict(given)
    for node in nodes:
        if isinstance(node, (ast.Import, ast.ImportFrom)):
            with suppress(Exception):
                exec(compile(ast.Module([node], []), "<test>", "exec"), reached)
    named = {getattr(node, key, "") for node in nodes for key in ("attr", "id", "name")}
    named = (named | {"__eq__", "__ne__", "__bool__", "run", "fail"}) - _STREAMS
    sources = [getattr(node, "module", None) or "" for node in nodes]
    owners = [builtins, *reached.values(), *(sys.modules.get(name) for name in sources)]
    seen = set()
    while owners:
        owner = owners.pop()
        if isinstance(owner, (type, types.ModuleType)) and id(owner) not in seen:
            seen.add(id(owner))
            for name in named & vars(owner).keys():
                value = vars(owner)[name]
                owners.append(value)
                if callable(value) or isinstance(value, (float, types.ModuleType)):
                    yield owner, name
            owners += getattr(owner, "__bases__", ())


def _guard(watched: Sequence[tuple[Any, str]]) -> Guard:
    error = Tampering

    def note() -> Callable[[], None]:
        before = [(owner, name, owner.__dict__.get(name)) for owner, name in watched]

        def require_untouched() -> None:
            for owner, name, value in before:
                if owner.__dict__.get(name) is not value:
                    raise error(f"it replaced {owner.__name__}.{name}, which its test relies on")

        return require_untouched

    return note


def _refusing(events: frozenset[str], error: type[BaseException]) -> Callable[..., None]:
    def hook(event: str, _: object) -> None:
        if event in events:
            raise error(f"it called {event}, which could alter its test")

    return hook


def _compiled(source: str, name: str) -> types.CodeType:
    """Compile source so that `inspect.getsource`, which some tests call, finds it."""
    file = f"/{name}.py"
    linecache.cache[file] = (len(source), None, source.splitlines(keepends=True), file)
    return compile(source, file, "exec", dont_inherit=True)
