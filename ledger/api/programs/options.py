"""Lets a public function take keywords, while the code inside passes one object around."""

import inspect
from collections.abc import Callable
from functools import wraps
from typing import ParamSpec, TypeVar

_Keywords = ParamSpec("_Keywords")
_Options = TypeVar("_Options")
_Result = TypeVar("_Result")


def takes(
    options: Callable[_Keywords, _Options],
) -> Callable[[Callable[[_Options], _Result]], Callable[_Keywords, _Result]]:
    """Give a function of one dataclass the signature of that dataclass's constructor."""

    def decorate(function: Callable[[_Options], _Result]) -> Callable[_Keywords, _Result]:
        @wraps(function)
        def public(*arguments: _Keywords.args, **keywords: _Keywords.kwargs) -> _Result:
            return function(options(*arguments, **keywords))

        result = inspect.signature(function).return_annotation
        vars(public)["__signature__"] = inspect.signature(options).replace(return_annotation=result)
        return public

    return decorate
