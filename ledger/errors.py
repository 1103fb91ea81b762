"""Faults that a user can act on. The command line prints one line and exits with their code."""

from importlib import import_module
from types import ModuleType


class LedgerError(Exception):
    """Bad data, or a check that failed."""

    exit_code = 1


class UsageError(LedgerError):
    """A request that cannot be met as made, or a missing acknowledgement."""

    exit_code = 2


class UnavailableError(LedgerError):
    """Nothing is wrong, but something needed is not here: a withheld object, an optional part."""

    exit_code = 3


def import_extra(module: str, extra: str) -> ModuleType:
    """Import an optional library, or say which extra brings it."""
    try:
        return import_module(module)
    except ImportError as error:
        raise UnavailableError(
            f"{module} is not installed: in a clone of the project, run pip install '.[{extra}]'"
        ) from error
