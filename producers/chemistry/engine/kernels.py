"""Loops that are interpreted while the work is small, and compiled once it is not.

Loading Numba costs more than a small molecule's whole search. Both ways round each operation alike,
since nothing is compiled with fastmath, so the choice never shows in a result.
"""

from collections.abc import Callable
from functools import cache, wraps
from typing import Any, TypeVar, cast

_Function = TypeVar("_Function", bound=Callable[..., object])

_LARGEST_INTERPRETED_CALL = 2_000
_allowance = 200_000
"""This many more array elements may be handed to interpreted kernels before compiling starts."""
_helpers: list[Callable[..., object]] = []


def kernel(function: _Function) -> _Function:
    """Mark a hot loop. It may call helpers of its own file only, as Numba caches file by file."""

    @wraps(function)
    def call(*arguments: Any) -> Any:
        global _allowance
        if _allowance > 0 and (size := _elements(arguments)) <= _LARGEST_INTERPRETED_CALL:
            _allowance -= size
            return function(*arguments)
        always_compile()
        return _compiled(function)(*arguments)

    return cast(_Function, call)


def helper(function: _Function) -> _Function:
    """Mark a function that kernels may call."""
    _helpers.append(function)
    return function


def always_compile() -> None:
    """Compile every kernel from now on, however small its work."""
    global _allowance
    _allowance = 0


def _elements(arguments: tuple[Any, ...]) -> int:
    return sum(_elements(a) if isinstance(a, tuple) else getattr(a, "size", 1) for a in arguments)


@cache
def _compiled(function: Callable[..., object]) -> Any:
    import numba

    while _helpers:
        numba.extending.register_jitable(_helpers.pop())
    return numba.njit(cache=True, error_model="numpy")(function)
