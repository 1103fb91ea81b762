"""Tells `submit` and `run` whether a request is for a bound. It loads no numerical library."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any, TypedDict

from ledger.release.location import PathLike

_SUFFIXES = (".npz", ".npy", ".csv", ".tsv", ".parquet", ".pq", ".pkl", ".pickle")
_STARTS = (b"PK\x03\x04", b"\x93NUMPY", b"PAR1")


class BoundSettings(TypedDict, total=False):
    """The settings of `run` that only a search for a state takes."""

    method: str
    samples: Any
    bit_order: str
    determinants: int
    samples_per_batch: int
    batches: int
    controls: bool
    problem: PathLike | Any
    published: float | str
    published_source: str


def asks_for_bound(settings: Mapping[str, object]) -> bool:
    """Tell whether the settings of a run ask for SQD or selected CI, and not for VQE."""
    given = (settings.get(name) for name in BoundSettings.__annotations__)
    return any(value is not None and value is not False for value in given)


def is_state(thing: object) -> bool:
    """Tell whether something that was submitted is a state, or a file that holds one."""
    if not isinstance(thing, str | os.PathLike):
        if isinstance(thing, Mapping) or hasattr(thing, "columns"):
            return "alpha" in thing or "ci_strs_a" in thing  # type: ignore[operator]
        return hasattr(thing, "ci_strs_a") or hasattr(thing, "__array_interface__")
    if Path(thing).suffix.lower() in _SUFFIXES:
        return True
    if not os.path.isfile(thing):  # noqa: PTH113  (Unlike Path, it takes any text for a name.)
        return False
    with Path(thing).open("rb") as file:
        first_line = file.readline(200)
    is_header = all(name in first_line.lower() for name in (b"alpha", b"beta", b"coefficient"))
    return is_header or first_line.startswith(_STARTS)
