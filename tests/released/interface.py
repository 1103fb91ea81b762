"""Describe the Python and command-line interfaces as plain data, and find what a change broke.

Each `*_breaks` function takes the released description and the present one, and returns one
sentence for each break. Additions are never breaks.
"""

import ast
import dataclasses
import enum
import inspect
import json
import sys
import typing
from collections.abc import Mapping
from importlib import import_module
from pathlib import Path, PurePath

import click

import ledger

HERE = Path(__file__).parent
MODULES = ("kinds", "checks", "records", "errors", "api.workspace")
POSITIONAL = ("POSITIONAL_ONLY", "POSITIONAL_OR_KEYWORD")
VARIADIC = ("VAR_POSITIONAL", "VAR_KEYWORD")
PROTOCOLS = ("__bool__", "__len__", "__iter__", "__enter__", "__exit__", "_repr_markdown_")


def pinned(name):
    """Read one of the descriptions that were taken from the released code."""
    return json.loads((HERE / f"{name}.json").read_text(encoding="utf-8"))


def plain(value):
    """Write a default or a constant as text that names no module and no memory address."""
    if isinstance(value, enum.Enum):
        return plain(value.value)
    if value is None or isinstance(value, str | bytes | int | float):
        return repr(value)
    if isinstance(value, PurePath):
        return repr(value.as_posix())
    if isinstance(value, set | frozenset):
        return "{" + ", ".join(sorted(map(plain, value))) + "}"
    if isinstance(value, list | tuple):
        return "[" + ", ".join(map(plain, value)) + "]"
    if isinstance(value, Mapping):
        return "{" + ", ".join(sorted(f"{plain(k)}: {plain(v)}" for k, v in value.items())) + "}"
    return "<callable>" if callable(value) else "<object>"


def parameters(function, *, bound=False):
    """List a function's parameters as `inspect.signature` shows them, without `self`."""
    return [
        {"name": each.name, "kind": each.kind.name}
        | ({} if each.default is each.empty else {"default": plain(each.default)})
        for each in list(inspect.signature(function).parameters.values())[int(bound) :]
    ]


def members(cls):
    """Describe a class's public members. Fields and properties both count as attributes."""
    if issubclass(cls, enum.Enum):
        return {name: {"value": plain(each)} for name, each in cls.__members__.items()}
    found = {}
    for base in reversed(cls.__mro__):
        if base.__module__ in ("builtins", "abc", "typing"):
            continue
        for name, member in vars(base).items():
            if name.startswith("_") and name not in PROTOCOLS:
                continue
            if inspect.isfunction(member):
                found[name] = {"parameters": parameters(member, bound=True)}
            elif isinstance(member, classmethod | staticmethod):
                found[name] = {"parameters": parameters(getattr(cls, name))}
            elif issubclass(cls, Exception) and isinstance(member, int):
                found[name] = {"value": plain(member)}
            else:
                found[name] = {}
        found |= {name: {} for name in inspect.get_annotations(base) if name[0] != "_"}
    return found


def describe(name, value):
    """Describe one public object, and its members if it is a class, by their dotted names."""
    if typing.get_origin(value) is typing.Literal:
        return {name: {"includes": sorted(map(plain, typing.get_args(value)))}}
    if typing.get_origin(value) or isinstance(value, typing.TypeVar):
        return {name: {}}
    if not inspect.isclass(value):
        return {name: {"parameters": parameters(value)} if callable(value) else _constant(value)}
    own = {}
    if issubclass(value, Exception):
        own = {"includes": sorted(base.__name__ for base in value.__mro__)}
    elif not issubclass(value, enum.Enum):
        own = {"parameters": parameters(value)}
    if dataclasses.is_dataclass(value):
        made = {each.name: each.default_factory for each in dataclasses.fields(value)}
        for parameter in own["parameters"]:
            if made.get(parameter["name"]) in (dict, list, tuple, set):
                parameter["default"] = plain(made[parameter["name"]]())
    return {name: own} | {f"{name}.{key}": each for key, each in members(value).items()}


def _constant(value):
    return {"value": plain(value)}


def result_members(name, classes):
    """Describe what a function returns, under a name that says nothing of the class's home."""
    found = {}
    for cls in classes:
        found |= {f"{name}().{key}": each for key, each in members(cls).items()}
    return found


def _returned_classes(function):
    hint = inspect.signature(function).return_annotation
    if isinstance(hint, str):
        hint = eval(hint, vars(sys.modules[inspect.unwrap(function).__module__]))
    return [each for each in typing.get_args(hint) or [hint] if inspect.isclass(each)]


def defined_names():
    """List the public names that each released module defines itself, and does not import."""
    found = {"ledger": sorted(ledger.__all__)}
    for module in (f"ledger.{name}" for name in MODULES):
        names = []
        for node in ast.parse(inspect.getsource(import_module(module))).body:
            if isinstance(node, ast.FunctionDef | ast.ClassDef):
                names.append(node.name)
            elif isinstance(node, ast.Assign | ast.AnnAssign):
                names += [target.id for target in getattr(node, "targets", None) or [node.target]]
        found[module] = sorted(name for name in names if not name.startswith("_"))
    return found


def signatures(names):
    """Describe the given names of each module, wherever they are now defined."""
    found = {"ledger.__version__": {}} if hasattr(ledger, "__version__") else {}
    for path, listed in names.items():
        module = import_module(path)
        for name in listed:
            if not hasattr(module, name) or (module is ledger and name not in ledger.__all__):
                continue
            value = getattr(module, name)
            found |= describe(f"{path}.{name}", value)
            if module is ledger and not inspect.isclass(value):
                found |= result_members(f"ledger.{name}", _returned_classes(value))
    return found


def parameter_breaks(old, new):
    """Say how a call that fitted the old parameters could fail, or mean something else."""
    breaks, matched = [], set()
    places = [each for each in new if each["kind"] in POSITIONAL]
    for place, was in enumerate(old):
        name, kind = was["name"], was["kind"]
        if kind in VARIADIC:
            fitting = [each for each in new if each["kind"] == kind]
        elif kind == "POSITIONAL_ONLY":
            fitting = places[place : place + 1]
        else:
            fitting = [each for each in new if each["name"] == name]
        if not fitting:
            breaks.append(f"the parameter {name} is missing")
            continue
        [now] = fitting
        matched.add(now["name"])
        if kind in POSITIONAL and places[place : place + 1] != [now]:
            breaks.append(f"the parameter {name} is no longer at position {place}")
        elif kind == "VAR_POSITIONAL" and len(places) != place:
            breaks.append(f"*{name} no longer starts at position {place}")
        elif now["kind"] != kind and now["kind"] != "POSITIONAL_OR_KEYWORD":
            breaks.append(f"the parameter {name} is no longer a keyword")
        if "default" in was and now.get("default") != was["default"]:
            breaks.append(f"the default of {name} was {was['default']}, not {now.get('default')}")
    return breaks + [
        f"the new parameter {each['name']} is required"
        for each in new
        if each["name"] not in matched and "default" not in each and each["kind"] not in VARIADIC
    ]


def signature_breaks(old, new):
    """Compare two descriptions of Python objects."""
    breaks = []
    for name, was in old.items():
        now = new.get(name)
        if now is None:
            breaks.append(f"{name} is missing")
        elif ("parameters" in now) != ("parameters" in was):
            breaks.append(f"{name} changed between a callable and a value")
        elif "parameters" in was:
            found = parameter_breaks(was["parameters"], now["parameters"])
            breaks += [f"{name}: {each}" for each in found]
        elif "value" in was and now.get("value") != was["value"]:
            breaks.append(f"{name} was {was['value']}, not {now.get('value')}")
        elif lost := set(was.get("includes", ())) - set(now.get("includes", ())):
            breaks.append(f"{name} no longer includes {sorted(lost)}")
    return breaks


def _input(parameter):
    info = parameter.to_info_dict()
    default = parameter.default if parameter.default is not None else info["default"]
    default = None if type(default).__name__ == "Sentinel" else default
    is_flag = bool(info.get("is_flag") or info.get("count"))
    return {
        "values": 0 if is_flag else parameter.nargs,
        "multiple": parameter.multiple,
        "required": parameter.required,
        "default": plain(info["default"] if is_flag else default),
        "envvar": parameter.envvar,
        "choices": sorted(info["type"]["choices"]) if "choices" in info["type"] else None,
    }


def commands(command, path="ledger"):
    """Describe a click command and all below it. Each spelling of a flag has its own entry."""
    context = click.Context(command, **command.context_settings)
    inputs, place = {}, 0
    for parameter in command.get_params(context):
        if isinstance(parameter, click.Argument):
            place += 1
            inputs[f"argument {place}"] = _input(parameter)
            continue
        inputs |= dict.fromkeys(parameter.opts, _input(parameter))
        inputs |= dict.fromkeys(parameter.secondary_opts, _input(parameter) | {"negates": True})
    found = {path: inputs}
    if isinstance(command, click.Group):
        for name in command.list_commands(context):
            found |= commands(command.get_command(context, name), f"{path} {name}")
    return found


def command_breaks(old, new):
    """Compare two descriptions of a command line."""
    breaks = []
    for path, inputs in old.items():
        if path not in new:
            breaks.append(f"{path} is missing")
            continue
        for name, now in new[path].items():
            if now["required"] and not inputs.get(name, {}).get("required"):
                breaks.append(f"{path}: {name} is newly required")
        for name, was in inputs.items():
            now = new[path].get(name)
            if now is None:
                breaks.append(f"{path}: {name} is missing")
                continue
            fixed = ["values", "multiple", "default", "negates"]
            breaks += [
                f"{path}: {name} had {key} {was.get(key)}, not {now.get(key)}"
                for key in ([*fixed, "envvar"] if was["envvar"] else fixed)
                if was.get(key) != now.get(key)
            ]
            if now["choices"] and not (was["choices"] and {*was["choices"]} <= {*now["choices"]}):
                breaks.append(f"{path}: {name} now takes only the choices {now['choices']}")
    return breaks


def key_paths(value, path=""):
    """Give the path of every key in a JSON value. `[]` stands for any item of a list."""
    if isinstance(value, list):
        return {found for item in value for found in key_paths(item, f"{path}[]")}
    if not isinstance(value, dict):
        return set()
    found = set()
    for key, item in value.items():
        found |= {f"{path}.{key}", *key_paths(item, f"{path}.{key}")}
    return found


def key_breaks(old, new):
    """Compare the key paths of reports, or the `name TYPE` columns of tables."""
    return [
        f"{name}: {key} is missing"
        for name, keys in old.items()
        for key in keys
        if key not in new.get(name, ())
    ]
