"""Explains an import that fails because a user's own file has the name of one of our packages."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from ledger.errors import UnavailableError

PACKAGES = ("verifier", "producers")


class ShadowedError(UnavailableError, ModuleNotFoundError):
    """Python found a user's module in the place of a package that `ledger` needs."""


@contextmanager
def explained() -> Iterator[None]:
    """Replace the error of such an import by one that names the file in the way."""
    try:
        yield
    except ImportError as error:
        package = (error.name or "").partition(".")[0]
        module = sys.modules.get(package) if package in PACKAGES else None
        places = [*getattr(module, "__path__", ()), getattr(module, "__file__", None)]
        found = next(filter(None, places), None)
        if not found or Path(found).resolve() == Path(__file__).resolve().parents[2] / package:
            raise
        raise ShadowedError(
            f"{found} is in the way: Python imports it in the place of the package {package}, "
            "which ledger needs. Rename it, or move it into a package of your own"
        ) from error
