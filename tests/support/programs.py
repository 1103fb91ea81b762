"""The synthetic benchmark, and ways to falsify a copy as its author could: manifest and all."""

import json
import shutil
from pathlib import Path

import pytest

from ledger.release import manifest

SYNTHETIC = Path(__file__).parents[2] / "examples" / "synthetic-benchmark"
CAREFUL, SLOPPY, BROKEN = "synthetic-careful", "synthetic-sloppy", "synthetic-broken"
COUNTS = ("execution", "assembly", "signature", "ordered", "parameter")

needs_bubblewrap = pytest.mark.skipif(
    not shutil.which("bwrap"), reason="install bubblewrap (apt install bubblewrap) to run programs"
)


def copy(target, source=SYNTHETIC):
    shutil.copytree(source, target, copy_function=shutil.copyfile)
    for folder in (target, *(path for path in target.rglob("*") if path.is_dir())):
        folder.chmod(0o755)
    return target


def file(folder, pattern):
    [path] = folder.rglob(pattern)
    return path


def read_lines(path):
    return [json.loads(line) for line in Path(path).read_text().splitlines()]


def write_lines(path, values):
    path.write_text("".join(json.dumps(value) + "\n" for value in values))
    return path


def edit(folder, pattern, change):
    """`change` alters a JSON document or a list of lines in place, or maps a CSV file's text."""
    path = file(folder, pattern)
    if path.suffix == ".csv":
        path.write_text(change(path.read_text()))
    elif path.suffix == ".jsonl":
        change(values := read_lines(path))
        write_lines(path, values)
    else:
        change(value := json.loads(path.read_bytes()))
        path.write_text(json.dumps(value))
    manifest.write(folder)


def remove(folder, pattern):
    file(folder, pattern).unlink()
    manifest.write(folder)


def counts(summary):
    return [summary[f"{name}_count"] for name in COUNTS]
