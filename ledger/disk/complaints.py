"""Says in plain words why a document does not fit its schema, for the person who wrote it."""

import difflib
import json
from collections.abc import Iterator, Sequence
from typing import Any

from jsonschema_rs import ValidationError

from ledger.output.text import count, listing

_TYPES = {
    "integer": "a whole number",
    "number": "a number",
    "string": "text in quotes",
    "boolean": "true or false",
    "array": "a list",
    "object": "a set of keys and values",
    "null": "null",
}
_BOUNDS = {
    "minimum": "at least",
    "maximum": "at most",
    "exclusiveMinimum": "more than",
    "exclusiveMaximum": "less than",
}
_SIZES = {"Length": "character", "Items": "item", "Properties": "key"}
_PATTERNS = {"^[0-9a-f]{64}$": "a SHA-256 digest in 64 hexadecimal digits"}


def describe(error: ValidationError, document: Any, schema: Any, what: str) -> str:
    """Name the place of a fault, by the names that the document gives, and what belongs there."""
    error, alternatives = _nearest(error)
    path, keyword = list(error.instance_path), error.kind.name
    rule = _rule_at(schema, error.schema_path)
    if keyword == "required":
        fault = f"{error.kind.as_dict()['property']} is missing"
    elif keyword in ("additionalProperties", "unevaluatedProperties"):
        fault = _unknown_key(error.kind.as_dict()["unexpected"][0], rule)
    else:
        key = _last_key(path)
        fault = f"{key} {_demand(error, alternatives, rule)}"
    return f"{', '.join([what, *_places(document, path)])}: {fault}"


def _nearest(error: ValidationError) -> tuple[ValidationError, list[ValidationError]]:
    """Among alternatives that all failed, follow the one that is nearest to what was written."""
    context = error.kind.as_dict().get("context")
    if not context or error.kind.name not in ("anyOf", "oneOf"):
        return error, [error]
    firsts = [min(errors, key=lambda e: -len(e.instance_path)) for errors in context if errors]
    depth = len(error.instance_path)
    other_kind = [
        e
        for e in firsts
        if len(e.instance_path) == depth and e.kind.name in ("type", "enum", "const")
    ]
    if near := [e for e in firsts if e not in other_kind]:
        return _nearest(max(near, key=lambda e: len(e.instance_path)))
    return (firsts[0], firsts) if firsts else (error, [error])


def _rule_at(schema: Any, path: Sequence[str | int]) -> dict[str, Any]:
    """Find the part of the schema that holds the keyword at this path."""
    rule = schema
    try:
        for step in path[:-1]:
            is_reference = step == "$ref"
            rule = schema["$defs"][rule[step].rpartition("/")[2]] if is_reference else rule[step]
    except (KeyError, IndexError, TypeError):
        return {}
    return rule if isinstance(rule, dict) else {}


def _last_key(path: list[str | int]) -> str:
    """Take the name of the faulty value off the end of its path."""
    if not path:
        return "it"
    last = path.pop()
    if isinstance(last, str):
        return last
    return f"item {last + 1}" + (f" of {path.pop()}" if path and isinstance(path[-1], str) else "")


def _places(document: Any, path: Sequence[str | int]) -> Iterator[str]:
    words: list[str] = []
    for step in path:
        document = document[step]
        if isinstance(step, str):
            words.append(step)
            continue
        name = document.get("name") if isinstance(document, dict) else None
        yield f"{'.'.join(words) or 'item'} {_shown(name) if isinstance(name, str) else step + 1}"
        words = []
    if words:
        yield ".".join(words)


def _unknown_key(key: str, rule: dict[str, Any]) -> str:
    known = list(rule.get("properties", ()))
    if close := difflib.get_close_matches(key.lower(), known, 1):
        return f"there is no key {_shown(key)}; did you mean {close[0]}?"
    return f"there is no key {_shown(key)}" + (
        f"; the keys are {listing(known, 30)}" if known else ""
    )


def _demand(
    error: ValidationError, alternatives: Sequence[ValidationError], rule: dict[str, Any]
) -> str:
    keyword, facts, value = error.kind.name, error.kind.as_dict(), error.instance
    if keyword in ("type", "enum", "const"):
        allowed = [words for other in alternatives for words in _allowed(other)]
        allowed = [words for words in allowed if words != "null"] or allowed
        return f"must be {' or '.join(dict.fromkeys(allowed))}{_mistake(value, allowed)}"
    if keyword in _BOUNDS:
        return f"must be {_BOUNDS[keyword]} {facts['limit']}, not {_shown(value)}"
    if keyword[:3] in ("min", "max") and keyword[3:] in _SIZES:
        amount = count(facts["limit"], _SIZES[keyword[3:]])
        if keyword.startswith("min") and facts["limit"] == 1:
            return "must not be empty"
        return f"must have at {'least' if keyword.startswith('min') else 'most'} {amount}"
    if keyword == "pattern":
        form = rule.get("description") or _PATTERNS.get(facts["pattern"])
        return f"must be {form}, not {_shown(value)}" if form else f"cannot be {_shown(value)}"
    if keyword == "uniqueItems":
        return "lists the same thing twice"
    if keyword == "propertyNames":
        return f"cannot have the key {_shown(facts['error'].instance)}"
    if isinstance(value, dict):
        return f"cannot have these keys together: {listing(list(value))}"
    return f"cannot be {_shown(value)}"


def _allowed(error: ValidationError) -> list[str]:
    facts = error.kind.as_dict()
    if "types" in facts:
        return [_TYPES[name] for name in facts["types"]]
    return [_shown(option) for option in facts.get("options", [facts.get("expected_value")])]


def _mistake(value: Any, allowed: Sequence[str]) -> str:
    if isinstance(value, str):
        try:
            unquoted = json.loads(value.lower())
        except (ValueError, RecursionError):
            unquoted = None
        fitting = {int: ("integer", "number"), float: ("number",), bool: ("boolean",)}
        if any(_TYPES[name] in allowed for name in fitting.get(type(unquoted), ())):
            return f", such as {value.lower()[:20]}, without quotes"
    if isinstance(value, dict) and _TYPES["array"] in allowed:
        return "; in TOML, a section that may be repeated has two brackets, as in [[name]]"
    if isinstance(value, str | int | float) and list(allowed) == [_TYPES["array"]]:
        return f", such as [{_shown(value)}]"
    return f", not {_shown(value)}"


def _shown(value: Any) -> str:
    if isinstance(value, dict | list):
        return _TYPES["object" if isinstance(value, dict) else "array"]
    written = json.dumps(value, ensure_ascii=False)
    return written if len(written) <= 60 else f"{written[:57]}..."
