"""Local workers. tests/system/test_cluster.py has Dask's."""

import os
import sys
import time

import pytest

from ledger.runtime.executor import Executor


@pytest.mark.slow
def test_workers_that_grow_are_not_restarted():
    def grow(size):
        sys.kept = b"x" * size
        time.sleep(1.1)  # loky looks at a worker's memory once a second.
        return os.getpid()

    with Executor(2) as executor:
        workers = executor.map(grow, [0, 0, 400_000_000, 400_000_000, 0, 0], "Growing")
    assert len(set(workers)) <= 2
