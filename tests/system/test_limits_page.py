"""docs/limits.md gives the values that the source has, and leaves none of its limits out."""

import json
import re
from pkgutil import resolve_name

import pytest
from support.manual import ROOT

_CHEMISTRY, _PROGRAMS = "ledger.formats.chemistry", "producers.programs"
# For each row of the page, a module and the names of its constants. A row may have several.
ROWS = f"""
A JSON document, record or proof: ledger.disk.documents MAX_BYTES
Nesting in JSON or TOML: ledger.disk.documents MAX_NESTING
Files in one record: ledger.disk.walking MAX_FILES
Records in a log: ledger.store.log MAX_RECORDS
Keys in a log: ledger.store.authority MAX_KEYS
An object that a check reads whole: ledger.store.objects MAX_IN_MEMORY
A manifest: ledger.release.manifest MAX_BYTES
A checkpoint: ledger.signing.note MAX_BYTES
A key file or list of signers: ledger.signing.keyfiles _MAX_BYTES
A `CITATION.cff`: ledger.release.archives.citation MAX_BYTES
Members of a ZIP file: ledger.release.archives.zips MAX_MEMBERS MAX_NAME
A ZIP file, unpacked: ledger.release.archives.zips MAX_EXPANSION FREE_EXPANSION
A suite file: ledger.release.suites MAX_BYTES
A command's log: producers.command.running MAX_LOG_BYTES
Time for a replay: verifier.command.audit BASE_SECONDS SLOWDOWN MAX_SECONDS
Files and processes of a replay: producers.command.replaying MAX_OUTPUTS MAX_PROCESSES
Pictures in a report: ledger.api.command.section LARGEST_PICTURE MOST_PICTURE_BYTES
A table that `diff` compares by cells: ledger.api.inspect.cells LARGEST_FILE
A query: ledger.sql.confined SECONDS MEMORY MAX_CELLS
Loading a table: ledger.sql.confined LOADING_SECONDS
A row of a table: ledger.sql.readers.text_rows MAX_ROW_BYTES
A table that is one JSON document: ledger.sql.readers.nested MAX_BYTES
A workbook, unpacked: ledger.sql.readers.workbooks MAX_UNPACKED_BYTES
A manuscript's source: ledger.release.manuscripts.contents MAX_BYTES MAX_FILES
A `.docx` file, unpacked: ledger.release.manuscripts.finished MAX_UNPACKED_BYTES
Reading a `.docx` or PDF file: ledger.release.manuscripts.finished _LIMITS.seconds
Reading a `.docx` or PDF file: ledger.release.manuscripts.finished _LIMITS.memory_bytes
Atoms: producers.chemistry.geometry MAX_ATOMS _FARTHEST_ANGSTROM
Basis functions: {_CHEMISTRY}.documents MAX_ATOMIC_ORBITALS
Active orbitals for a circuit: {_CHEMISTRY}.documents MAX_ACTIVE_ORBITALS
Active orbitals for a bound: {_CHEMISTRY}.documents MAX_ORBITALS
An XYZ file: producers.chemistry.xyz MAX_BYTES MAX_FRAMES
Points of a scan: ledger.api.chemistry.run.scans MAX_POINTS
Points of a scan: ledger.api.chemistry.run.molecules MAX_CASSCF_POINTS
An FCIDUMP: {_CHEMISTRY}.fcidump MAX_BYTES _LONGEST_HEADER
An integral: {_CHEMISTRY}.fcidump _LARGEST_HA
A file of orbitals: producers.chemistry.interop.own_orbitals MAX_BYTES
Qubits: {_CHEMISTRY}.documents MAX_QUBITS
Gates, once expanded: {_CHEMISTRY}.documents MAX_GATES
Gates, once expanded: producers.chemistry.interop.reading _MAX_OPERATIONS
Passes over the state × 2^qubits: verifier.chemistry.policy MAX_AMPLITUDE_UPDATES
An angle: producers.chemistry.interop.reading MAX_RADIANS
An OpenQASM file: producers.chemistry.interop.from_qasm MAX_BYTES MAX_STATEMENTS
Reading an OpenQASM file: producers.chemistry.interop.from_qasm MEMORY BASE_SECONDS
Shots in a plan of measurements: producers.chemistry.measured.planning MAX_SHOTS
Noise scales: {_CHEMISTRY}.measured.documents MAX_SCALES MAX_SCALE
Simulated gate noise: producers.chemistry.measured.simulating MAX_NOISY_QUBITS
An imported QEncode entry: verifier.chemistry.qencode.spectrum _MAX_ELEMENTS
Determinants in a state: {_CHEMISTRY}.state.documents MAX_DETERMINANTS
Determinants in a search: ledger.api.chemistry.state.run MAX_SEARCHED
A state as CSV: producers.chemistry.state.reading.tables MAX_CSV_BYTES _LONG_LINE
One array of a state: producers.chemistry.state.reading.states _LARGEST_ARRAY_BYTES
A rotation's file: producers.chemistry.state.reading.states _MAX_ROTATION_BYTES
Shots in a file of samples: {_CHEMISTRY}.state.counts MAX_SHOTS
`--published-source`: ledger.api.chemistry.state.submit _MAX_SOURCE_CHARACTERS
A file of tasks or answers: ledger.disk.documents MAX_BYTES
Answers in a file: ledger.formats.programs.tasks.benchmark MAX_ANSWERS
A line of verdicts: verifier.programs.evaluations MAX_LINE
A replay's journal: ledger.api.programs.replay.journal MAX_BYTES
`--cell-seconds`: ledger.api.programs.replay.options MAX_CELL_SECONDS
`--resamples`: ledger.api.programs.compare.comparing MAX_RESAMPLES
A program's text: verifier.programs.scoring MAX_PROGRAM_CHARACTERS
A program's text: ledger.formats.programs.wrapping MAX_CHARACTERS
A program's description of its circuit: {_PROGRAMS}.inside.server MAX_ANSWER
A program's memory: {_PROGRAMS}.inside.walls MEMORY_BYTES TEST_MEMORY_BYTES
A program's scratch files: {_PROGRAMS}.inside.walls FILE_BYTES
A program's scratch files: {_PROGRAMS}.evaluator _SCRATCH_BYTES
Deciding equivalence by simulation: verifier.programs.equivalence.simulating SAMPLED_QUBITS
Deciding equivalence by simulation: verifier.programs.equivalence.simulating MAX_STEPS _MAX_BRANCHES
Deciding equivalence by QCEC: verifier.programs.equivalence.wide MAX_QUBITS SECONDS
Parameters of a circuit: verifier.programs.equivalence.deciding MAX_MATCHINGS
Parameters of a circuit: verifier.programs.equivalence.formulas MAX_FORMULA
A request to a web remote or Zenodo: ledger.runtime.http ATTEMPTS MAX_WAIT_SECONDS
Silence from a web remote: ledger.store.remotes _TIMEOUT_SECONDS
Reaching a Dask scheduler: ledger.runtime.executor _CONNECT_SECONDS
A file on Zenodo: ledger.release.archives.zenodo MAX_BYTES
Drafts searched on Zenodo: ledger.release.archives.zenodo MAX_SEARCHED
A model's reply: {_PROGRAMS}.live.endpoint MAX_REPLY
A wait that a model's provider asks for: {_PROGRAMS}.live.run MAX_WAIT_SECONDS
"""
STATED = [
    (row, f"{words.split()[0]}:{name}")
    for row, _, words in (line.rpartition(": ") for line in ROWS.strip().splitlines())
    for name in words.split()[1:]
]
# These bound what is shown, choose a method, or follow from a limit that is listed.
NOT_ON_INPUT = {
    "MAX_DEPTH",
    "MAX_FAULTS",
    "MAX_ITERATIONS",
    "MAX_MATRIX_QUBITS",
    "MAX_MESSAGE",
    "MAX_MODELS_SHOWN",
    "MAX_SOLVED_ORBITALS",
    "MAX_TRACE_POINTS",
    "MAX_WORK",
    f"{_CHEMISTRY}.state.vectors:MAX_BYTES",
}
UNITS = {"": 1, "KiB": 2**10, "MiB": 2**20, "GiB": 2**30}
PAGE = dict(re.findall(r"^\| (.+?) \| (.+) \|$", (ROOT / "docs/limits.md").read_text(), re.M))


def figures(row):
    found = re.findall(r"([0-9][0-9,]*)(?:\^([0-9]+))? ?([KMG]iB)?", PAGE[row])
    return {int(n.replace(",", "")) ** int(power or 1) * UNITS[unit] for n, power, unit in found}


def test_each_row_gives_the_value_in_the_source():
    assert [(row, name) for row, name in STATED if resolve_name(name) not in figures(row)] == []


@pytest.mark.parametrize(
    ("row", "schema", "field"),
    [
        ("Signatures on a record", "envelope", "signatures"),
        ("Steps and figures in a suite", "suite", "step"),
        ("Steps and figures in a suite", "suite", "figure"),
        ("Pauli terms", "vqe-hamiltonian", "terms"),
    ],
)
def test_each_row_gives_the_value_in_a_schema(row, schema, field):
    fields = json.loads((ROOT / f"schema/{schema}.schema.json").read_text())["properties"]
    assert fields[field]["maxItems"] in figures(row)


def test_the_ranges_of_a_run_of_a_model_are_given():
    ranges = resolve_name("ledger.api.programs.run_model.options:_RANGES")
    most = {ranges[name][1] for name in ("concurrency", "max_retries", "samples")}
    assert most == figures("`run-model`")


def test_no_limit_is_left_out():
    defined = {
        f"{'.'.join(path.relative_to(ROOT).with_suffix('').parts)}:{name}"
        for package in ("ledger", "producers", "verifier")
        for path in (ROOT / package).rglob("*.py")
        for name in re.findall(r"^(MAX_\w+) = ", path.read_text(), re.M)
    }
    unlisted = defined - {name for _, name in STATED} - NOT_ON_INPUT
    assert {name for name in unlisted if name.partition(":")[2] not in NOT_ON_INPUT} == set()
