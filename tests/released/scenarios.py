"""Run every command on small inputs, in the working folder, and note the keys of its report."""

import contextlib
import io
import json
import os
import re
import sys
from pathlib import Path
from unittest import mock

from released.interface import HERE, key_paths, result_members
from support import endpoint, zenodo

import ledger
from ledger.cli import execute

FIXTURE = HERE.parent / "fixtures" / "format-1"
BENCHMARK = HERE.parents[1] / "examples" / "synthetic-benchmark"
QENCODE = HERE / "qencode-entry.json"
VARIES = re.compile(r"\.(variables|command_software)\.")
"""The keys below these name the caller's environment variables and installed software."""
SUITE = """\
[suite]
name = "timing"
release = "1.0"

[[table]]
name = "runs"
file = "runs.csv"
columns = { seconds = "DOUBLE" }

[[number]]
name = "mean_time"
sql = "SELECT avg(seconds) FROM runs"
"""
CITATION = """\
cff-version: 1.2.0
message: Cite it.
title: Timing
version: "1.0"
license: cc-by-4.0
authors:
  - name: The timers
"""
HARTREE_FOCK = 'OPENQASM 2.0;\ninclude "qelib1.inc";\nqreg q[4];\nx q[0];\nx q[1];\n'


class Reports(dict):
    """The key paths of each report, by the command line that gave it."""

    def run(self, line, *, codes=(0,), **places):
        """Run a command line, in which `{name}` stands for a path or an address, and note it."""
        places |= {"fixture": FIXTURE, "benchmark": BENCHMARK, "python": sys.executable}
        words = [word.format(**places) for word in line.split()]
        end = words.index("--") if "--" in words else len(words)
        output, errors = io.TextIOWrapper(io.BytesIO(), encoding="utf-8"), io.StringIO()
        with contextlib.redirect_stdout(output), contextlib.redirect_stderr(errors):
            code = execute([*words[:end], "--format", "json", *words[end:]])
        output.flush()
        printed = output.buffer.getvalue().decode()
        assert code in codes, f"ledger {line} exited with {code}: {errors.getvalue()}{printed}"
        report = json.loads(printed)
        paths = {path for path in key_paths(report) if not VARIES.search(path)}
        self[line] = sorted(paths | set(self.get(line, ())))
        return report


def keys(run):
    run("init")
    run("keys new --name second")
    run("keys export second --out second.pub")
    run("keys export second --private --out second.key")
    run("keys export")
    run("keys import second.key --name third")
    run("keys authorize second.pub")
    run("keys list")
    run("keys revoke second.pub --reason lost")
    run("keys rotate")


def study(run):
    Path("runs.csv").write_text("seconds\n1\n2\n")
    Path("suite.toml").write_text(SUITE)
    Path("CITATION.cff").write_text(CITATION)
    Path("copy.py").write_text("open('out.txt', 'w').write('done')\n")
    run("add runs.csv -m note")
    run("exec --in copy.py --out out.txt -- {python} copy.py")
    run("get runs.csv again.csv")
    run("get out.txt restored --tree")
    run("log")
    run("show out.txt")
    run("why out.txt")
    run("sql {query}", query="SELECT 1 AS one")
    run("freeze suite.toml --out v1 --dry-run")
    run("freeze suite.toml --out v1")
    run("why mean_time")
    run("reproduce --release-dir v1")
    run("prove runs.csv --out proof.json")
    run("keys new --name auditor")
    run("cosign v1 --key auditor --out audit.json -j 1")
    run("verify --full -j 1")
    run("verify v1 --cosignature audit.json -j 1")
    run("push remote")
    run("pull remote --ledger colleague")
    run("archive v1 --out study.zip -j 1")
    run("verify study.zip -j 1")
    with zenodo.serving() as server, mock.patch.dict(os.environ, ZENODO_TOKEN=zenodo.TOKEN):
        done = run("deposit study.zip --url {url}", url=server.url)
        run("deposit study.zip --publish --yes --url {url}", url=server.url)
        run("pull {doi} --out fetched.zip --url {url}", doi=done["doi"], url=server.url)
        run("deposit --reserve --url {url}", url=server.url)
    run("retract runs.csv --reason wrong --cascade")
    Path("runs.csv").write_text("seconds\n1\n3\n")
    run("add runs.csv")
    run("freeze suite.toml --out v2")
    run("diff v1 v2")
    Path("v2/numbers.json").chmod(0o644)
    Path("v2/numbers.json").write_text("damaged")
    run("verify v2 -j 1", codes=(1,))


def chemistry(run):
    run("run --molecule H2 --dry-run -j 1")
    [entry] = run("run --molecule H2 -j 1")["entries"]
    for line in ("show {id}", "why {id}", "export circuit {id}", "prove {id} --lineage"):
        run(line, id=entry["id"])
    run("score -1.13 --molecule H2 --optimizer COBYLA --ansatz hea")
    run("leaderboard")
    # On some CPUs the first entry is the fixture's own, and then the diffs would list no entry.
    ledger.retract(entry["id"], reason="replaced")
    ledger.run(molecule="H2", mapping="parity", jobs=1)
    run("freeze --out release")
    run("diff {fixture}/snapshot release")
    run("diff release {fixture}/snapshot")
    run("reproduce --release-dir {fixture}/snapshot")
    run("verify {fixture}/snapshot --full -j 1")
    run("verify {fixture}/proof.json -j 1")
    run("verify {fixture}/entry.json --full -j 1")
    run("dashboard --release-dir release --output report.html -j 1")
    run("verify {entry} --full -j 1", entry=QENCODE)
    run("import {entry} -j 1", entry=QENCODE)


def submission(run):
    run("export hamiltonian --molecule H2 --no-taper --out-dir h2")
    Path("circuit.qasm").write_text(HARTREE_FOCK)
    run("submit circuit.qasm --problem h2/problem.json --qubit-order given")


def doctor(run):
    run("doctor --record", codes=(0, 1, 3))


def _ask(run):
    line = "run-model --release-dir {benchmark} --output-dir run --provider mock --model new"
    line += " --base-url {url} --no-auth"
    with endpoint.serving() as server:
        run(f"{line} --dry-run", url=server.url)
        run(f"{line} --acknowledge-third-party-prompt-export", url=server.url)


def programs(run):
    run("verify {benchmark} --full -j 1")
    run("reproduce --release-dir {benchmark}")
    run("import {benchmark} -j 1")
    _ask(run)


def replay(run):
    _ask(run)
    line = "replay --release-dir {benchmark} -j 1"
    run(f"{line} --output-dir all --dry-run")
    line += " --acknowledge-code-execution"
    run(f"{line} --output-dir judged --responses run/responses.jsonl")
    [careful] = BENCHMARK.rglob("synthetic-careful_responses.jsonl")
    run(f"{line} --output-dir careful --responses {{careful}}", careful=careful)
    cells = "--evaluations judged/pqid_bench_canonical_evaluations.jsonl --release-dir {benchmark}"
    run(f"evaluate {cells}")
    run(f"compare {cells} --candidate-run-manifest run/run-manifest.json --resamples 100")


SCENARIOS = {
    each.__name__: each for each in (keys, study, chemistry, submission, doctor, programs, replay)
}


def reports(name):
    """Run one scenario with a key folder of its own, and give the keys of its reports."""
    found = Reports()
    with mock.patch.dict(os.environ, XDG_CONFIG_HOME=str(Path("configuration").resolve())):
        SCENARIOS[name](found.run)
    return found


def columns(names):
    """Give the columns of the named SQL tables, each as its name and its type."""
    ledger.init(ledger="empty")
    parts = [f"SELECT '{name}' AS owner, * FROM (DESCRIBE {name})" for name in names]
    found = {name: [] for name in names}
    for row in ledger.query(" UNION ALL ".join(parts), ledger="empty").rows():
        found[row["owner"]].append(f"{row['column_name']} {row['column_type']}")
    return found


def imported():
    """Describe the results of `import_evidence`, whose class depends on what it is given."""
    found = {}
    for name, path in (("qencode", QENCODE), ("benchmark", BENCHMARK)):
        result = ledger.import_evidence(path, ledger=name, jobs=1)
        found |= result_members(f"ledger.import_evidence[{name}]", [type(result)])
    return found
