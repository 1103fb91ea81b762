"""Input just past a limit of docs/limits.md is refused by a process with little memory and time."""

import gzip
import json
import os
import resource
import struct
import sys
import zipfile
from pathlib import Path

import pytest
from support.ledgers import in_process, object_file

import ledger
from ledger import records
from ledger.api.workspace import Workspace
from ledger.errors import LedgerError
from ledger.runtime.executor import ONE_THREAD
from ledger.signing.keys import SigningKey

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="the cap is Linux's")

KIB, MIB, GIB = 2**10, 2**20, 2**30
DIMER = "&FCI NORB=2, NELEC=2 &END\n0.6 1 1 1 1\n-1.2 1 1 0 0\n-0.4 2 2 0 0\n0.7 0 0 0 0\n"
HEADER = "alpha,beta,coefficients\n"
QASM = 'OPENQASM 2.0;\ninclude "qelib1.inc";\n'
TASK = '{"task_id": "a", "prompt": "def f():", "test": "pass", "entry_point": "f"}\n'
STATE = "submit s.csv --fcidump dimer"
CIRCUIT = "submit c.qasm --molecule H2"
PAPER = "reproduce --release-dir release --manuscript"
FREEZE = "freeze s.toml --out new"
MEASURE = "export measurements dimer_fcidump --out-dir m --shots"
SEARCH = "run --molecule H2"
ASK = "run-model --benchmark t.jsonl --output-dir o --provider local --model m --dry-run"
SQD = "run --fcidump dimer --method sqd --samples counts.json"


def past(path, limit, start=""):
    """Make a sparse file that is one byte longer than the limit."""

    def make():
        file = Path(path() if callable(path) else path)
        file.unlink(missing_ok=True)
        file.write_text(start)
        os.truncate(file, limit + 1)

    return make


def text(path, start, repeated="", times=0, end=""):
    return lambda: Path(path).write_text(start + repeated * times + end)


def both(*parts):
    return lambda: [part() for part in parts]


def first_record():
    return object_file(".ledger", Path(".ledger/log.txt").read_text()[:64])


def claim_a_long_log():
    checkpoint = Path(".ledger/checkpoint")
    checkpoint.write_bytes(checkpoint.read_bytes().replace(b"\n5\n", b"\n" + b"9" * 18 + b"\n"))


def many_files():
    """Links to one folder give 448 times 447 names."""
    for folder in ("few", "many"):
        Path(folder).mkdir()
    for number in range(447):
        Path(f"few/{number}").touch()
    for number in range(448):
        Path(f"many/{number}").symlink_to("../few")


def many_keys():
    keys = [SigningKey().public.openssh for _ in range(256)]
    Workspace().append([records.housekeeping(records.AUTHORIZE, key=key) for key in keys[1:]])
    Path("one-more.pub").write_text(keys[0])


def many_includes():
    for number in range(1001):
        Path(f"{number}.tex").write_text(f"\\input{{{number + 1}}}")


def claiming_zip(path, size, name="a"):
    """Make a ZIP file whose directory says that its one member unpacks to this size."""

    def make():
        with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
            archive.writestr(name, "x")
            archive.filelist[0].file_size = size

    return make


def crowded_zip():
    """Make a ZIP file whose directory lists its one member 1,000,001 times."""
    claiming_zip("a.zip", 1)()
    data = Path("a.zip").read_bytes()
    start, end = data.index(b"PK\1\2"), data.index(b"PK\5\6")
    directory = data[start:end] * 1_000_001
    closing = struct.pack("<4s4H2LH", b"PK\5\6", 0, 0, 0xFFFF, 0xFFFF, len(directory), start, 0)
    Path("a.zip").write_bytes(data[:start] + directory + closing)


def an_entry():
    ledger.run(fcidump="dimer", classical=False)


def array_header(shape, kind):
    header = repr({"descr": kind, "fortran_order": False, "shape": shape}).encode()
    data = b"\x93NUMPY\x01\x00" + struct.pack("<H", len(header)) + header
    return lambda: Path("s.npy").write_bytes(data)


def table(file):
    stated = f"[[table]]\nname = 't'\nfile = '{file}'\ncolumns = {{ v = 'VARCHAR' }}\n"
    return both(text("s.toml", stated), lambda: ledger.add(file))


def scan(points, more=""):
    run = "[[run]]\ngeometry = 'H 0 0 0; H 0 0 {r}'\nbasis = 'sto-3g'\n"
    return text("s.toml", f"{run}{more}scan = {[1 + n / 1000 for n in range(points)]}")


def atoms(count, symbol="H"):
    return text("m.xyz", f"{count}\n\n" + "".join(f"{symbol} 0 0 {2 * n}\n" for n in range(count)))


def nothing():
    pass


_MANY_GATES = f"gate many a {{ {'x a; ' * 1000}}}\n" + "many q[0];\n" * 101
# Each case has what prepares it, a command line, and words of the refusal.
QUICK = {
    "manifest": (past("release/ARTIFACT_MANIFEST.tsv", 512 * MIB), "verify release", "536,870,912"),
    "checkpoint": (past(".ledger/checkpoint", 64 * KIB), "verify", "the limit is 65,536"),
    "log": (past(".ledger/log.txt", 65 * 10**7), "verify", "the limit is 650,000,000"),
    "log size": (claim_a_long_log, "verify", "log.txt has 5 records"),
    "object": (past(first_record, 256 * MIB), "verify", "the limit is 268,435,456"),
    "listed file": (past("release/VERIFY.md", 64 * GIB), "verify release", "VERIFY.md has 68,"),
    "proof": (past("proof.json", 64 * MIB), "verify proof.json", "the limit is 67,108,864"),
    "endless nesting": (
        text("p.json", '{"schema": "ledger-proof", "records": ', "[", 10**6),
        "verify p.json",
        "nests deeper than 64",
    ),
    "suite": (past("s.toml", MIB), FREEZE, "the limit is 1,048,576"),
    "dotted key": (text("s.toml", "", "a.", 500_000, "a = 1"), FREEZE, "nests deeper than 64"),
    "trust": (past("signers", MIB), "verify --trust signers", "the limit is 1,048,576"),
    "cosignature": (past("audit", 64 * MIB), "verify release --cosignature audit", "the limit is"),
}
SLOW = {
    "nesting": (text("s.toml", "a = ", "[", 65, "]" * 65), FREEZE, "nests deeper than 64"),
    "files": (many_files, "add many", "at most 200,000 files"),
    "keys": (many_keys, "keys authorize one-more.pub", "at most 256 keys"),
    "citation": (past("CITATION.cff", 256 * KIB), "archive release --out a.zip", "262,144"),
    "zip name": (claiming_zip("a.zip", 1, "n" * 256), "verify a.zip", "longer than 255"),
    "zip size": (claiming_zip("a.zip", 17 * MIB), "verify a.zip", "its limit is"),
    "zip members": (crowded_zip, "verify a.zip", "the limit is 1,000,000"),
    "steps": (
        text("s.toml", "", "[[step]]\nname='a'\ncommand='a'\noutputs=['a']\n", 10_001),
        "run s.toml",
        "10,000",
    ),
    "figures": (text("s.toml", "", "[[figure]]\nfile='a'\n", 1001), FREEZE, "1,000"),
    "cells": (nothing, ["sql", f"select {'1, ' * 49} 1 from range(100001)"], "5,000,000"),
    "row": (
        both(text("t.csv", "v\n", "x", 30 * MIB + 1), table("t.csv")),
        "sql from/**/t",
        "31,457,280",
    ),
    "JSON table": (
        both(past("t.json", 256 * MIB, "["), table("t.json")),
        "sql from/**/t",
        "268,435,456",
    ),
    "workbook": (
        both(claiming_zip("t.xlsx", GIB + 1), table("t.xlsx")),
        "sql from/**/t",
        "1,073,741,824",
    ),
    "manuscript": (past("p.tex", 16 * MIB), f"{PAPER} p.tex", "the limit is 16,777,216"),
    "package": (
        both(past("own.sty", 16 * MIB), text("p.tex", "\\usepackage{own}")),
        f"{PAPER} p.tex",
        "the limit is 16,777,216",
    ),
    "includes": (many_includes, f"{PAPER} 0.tex", "more than 1,000 files"),
    "docx": (claiming_zip("p.docx", GIB + 1), f"{PAPER} p.docx", "1,073,741,824"),
    "xyz": (past("m.xyz", 16 * MIB), "run --xyz m.xyz", "the limit is 16,777,216"),
    "frames": (text("m.xyz", "", "1\n\nH 0 0 0\n", 1001), "run --xyz m.xyz", "the limit is 1,000"),
    "atoms": (atoms(65), "run --xyz m.xyz", "1 to 64"),
    "basis": (atoms(61), "run --xyz m.xyz --active-space 1,2", "limit of 300"),
    "active": (atoms(4), "run --xyz m.xyz --active-space 4,13", "12 active orbitals"),
    "distance": (text("m.xyz", "1\n\nHe 0 0 1001\n"), "run --xyz m.xyz", "over 1000 ångström"),
    "root": (nothing, f"{SEARCH} --root 17", "at most 16"),
    "iterations": (nothing, f"{SEARCH} --max-iter 100001", "at most 100000"),
    "starts": (nothing, f"{SEARCH} --multistart 1001", "at most 1000"),
    "ladders": (nothing, f"{SEARCH} --ansatz hea --reps 65", "at most 64"),
    "excitations": (nothing, f"{SEARCH} --ansatz adapt --adapt-max-ops 5001", "at most 5000"),
    "planned shots": (an_entry, f"{MEASURE} {10**12 + 1}", "10^12"),
    "noise scale": (an_entry, f"{MEASURE} 100 --zne 1,17", "up to 15"),
    "noise scales": (an_entry, f"{MEASURE} 100 --zne 1,3,5,7,9,11", "2 to 5"),
    "scan": (scan(1001), "run s.toml", "1,000"),
    "curve": (scan(201, "orbital_opt = 'casscf'\n"), "run s.toml", "at most 200 points"),
    "fcidump": (past("dimer", 256 * MIB), "run --fcidump dimer", "the limit is 268,435,456"),
    "header": (text("dimer", "", "\n", 64 * KIB, DIMER), "run --fcidump dimer", "65,536"),
    "orbitals": (text("dimer", DIMER.replace("NORB=2", "NORB=65")), STATE, "the limit is 64"),
    "integral": (text("dimer", DIMER.replace("0.6", "10001")), STATE, "too large"),
    "own orbitals": (past("o.molden", 16 * MIB), f"{CIRCUIT} --orbitals o.molden", "16,777,216"),
    "qasm": (past("c.qasm", 8 * MIB, QASM), CIRCUIT, "the limit is 8,388,608"),
    "statements": (text("c.qasm", QASM, "x q;\n", 101_000), CIRCUIT, "the limit is 101,000"),
    "qubits": (text("c.qasm", f"{QASM}qreg q[25];\nx q;"), CIRCUIT, "24"),
    "gates": (text("c.qasm", f"{QASM}qreg q[1];\n{_MANY_GATES}"), CIRCUIT, "100,000"),
    "angle": (text("c.qasm", f"{QASM}qreg q[1];\nrz(10001) q[0];"), CIRCUIT, "10,000 radians"),
    "state": (past("s.csv", 4 * GIB, HEADER), STATE, "the limit is 4,294,967,296"),
    "line": (past("s.csv", 3 * GIB, HEADER), STATE, "a line of over 1,048,576"),
    "rows": (text("s.csv", HEADER, "1\n", 20_000_021), STATE, "the limit is 20,000,000"),
    "determinants": (
        array_header((20_000_001,), "<f8"),
        "submit s.npy --fcidump dimer",
        "the limit is 20,000,000",
    ),
    "array": (array_header((MIB + 1,), "S1024"), "submit s.npy --fcidump dimer", "1,073,741,824"),
    "rotation": (past("r.txt", MIB), f"{STATE} --rotation r.txt", "the limit is 1,048,576"),
    "source": (nothing, f"{STATE} --published=-1 --published-source {'x' * 501}", "at most 500"),
    "search": (nothing, "run --fcidump dimer --method sci --determinants 2000001", "2,000,000"),
    "shots": (text("counts.json", json.dumps({"0101": 10**12, "1010": 1})), SQD, "10^12"),
    "tasks": (past("t.jsonl", 64 * MIB, TASK), "import t.jsonl", "67,108,864"),
    "gzip": (
        lambda: Path("t.gz").write_bytes(gzip.compress(TASK.encode() + b" " * 64 * MIB, 1)),
        "import t.gz",
        "67,108,864",
    ),
    "answers": (
        both(text("t.jsonl", TASK), text("a.jsonl", "", '{"task_id":"a","code":""}\n', 200_001)),
        "import t.jsonl a.jsonl",
        "200,000 answers",
    ),
    "verdicts": (text("e.jsonl", '"', "x", 4 * MIB), "evaluate --evaluations e.jsonl", "4,194,304"),
    "resamples": (nothing, "compare --evaluations e --resamples 100001", "100,000"),
    "requests": (text("t.jsonl", TASK), f"{ASK} --concurrency 257", "to 256"),
    "retries": (text("t.jsonl", TASK), f"{ASK} --max-retries 101", "to 100"),
    "samples": (text("t.jsonl", TASK), f"{ASK} --samples 1001", "to 1,000"),
    "cell seconds": (nothing, "replay --output-dir o --cell-seconds 3601 --dry-run", "3,600"),
}


def cap():
    resource.setrlimit(resource.RLIMIT_DATA, (768 * MIB, resource.RLIM_INFINITY))
    resource.setrlimit(resource.RLIMIT_CPU, (20, resource.RLIM_INFINITY))


@pytest.mark.parametrize("case", [*QUICK, *(pytest.param(c, marks=pytest.mark.slow) for c in SLOW)])
def test_it_is_refused(study, case):
    prepare, command, words = (QUICK | SLOW)[case]
    Path("dimer").write_text(DIMER)
    Path("s.csv").write_text(f"{HEADER}1,1,1\n")
    Path("c.qasm").write_text(f"{QASM}qreg q[1];\n")
    prepare()
    arguments = command.split() if isinstance(command, str) else command
    done = in_process(*arguments, preexec_fn=cap, env=os.environ | ONE_THREAD)
    said = done.stdout + done.stderr
    assert done.returncode in ((1,) if case in QUICK else (1, 2)), said
    assert words in said
    assert "Traceback" not in said
    assert len(said) < 2000


def test_a_full_log_takes_no_more_records(study, monkeypatch):
    monkeypatch.setattr("ledger.store.log.MAX_RECORDS", 5)
    with pytest.raises(LedgerError, match="at most 5 records"):
        ledger.add("author.pub")
    assert ledger.verify().passed
