"""Times the store beside hashlib, bagit, git and DVC, and against itself at two sizes.

python benchmarks/storage.py                  # every row: about ten minutes, and 15 GB of disk
python benchmarks/storage.py start large      # chosen rows
"""

import argparse
import itertools
import os
import random
import sys
import tempfile
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

from timing import LEDGER, Timing, median, once, peer, print_table

from ledger.release import manifest

HASH_ON_TWO_THREADS = """
import glob, hashlib
from concurrent.futures import ThreadPoolExecutor
digest = lambda name: hashlib.file_digest(open(name, "rb"), "sha256").digest()
list(ThreadPoolExecutor(2).map(digest, glob.glob("data/*")))
"""
# Ten objects a record.
FILL = """
import sys
from ledger.api.workspace import Workspace
from ledger.records import Step
for start in range(int(sys.argv[1]), int(sys.argv[2]), 5000):
    Workspace().append([
        Step("ledger/add", {f"{n}/{k}": b"%d %d" % (n, k) for k in range(10)})
        for n in range(start, start + 5000)
    ])
"""

Row = Sequence[object]


def row(work: str, ours: Timing, name: str, theirs: Timing, limit: float, memory: int = 0) -> Row:
    """`limit` is the largest ratio of our time to the peer's that meets the target."""
    ratio = ours.wall / theirs.wall
    met = ratio <= limit and (not memory or ours.megabytes < memory)
    target = f"{limit:g}" + f", {memory:,} MB" * bool(memory)
    return [work, ours, f"{name}: {theirs}", f"{ratio:.2f}", target, "met" if met else "MISSED"]


def timed(command: Sequence[str | Path], folder: Path) -> Timing:
    return median(lambda: once(command, folder))


def write_files(folder: Path, count: int, size: int) -> Path:
    (folder / "data").mkdir(parents=True)
    chance = random.Random(count)
    for number in range(count):
        # In pieces, since Linux counts this process's peak memory as each child's too.
        with (folder / "data" / f"{number:05}.bin").open("wb") as file:
            file.writelines(chance.randbytes(min(size, 2**20)) for _ in range(0, size, 2**20))
    os.sync()
    return folder


def from_disk(command: Sequence[str | Path], folder: Path) -> Timing:
    """With none of the folder's files in the page cache, which may hold only a small ledger."""
    for parent, _, names in os.walk(folder):
        for name in names:
            with Path(parent, name).open("rb") as file:
                os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)
    return once(command, folder)


def start(top: Path) -> Iterator[Row]:
    folder = write_files(top / "start", 1, 10)
    once([*LEDGER, "add", "data"], folder)
    for arguments in ("--help", "verify"):
        ours = timed([*LEDGER, arguments], folder)
        yield [
            f"`{arguments}`, one file",
            ours,
            "",
            "",
            "0.3 s",
            "met" if ours.wall < 0.3 else "MISSED",
        ]


def large(top: Path) -> Iterator[Row]:
    folder = write_files(top / "large", 32, 2**26)
    once([*LEDGER, "add", "data"], folder)
    ours = timed([*LEDGER, "verify"], folder)
    theirs = timed([sys.executable, "-c", HASH_ON_TWO_THREADS], folder)
    yield row("`verify`, 2 GiB in 32 files", ours, "hashlib, two threads", theirs, 1.3, 200)


def small(top: Path) -> Iterator[Row]:
    folder, bag = (write_files(top / name, 20_000, 4096) for name in ("small", "bag"))
    bagit = [sys.executable, "-m", "bagit", "--quiet"]
    once([*bagit, "--sha256", "."], bag)
    theirs = timed([*bagit, "--validate", "."], bag)
    manifest.write(folder)
    ours = timed([*LEDGER, "verify", "."], folder)
    yield row(
        "`verify`, 20,000 files of 4 KiB, by manifest", ours, "`bagit --validate`", theirs, 0.5
    )
    once([*LEDGER, "add", "data"], folder)
    ours = timed([*LEDGER, "verify", ".ledger"], folder)
    yield row("`verify`, the same in a ledger", ours, "`bagit --validate`", theirs, 0.5)


def add(top: Path) -> Iterator[Row]:
    copies = itertools.count()

    def fresh(first: Sequence[str | Path], command: Sequence[str | Path]) -> Timing:
        folder = write_files(top / f"add-{next(copies)}", 20_000, 4096)
        once(first, folder)
        return once(command, folder)

    dvc = peer("dvc==3.67.1", "dvc")
    os.environ["DVC_NO_ANALYTICS"] = "1"
    ours = median(lambda: fresh([*LEDGER, "init"], [*LEDGER, "add", "data"]))
    theirs = median(lambda: fresh(["git", "init"], ["git", "add", "data"]))
    yield row("durable `add` of those 20,000", ours, "`git add`", theirs, 1)
    quiet = f"{dvc} init --no-scm && {dvc} config core.check_update false"
    theirs = median(lambda: fresh(["sh", "-c", quiet], [dvc, "add", "data"]))
    yield row("the same", ours, "`dvc add`", theirs, 0.25)


def million(top: Path) -> Iterator[Row]:
    empty, full = (write_files(top / name, 1, 10) for name in ("empty", "million"))
    verifying = []
    for span in (("0", "10000"), ("10000", "100000")):
        once([sys.executable, "-c", FILL, *span], full)
        verifying.append(median(lambda: from_disk([*LEDGER, "verify"], full)))
    work = "`verify` from disk, 100,000 records"
    yield row(work, verifying[1], "10,000 records", verifying[0], 10, 1000)

    def add_one(folder: Path) -> Timing:
        (folder / "one").write_bytes(os.urandom(100))
        return once([*LEDGER, "add", "one"], folder)

    add_one(empty)
    ours, theirs = (median(lambda f=folder: add_one(f)) for folder in (full, empty))
    yield row("one `add`, among a million objects", ours, "empty ledger", theirs, 2)
    prefixes = {folder: add_one(folder).output[:12] for folder in (full, empty)}
    for command in ("show", "why"):
        ours, theirs = (timed([*LEDGER, command, prefixes[f]], f) for f in (full, empty))
        yield row(f"one `{command}`, among them", ours, "empty ledger", theirs, 2)


ROWS: dict[str, Callable[[Path], Iterator[Row]]] = {
    work.__name__: work for work in (start, large, small, add, million)
}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("rows", nargs="*", help=", ".join(ROWS))
    rows = []
    # Nothing is deleted between rows: ext4 can make files slowly just after many were deleted.
    with tempfile.TemporaryDirectory() as scratch:
        for name in parser.parse_args().rows or ROWS:
            rows += ROWS[name](Path(scratch))
    print_table(rows, ["Work", "ledger", "Peer", "Ratio", "Target", ""])
