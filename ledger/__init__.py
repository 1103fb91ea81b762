"""A content-addressed ledger in which every scientific result carries its own proof.

The public interface is listed once, in `__init__.pyi`, where type checkers see it too. Each name
is imported at its first use, so `import ledger` is instant.
"""

import ast
from importlib import import_module
from pathlib import Path

from ledger.runtime import shadowing
from ledger.versions import PACKAGE

__version__ = PACKAGE

_STUB = ast.parse(Path(__file__).with_suffix(".pyi").read_bytes())
_IMPORTS = [line for line in _STUB.body if isinstance(line, ast.ImportFrom)]
_MODULES = {alias.name: line.module for line in _IMPORTS for alias in line.names}

__all__ = list(_MODULES)


def __getattr__(name: str) -> object:
    if name not in _MODULES:
        raise AttributeError(f"module 'ledger' has no attribute {name!r}")
    with shadowing.explained():
        return getattr(import_module(_MODULES[name]), name)


def __dir__() -> list[str]:
    return list(__all__)
