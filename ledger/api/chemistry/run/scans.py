"""Expands a scan into curves of points, and fills each point's values into the geometry."""

import ast
import math
import operator
import re
from collections.abc import Callable, Mapping, Sequence
from itertools import product
from typing import Any

from ledger.errors import UsageError

Point = Mapping[str, float]
Scan = Sequence[float] | Mapping[str, Sequence[float] | float] | Sequence[Point]

MAX_POINTS = 1000
_BRACES = re.compile(r"\{([^{}]{0,200})\}")
_NAME = re.compile(r"(?<![\w.])[A-Za-z]\w*(?![\w(])")
_BARE_NAME = re.compile(r"(?<=[^;\s])([ \t,]+[+-]?)([A-Za-z]\w*)(?=[\s,;]|$)")
_OPERATORS: Mapping[type, Callable[..., float]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
    ast.Pow: math.pow,
    ast.USub: operator.neg,
    ast.UAdd: operator.pos,
}
_FUNCTIONS: Mapping[str, Callable[[float], float]] = {
    "sqrt": math.sqrt,
    "radians": math.radians,
    "sin": lambda angle: math.sin(_in_radians(angle)),
    "cos": lambda angle: math.cos(_in_radians(angle)),
    "tan": lambda angle: math.tan(_in_radians(angle)),
    "sind": lambda angle: math.sin(math.radians(angle)),
    "cosd": lambda angle: math.cos(math.radians(angle)),
    "tand": lambda angle: math.tan(math.radians(angle)),
}


def curves(scan: Scan, geometry: str) -> tuple[str, list[list[Point]]]:
    """Return the variable along which the scan's curves run, and each curve's points.

    A table of lists gives every combination, with the longest list along the curves.
    """
    used = _variables(geometry)
    points: list[Any]
    if isinstance(scan, Mapping):
        lists = {k: list(v) if isinstance(v, Sequence) else [v] for k, v in scan.items()}
        variable = max(lists, key=lambda name: len(lists[name]))
        if (size := math.prod(map(len, lists.values()))) > MAX_POINTS:
            raise UsageError(f"the scan has {size:,} points; the limit is {MAX_POINTS:,}")
        along = lists.pop(variable)
        others = [dict(zip(lists, values, strict=True)) for values in product(*lists.values())]
        found = [[{variable: value, **fixed} for value in along] for fixed in others]
    else:
        only = next(iter(used)) if len(used) == 1 else "r"
        points = [point if isinstance(point, Mapping) else {only: point} for point in scan]
        varying = (name for name in points[0] if len({each.get(name) for each in points}) > 1)
        variable, found = next(varying, next(iter(points[0]))), [points]
    bare = {match[2] for match in _BARE_NAME.finditer(geometry)}
    for point in (point for curve in found for point in curve):
        if not used <= point.keys() <= used | bare or point.keys() != found[0][0].keys():
            raise UsageError(
                f"a scan needs a `geometry` with each of its variables in braces, as {{r}} is: "
                f"`scan` gives {', '.join(point)}, and the geometry has {', '.join(used) or 'none'}"
            )
    return variable, [[{k: v + 0.0 for k, v in each.items()} for each in curve] for curve in found]


def filled(geometry: str, point: Point) -> str:
    """Replace each {expression}, and each variable that stands alone as in a Z-matrix."""

    def signed(value: float, sign: str) -> str:
        return repr(-value if sign == "-" else value)

    def bare(match: re.Match[str]) -> str:
        before, name = match.groups()
        return before.rstrip("+-") + signed(point[name], before[-1]) if name in point else match[0]

    pieces = re.split(rf"([+-]?){_BRACES.pattern}", geometry)
    text = pieces[0]
    for sign, expression, after in zip(pieces[1::3], pieces[2::3], pieces[3::3], strict=True):
        text += signed(_value(expression, point), sign) + after
    return _BARE_NAME.sub(bare, text)


def _variables(geometry: str) -> set[str]:
    return {name for part in _BRACES.findall(geometry) for name in _NAME.findall(part)} - {"pi"}


def _value(expression: str, point: Point) -> float:
    """Compute simple arithmetic. The text is parsed, and never run."""

    def evaluate(node: ast.expr) -> float:
        match node:
            case ast.Constant(int() | float() as number):
                return float(number)
            case ast.Name(name) if name in point or name == "pi":
                return point.get(name, math.pi)
            case ast.Name(name):
                raise UsageError(f"the geometry has the variable {name}, which no `scan` gives")
            case ast.UnaryOp(sign, operand) if type(sign) in _OPERATORS:
                return _OPERATORS[type(sign)](evaluate(operand))
            case ast.BinOp(left, sign, right) if type(sign) in _OPERATORS:
                return _OPERATORS[type(sign)](evaluate(left), evaluate(right))
            case ast.Call(ast.Name(name), [argument], []) if name in _FUNCTIONS:
                return _FUNCTIONS[name](evaluate(argument))
        raise ValueError(
            f"it may hold numbers, variables, pi, + - * / ^ and {', '.join(_FUNCTIONS)}"
        )

    try:
        text = expression.strip().replace("^", "**").replace("−", "-")
        return evaluate(ast.parse(text, mode="eval").body)
    except (SyntaxError, ValueError, ArithmeticError) as error:
        reason = error.msg if isinstance(error, SyntaxError) else error
        raise UsageError(f"the geometry's {{{expression}}} cannot be computed: {reason}") from error


def _in_radians(angle: float) -> float:
    if abs(angle) > 2 * math.pi + 1e-9:
        raise ValueError(f"sin, cos and tan take radians, not {angle:g}; sind takes degrees")
    return angle
