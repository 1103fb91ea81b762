"""Input past a stated limit is refused by a process whose memory is capped far below its size."""

import resource
import sys
from pathlib import Path

import pytest
from support.ledgers import in_process, object_file

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="the cap is Linux's")


def huge(path):
    """A sparse file of 64 GiB."""
    Path(path).unlink(missing_ok=True)
    with Path(path).open("wb") as file:
        file.truncate(2**36)


def first_record():
    return object_file(".ledger", Path(".ledger/log.txt").read_text()[:64])


NESTED = '{"schema": "ledger-proof", "records": ' + "[" * 10**6
CASES = {
    "manifest": (lambda: huge("release/ARTIFACT_MANIFEST.tsv"), "verify release", "the limit is"),
    "checkpoint": (lambda: huge(".ledger/checkpoint"), "verify", "the limit is"),
    "log": (lambda: huge(".ledger/log.txt"), "verify", "the limit is"),
    "envelope": (lambda: huge(first_record()), "verify", "the limit is"),
    "listed file": (lambda: huge("release/VERIFY.md"), "verify release", "VERIFY.md has 68,"),
    "proof": (lambda: huge("proof.json"), "verify proof.json", "the limit is"),
    "nesting": (lambda: Path("p.json").write_text(NESTED), "verify p.json", "nests deeper than 64"),
    "suite": (lambda: huge("suite.toml"), "freeze suite.toml --out new", "the limit is"),
    "trust": (lambda: huge("signers"), "verify --trust signers", "the limit is"),
    "cosignature": (lambda: huge("audit"), "verify release --cosignature audit", "the limit is"),
    "log size": (
        lambda: Path(".ledger/checkpoint").write_bytes(
            Path(".ledger/checkpoint").read_bytes().replace(b"\n5\n", b"\n" + b"9" * 18 + b"\n")
        ),
        "verify",
        "log.txt has 5 records",
    ),
}


@pytest.mark.parametrize("case", CASES)
def test_it_is_refused(study, case):
    prepare, command, words = CASES[case]
    prepare()

    def cap():
        resource.setrlimit(resource.RLIMIT_DATA, (2**29, 2**29))
        resource.setrlimit(resource.RLIMIT_CPU, (20, 20))

    done = in_process(*command.split(), preexec_fn=cap)
    assert (done.returncode, "Traceback" in done.stderr) == (1, False)
    assert words in done.stdout + done.stderr
