"""Seeded damage to the files that users bring. Each is read or refused, with no other exception.

FCIDUMP, XYZ, Z-matrices and manuscripts are also damaged beside their own tests, with other seeds.
"""

import gzip
import io
import json
import os
import warnings
from pathlib import Path

import numpy as np
import pytest
from support.manual import ROOT
from support.mutations import json_mutants, mutants
from support.pipelines import NUMBERS, step

import ledger
from ledger.api.chemistry.run import scans
from ledger.disk.documents import decode
from ledger.errors import LedgerError
from ledger.formats.chemistry.fcidump import read_fcidump
from ledger.formats.programs.tasks import benchmark
from ledger.release.manuscripts import reading
from producers.chemistry.geometry import read_geometry
from producers.chemistry.state.reading import samples, states
from producers.chemistry.state.reading.columns import Sector
from producers.chemistry.xyz import read_xyz

COUNT = int(os.environ.get("LEDGER_MUTANTS", "60"))
TASKS = [
    {"task_id": f"t/{n}", "prompt": "def f():\n", "test": "assert f()", "entry_point": "f"}
    for n in range(2)
]
ANSWERS = [
    {"task_id": "t/0", "completion": "  return 1", "model": "m", "finish_reason": "stop"},
    {"task_id": "t/1", "solution": "def f(): pass", "model": "m", "provider": "p"},
]
SCAN = "O; H 1 r; H 1 {r * 2^0.5 / sqrt(2)} 2 {90 + sind(a) - -cos(pi / 3)}; H 1 1 2 a 3 -a"
SUITE = step("one", "cp a b", "a", "b") + step("two", "cp b res.csv", "b", "res.csv") + NUMBERS


def saved(save, *arrays, **named):
    save(file := io.BytesIO(), *arrays, **named)
    return file.getvalue()


def on_disk(name, read):
    def run(data):
        Path(name).write_bytes(data)
        return read(Path(name))

    return run


def scanned(data):
    geometry = decode(data, "it")
    for point in scans.curves({"r": [0.9], "a": [100]}, geometry)[1][0]:
        read_geometry(scans.filled(geometry, point), "it")


def answered(data):
    return benchmark.parse_answers(data, benchmark.parse(json.dumps(TASKS).encode(), "it"), "it")


def as_lines(values):
    return "".join(f"{json.dumps(value)}\n" for value in values).encode()


def paper(name):
    return on_disk(Path(name).name, reading.read), (ROOT / "benchmarks/papers" / name).read_bytes()


state = on_disk("state", lambda path: states.read_state(path, Sector(2, (1, 1))))
rotation = on_disk("rotation", lambda path: states.read_rotation(path, 2))
counts = on_disk("counts", lambda path: samples.read_samples(path, 2))
SAMPLES = {
    "fcidump": (
        lambda data: read_fcidump(data, "it").irrep_codes(),
        b"&FCI NORB=2,NELEC=2,MS2=0,ORBSYM=2*1,ISYM=1 /\n"
        b"0.6D0 1 1 1 1\n-1.2 1 1 0 0\n-0.5 1 0 0 0\n0.7 0 0 0 0\n",
    ),
    "xyz": (
        lambda data: read_xyz(decode(data, "it"), "it"),
        b'2\nProperties=species:S:1:pos:R:3:initial_charges:R:1 pbc="F F F" spin=2\n'
        b"He 0 0 0 1\n1 0 0 7.4e-1 0\n",
    ),
    "scan": (scanned, SCAN.encode()),
    "state csv": (state, b"alpha,beta,real,imag\n1,0b01,0.9,0\n10,0x2,-1d-1,0.1\n"),
    "state npz": (state, saved(np.savez, alpha=[1, 2], beta=[1, 2], coefficients=[0.9, 0.1j])),
    "product npz": (
        state,
        saved(np.savez_compressed, ci_strs_a=[1, 2], ci_strs_b=[1], amplitudes=[[1], [2]], norb=2),
    ),
    "state npy": (state, saved(np.save, np.eye(2))),
    "rotation npy": (rotation, saved(np.save, np.eye(2))),
    "rotation text": (rotation, b"1, 0\n0, 1.0\n"),
    "counts json": (counts, b'{"results": [{"data": {"counts": {"01 01": 3, "0xa": 1.0}}}]}'),
    "shots json": (counts, b'{"measurements": [[0, 1, 0, 1], [1, 0, 1, 0]]}'),
    "tasks json": (lambda data: benchmark.parse(data, "it"), json.dumps(TASKS).encode()),
    "tasks gzip": (lambda d: benchmark.parse(d, "it"), gzip.compress(as_lines(TASKS), mtime=0)),
    "answers json": (answered, json.dumps(ANSWERS).encode()),
    "answer lines": (answered, as_lines(ANSWERS)),
    "steps": (on_disk("suite.toml", ledger.status), SUITE.encode()),
    "latex": paper("learning/paper.tex"),
    "markdown": paper("psychology/paper.md"),
    "typst": paper("materials/paper.typ"),
}


@pytest.mark.parametrize("name", SAMPLES)
def test_a_damaged_file_is_read_or_refused(cli, name):
    read, data = SAMPLES[name]
    Path("a").write_text("v\n1\n")
    ledger.add("a") if name == "steps" else None
    read(data)
    structured = json_mutants(data, 29, COUNT) if name.endswith("json") else ()
    refused = 0
    for mutant in (*mutants(data, 29, COUNT), *structured):
        try:
            with warnings.catch_warnings(action="error"):  # A warning would be a second message.
                read(mutant)
        except LedgerError:
            refused += 1
        except Exception as error:
            error.add_note(f"The file was {mutant[:600]!r}")
            raise
    assert refused


@pytest.mark.parametrize("suffix", [".tex", ".md", ".typ"])
def test_a_manuscript_of_long_runs_keeps_its_lines(tmp_path, suffix):
    """Each of these runs once took time that grew with the square of its length, or faster."""
    path = tmp_path / f"paper{suffix}"
    path.write_text("1" * 30_000 + "\n" * 30_000 + "\\ledgerA {{< var a >}}\n" * 2000)
    assert reading.read(path).uses[-1].place.line == 32_000
