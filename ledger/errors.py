"""Faults that a user can act on. The command line prints one line and exits with their code."""

from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module
from types import ModuleType


class LedgerError(Exception):
    """Bad data, or a check that failed."""

    exit_code = 1


class AbsentError(LedgerError):
    """A file is not there."""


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


@contextmanager
def failing_closed() -> Iterator[None]:
    """Around a kind's code, which reads a stranger's data: no surprise may become a pass."""
    try:
        yield
    except (LedgerError, OSError):
        raise
    except Exception as error:
        raise LedgerError(f"unexpected content ({type(error).__name__}: {error})") from error
