"""Ways to damage a ledger or a snapshot, and to read what a command said of it."""

import hashlib
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from ledger import records
from ledger.api.workspace import own_key
from ledger.disk import documents
from ledger.release import manifest
from ledger.signing import dsse, sshsig
from ledger.store import checkpoints, log, merkle

LEDGER = [sys.executable, "-m", "ledger"]

needs_ssh_keygen = pytest.mark.skipif(
    not shutil.which("ssh-keygen"), reason="ssh-keygen is absent: install openssh-client"
)
needs_openssl = pytest.mark.skipif(
    not shutil.which("openssl"), reason="openssl is absent: install openssl"
)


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


def force(step, signers, checkpoint_key=None, origin=None):
    """Append a record behind the library's back."""
    folder = Path(".ledger")
    own = checkpoints.unverified((folder / "checkpoint").read_bytes()).origin
    outputs = {name: (documents.sha256(data), len(data)) for name, data in step.outputs.items()}
    envelope = dsse.seal(records.statement(step, origin or own, outputs), signers)
    for data in (envelope, *step.outputs.values()):
        object_file(folder, data).parent.mkdir(exist_ok=True)
        if not object_file(folder, data).exists():
            object_file(folder, data).write_bytes(data)
    digests = [*(folder / "log.txt").read_text().split(), documents.sha256(envelope)]
    (folder / "log.txt").write_bytes(log.join(digests))
    claim = checkpoints.Checkpoint(own, len(digests), merkle.root(checkpoints.leaves(digests)))
    (folder / "checkpoint").write_bytes(claim.signed(checkpoint_key or own_key(None)))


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
