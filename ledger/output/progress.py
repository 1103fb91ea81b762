"""Progress and notes for a person, always on stderr."""

import math
import sys
import time
from collections.abc import Iterable, Iterator
from typing import TypeVar

from ledger.output.text import for_terminal

_Item = TypeVar("_Item")


def note(message: str) -> None:
    print(for_terminal(message), file=sys.stderr, flush=True)


def track(
    items: Iterable[_Item], label: str, total: int | None = None, *, after: float = 0.0
) -> Iterator[_Item]:
    """Yield the items, under a progress bar on a terminal once `after` seconds have passed."""
    remaining, done = iter(items), 0
    deadline = time.monotonic() + after if sys.stderr.isatty() else math.inf
    while time.monotonic() < deadline:
        try:
            yield next(remaining)
        except StopIteration:
            return
        done += 1

    from rich.console import Console
    from rich.markup import escape
    from rich.progress import Progress

    with Progress(console=Console(stderr=True), transient=True, redirect_stdout=False) as bar:
        yield from bar.track(remaining, total, done, description=escape(for_terminal(label)))
