"""The one lock that a ledger's writers share. The kernel holds it, so it dies with its holder."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from ledger.output.progress import note

_PATIENCE_SECONDS = 5


@contextmanager
def held(ledger: Path, *, wait: bool = True) -> Iterator[None]:
    """Hold the lock, which may be nested. Without `wait`, raise TimeoutError if it is taken."""
    from filelock import FileLock

    lock = FileLock(ledger.resolve() / "lock", is_singleton=True)
    try:
        holding = lock.acquire(_PATIENCE_SECONDS if wait else 0, poll_interval=0.01)
    except TimeoutError:
        if not wait:
            raise
        note(f"Waiting for another writer of {ledger}.")
        holding = lock.acquire()
    with holding:
        yield
