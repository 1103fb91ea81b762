"""Ways to damage a ledger or a snapshot, and to read what a command said of it."""

import hashlib
import subprocess
import sys
from pathlib import Path

from ledger import manifest, sshsig
from ledger.api.workspace import own_key

LEDGER = [sys.executable, "-m", "ledger"]


def overwrite(path, data):
    """Stored objects are read-only."""
    path.unlink()
    path.write_bytes(data)


def flip(path, offset=None):
    data = bytearray(path.read_bytes())
    data[len(data) // 2 if offset is None else offset] ^= 1
    overwrite(path, data)


def object_file(folder, content):
    digest = content if isinstance(content, str) else hashlib.sha256(content).hexdigest()
    return Path(folder) / "objects" / digest[:2] / digest


def resign(snapshot, key=None):
    """Redo the manifest and its signature, as the holder of a key can."""
    signature = sshsig.sign(manifest.write(snapshot), own_key(key))
    (snapshot / manifest.SIGNATURE).write_bytes(signature)


def contents(folder):
    files = (path for path in Path(folder).rglob("*") if path.is_file() and path.name != "lock")
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in files}


def failures(report):
    return [f"{check.check}: {check.detail}" for check in report.checks if check.status == "failed"]


def assert_fails(report, *words):
    assert (report.valid, report.passed, report.exit_code) == (False, False, 1)
    assert any(all(word in fault for word in words) for fault in failures(report)), failures(report)


def assert_refused(completed, code, words):
    assert (completed.exit_code, completed.stdout) == (code, ""), completed.stderr
    assert completed.stderr.count("\n") == 1
    assert words in completed.stderr


def in_process(*arguments, **options):
    return subprocess.run(
        [*LEDGER, *map(str, arguments)], capture_output=True, text=True, **options
    )
