"""Evaluates the formulas that stand for angles, such as `2*theta[0] + π/2`, without `eval`."""

import ast
import math
import operator
from collections.abc import Callable, Iterable, Mapping
from functools import lru_cache

from ledger.formats.programs.meaning import Step, walk
from verifier.programs.equivalence.gates import UndecidedError

MAX_FORMULA = 10_000

_OPERATORS: Mapping[type, Callable[..., float]] = {
    ast.Add: operator.add, ast.Sub: operator.sub, ast.Mult: operator.mul, ast.Div: operator.truediv,
    ast.Pow: math.pow, ast.USub: operator.neg, ast.UAdd: operator.pos,
}  # fmt: skip
_FUNCTIONS: Mapping[str, Callable[[float], float]] = {
    "sin": math.sin, "cos": math.cos, "tan": math.tan, "exp": math.exp, "log": math.log,
    "asin": math.asin, "acos": math.acos, "atan": math.atan, "abs": abs,
}  # fmt: skip


def parameters(steps: Iterable[Step]) -> list[str]:
    """List the free parameters, in the order in which they first appear."""
    found: dict[str, None] = {}

    def note(name: str) -> float:
        found[name] = None
        return 0.25 + 0.5 / (1 + list(found).index(name))

    for step in walk(steps):
        for value in step.values:
            _evaluate(value, note)
    return list(found)


def bound(steps: Iterable[Step], values: Mapping[str, float]) -> tuple[Step, ...]:
    """Replace each formula by its value."""
    return tuple(
        step._replace(
            values=tuple(_evaluate(value, values.__getitem__) for value in step.values),
            then=bound(step.then, values),
            otherwise=bound(step.otherwise, values),
        )
        for step in steps
    )


def _evaluate(angle: float | str, value_of: Callable[[str], float]) -> float:
    if not isinstance(angle, str):
        return angle
    try:
        if math.isfinite(value := _value(_parsed(angle), value_of)):
            return value
    except (SyntaxError, ValueError, ArithmeticError, RecursionError, MemoryError):
        pass
    raise UndecidedError("an angle is a formula that cannot be evaluated")


@lru_cache(maxsize=4096)
def _parsed(formula: str) -> ast.expr:
    if len(formula) > MAX_FORMULA:
        raise ValueError("it is too long")
    if formula.isidentifier():  # It may be a keyword, as `lambda` is.
        return ast.Name(formula)
    return ast.parse(formula, mode="eval").body


def _value(node: ast.expr, value_of: Callable[[str], float]) -> float:
    match node:
        case ast.Constant(value=int() | float() as number):
            return float(number)
        case ast.Name(id=name):
            return math.pi if name == "π" else value_of(name)
        case ast.Subscript(value=ast.Name(id=name), slice=ast.Constant(value=int() as index)):
            return value_of(f"{name}[{index}]")
        case ast.BinOp(left=left, op=op, right=right) if type(op) in _OPERATORS:
            return _OPERATORS[type(op)](_value(left, value_of), _value(right, value_of))
        case ast.UnaryOp(op=op, operand=operand) if type(op) in _OPERATORS:
            return _OPERATORS[type(op)](_value(operand, value_of))
        case ast.Call(func=ast.Name(id=name), args=[argument]) if name in _FUNCTIONS:
            return _FUNCTIONS[name](_value(argument, value_of))
    raise ValueError("it is not arithmetic")
