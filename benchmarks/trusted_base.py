"""Measure the trusted base: the project's code that `ledger verify --full` loads.

    python benchmarks/trusted_base.py [CHECKOUT] [--files]

Each input is verified with one job, in a child process that has CHECKOUT first on its path. Lines
are those of the `.py` files under ledger/, producers/ and verifier/, with blank lines and comments,
as `wc -l` counts them. A module that only a worker process loads, as the confined SQL worker does,
is not counted.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

PACKAGES = ("ledger", "producers", "verifier")
INPUTS = ("tests/fixtures/format-1/snapshot", "examples/synthetic-benchmark")
CHILD = """
import json, sys
from ledger.cli import execute

code = execute(["verify", sys.argv[1], "--full", "--jobs", "1"])
modules = [m for name, m in list(sys.modules.items()) if name.partition(".")[0] in sys.argv[3:]]
with open(sys.argv[2], "w") as file:
    json.dump([m.__file__ for m in modules if getattr(m, "__file__", None)], file)
sys.exit(code)
"""


def loaded(checkout: Path, target: str) -> set[Path]:
    """Verify one input, and give the project's files that were loaded, relative to the checkout."""
    path = os.pathsep.join(filter(None, [str(checkout), os.environ.get("PYTHONPATH")]))
    with tempfile.TemporaryDirectory() as folder:
        listing = Path(folder, "modules.json")
        done = subprocess.run(
            [sys.executable, "-c", CHILD, checkout / target, listing, *PACKAGES],
            cwd=folder,
            env=os.environ | {"PYTHONPATH": path},
            capture_output=True,
            text=True,
        )
        if done.returncode:
            sys.exit(f"Verifying {target} gave {done.returncode}:\n{done.stdout}{done.stderr}")
        files = {Path(name).resolve() for name in json.loads(listing.read_text())}
    if strays := sorted(str(file) for file in files if not file.is_relative_to(checkout)):
        sys.exit(f"These modules came from outside {checkout}: {', '.join(strays)}")
    return {file.relative_to(checkout) for file in files}


def lines(checkout: Path, files: set[Path]) -> int:
    """Count the lines of the given files."""
    return sum((checkout / file).read_bytes().count(b"\n") for file in files)


def report(title: str, checkout: Path, files: set[Path]) -> None:
    """Print the files and lines in total, on each side of verifier/, and in each package."""
    parts = {name: {file for file in files if file.parts[0] == name} for name in PACKAGES}
    groups = {
        "total": files,
        "inside verifier/": parts["verifier"],
        "outside verifier/": files - parts["verifier"],
        "  ledger/": parts["ledger"],
        "  producers/": parts["producers"],
    }
    total = lines(checkout, files)
    print(title)
    for name, group in groups.items():
        count = lines(checkout, group)
        print(f"  {name:<18}{len(group):>4} files{count:>8,} lines{count / total:>6.0%}")
    print()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("checkout", nargs="?", type=Path, default=Path(__file__).parents[1])
    parser.add_argument("--files", action="store_true", help="Also list each loaded file.")
    arguments = parser.parse_args()
    checkout = arguments.checkout.resolve()
    if missing := [name for name in (*PACKAGES, *INPUTS) if not (checkout / name).is_dir()]:
        parser.error(f"{checkout} is not a checkout of the project: it has no {missing[0]}")
    union: set[Path] = set()
    for target in INPUTS:
        files = loaded(checkout, target)
        report(f"Loaded for {target}", checkout, files)
        union |= files
    report("Loaded for either input", checkout, union)
    source = {f.relative_to(checkout) for p in PACKAGES for f in (checkout / p).rglob("*.py")}
    report("The whole source", checkout, source)
    if arguments.files:
        for file in sorted(union):
            print(f"{lines(checkout, {file}):>6} {file.as_posix()}")


if __name__ == "__main__":
    main()
