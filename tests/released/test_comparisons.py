"""The comparisons catch each kind of break, and let additions through."""

import enum
from dataclasses import field, make_dataclass
from typing import Literal

import click
import pytest
from released import interface


def changes(old, new):
    return interface.signature_breaks(interface.describe("x", old), interface.describe("x", new))


def released(a, b=1, *, c=None): ...


def having(**members):
    return type("Class", (), members)


def fields(*declared):
    return make_dataclass("Class", declared)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        (released, lambda a, *, c=None: 0, "b is missing"),
        (released, lambda a, b=1: 0, "c is missing"),
        (released, lambda a, b=1, **options: 0, "c is missing"),
        (released, lambda a, c=None, b=1: 0, "no longer at position 1"),
        (released, lambda a, *, b=1, c=None: 0, "no longer at position 1"),
        (released, lambda a, /, b=1, *, c=None: 0, "no longer a keyword"),
        (released, lambda a, b=2, *, c=None: 0, "default of b"),
        (released, lambda a, b=True, *, c=None: 0, "default of b"),
        (released, lambda a, b=1, *, c: 0, "default of c"),
        (released, lambda a, b=1, *, c=None, d: 0, "d is required"),
        (lambda *paths: 0, lambda paths=(): 0, "paths is missing"),
        (lambda *paths: 0, lambda first=0, *paths: 0, "no longer starts"),
        (having(f=lambda self: 0), having(), "x.f is missing"),
        (having(f=lambda self: 0), having(f=lambda self, a: 0), "a is required"),
        (having(f=property(id)), having(), "x.f is missing"),
        (having(f=property(id)), having(f=lambda self: 0), "callable and a value"),
        (fields("a", "b"), fields("a"), "x.b is missing"),
        (fields("a", "b"), fields("b", "a"), "no longer at position"),
        (
            fields(("a", int, field(default_factory=dict))),
            fields(("a", int, field(default_factory=list))),
            "default of a",
        ),
        (enum.Enum("E", "A B"), enum.Enum("E", "A"), "x.B is missing"),
        (enum.Enum("E", "A B"), enum.Enum("E", "B A"), "x.A was 1"),
        ("ledger/add", "ledger/put", "x was"),
        (Literal["a", "b"], Literal["a"], "no longer includes"),
        (type("E", (OSError,), {}), type("E", (Exception,), {}), "no longer includes"),
    ],
)
def test_a_broken_signature_is_caught(old, new, message):
    assert message in "\n".join(changes(old, new))


@pytest.mark.parametrize(
    ("old", "new"),
    [
        (released, released),
        (released, lambda a, b=1, d=0, *, e=0, c=None, **more: 0),
        (released, lambda a=0, b=1, c=None: 0),
        (fields("a"), fields(("a", str), ("b", int, 0))),
        (having(f=property(id)), fields(("f", int, 0))),
        (enum.Enum("E", "A"), enum.Enum("E", "A B")),
        (Literal["a"], Literal["a", "b"]),
    ],
)
def test_an_addition_to_a_signature_is_allowed(old, new):
    assert changes(old, new) == []


def test_a_missing_name_is_caught():
    now = interface.signatures({"ledger": ["gone"]})
    assert interface.signature_breaks({"ledger.gone": {}}, now) == ["ledger.gone is missing"]


def tool(*more, name="go", flags=("--mode", "-m"), argument=True, **changed):
    settings = {"type": click.Choice(["a", "b"]), "default": "a", "envvar": "MODE"} | changed
    inputs = [click.Option(flags, **settings), *more]
    if argument:
        inputs.insert(0, click.Argument(["path"], required=False))
    return interface.commands(click.Group(commands=[click.Command(name, params=inputs)]))


@pytest.mark.parametrize(
    ("new", "message"),
    [
        (tool(name="walk"), "ledger go is missing"),
        (tool(flags=["--level", "-m"]), "--mode is missing"),
        (tool(flags=["--mode"]), "-m is missing"),
        (tool(argument=False), "argument 1 is missing"),
        (tool(type=click.Choice(["a"])), "only the choices"),
        (tool(is_flag=True, type=None, default=False), "had values 1"),
        (tool(multiple=True, default=["a"]), "had multiple"),
        (tool(default="b"), "had default"),
        (tool(envvar=None), "had envvar"),
        (tool(required=True), "--mode is newly required"),
        (tool(click.Option(["--new"], required=True)), "--new is newly required"),
        (tool(click.Argument(["other"])), "argument 2 is newly required"),
    ],
)
def test_a_broken_command_is_caught(new, message):
    assert message in "\n".join(interface.command_breaks(tool(), new))


def test_an_addition_to_a_command_is_allowed():
    new = tool(click.Option(["--new"]), flags=["--level", "--mode", "-m"], type=click.Choice("abc"))
    assert interface.command_breaks(tool(), new | tool(name="walk")) == []


@pytest.mark.parametrize(
    ("new", "lost"),
    [
        ({"a": 2, "b": [{"c": {"d": 1, "e": 1}}, {}], "f": 1}, []),
        ({"b": [{"c": {"d": 1}}]}, [".a"]),
        ({"a": 1, "b": [{"c": {"renamed": 1}}]}, [".b[].c.d"]),
        ({"a": 1, "b": {"c": {"d": 1}}}, [".b[].c", ".b[].c.d"]),
    ],
)
def test_only_a_lost_key_breaks_a_report(new, lost):
    old = {"report": sorted(interface.key_paths({"a": 1, "b": [{"c": {"d": 1}}]}))}
    found = interface.key_breaks(old, {"report": interface.key_paths(new)})
    assert found == [f"report: {key} is missing" for key in lost]


def test_a_lost_table_or_a_changed_type_is_caught():
    old = {"runs": ["n BIGINT"]}
    assert interface.key_breaks(old, {})
    assert interface.key_breaks(old, {"runs": ["n DOUBLE"]})
    assert not interface.key_breaks(old, {"runs": ["m DOUBLE", "n BIGINT"]})
