"""Times `ledger` beside QEncode and PySCF, as whole one-thread processes, and prints a table.

    python benchmarks/vqe.py --snapshot snapshots/NAME     # every row; QEncode takes a quarter hour
    python benchmarks/vqe.py h2 lih h10                    # chosen rows

QEncode is installed into benchmarks/.peers/qencode at first need.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache, partial
from pathlib import Path

from tabulate import tabulate

from ledger import environment

PEER = Path(__file__).resolve().parent / ".peers" / "qencode"
LEDGER = (sys.executable, "-m", "ledger")
REPEAT_SECONDS = 15
MOST_REPEATS = 5
ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")

WRITE_H10 = """
import sys
from ledger.vqe import catalogue, codec
from producers.chemistry.steps import perform
made = perform("vqe/integrals", {}, {"molecule.json": codec.dump(catalogue.find("H10").molecule)})
sys.stdout.buffer.write(made.outputs["integrals.json"])
"""
OPTIMISE_H10 = """
import json, sys
from producers.chemistry.steps import perform
integrals = open(sys.argv[1], "rb").read()
search = {"ansatz": "adapt", "target_mha": 1.6}
made = perform("vqe/optimise", search, {"integrals.json": integrals})
energy = json.loads(made.outputs["trace.json"])["energies_ha"][-1]
print(1000 * (energy - json.loads(integrals)["reference_ha"]))
"""
PYSCF_H10 = """
from pyscf import gto, mcscf, scf
chain = gto.M(atom=[("H", (0, 0, z)) for z in range(10)], basis="cc-pvdz", verbose=0)
mcscf.CASSCF(scf.RHF(chain).run(), 10, 10).run()
"""

ReadGap = Callable[[str, Path], float]
"""A process's output and working folder to its gap in mHa."""


@dataclass(frozen=True)
class Timing:
    wall: float
    cpu: float
    megabytes: float
    output: str
    gap_mha: float | None = None

    def __str__(self) -> str:
        gap = "" if self.gap_mha is None else f", gap {self.gap_mha:.2g} mHa"
        return f"{self.wall:.2f} s ({self.cpu:.2f} CPU), {self.megabytes:,.0f} MB{gap}"


def time_once(
    command: Sequence[str], gap: ReadGap | None = None, variables: Mapping[str, str] | None = None
) -> Timing:
    """In an empty folder, with no ledger and no key."""
    with tempfile.TemporaryDirectory() as folder, tempfile.TemporaryFile("w+") as errors:
        own = {k: v for k, v in os.environ.items() if not k.startswith(("LEDGER_", "PYTHONDONT"))}
        own |= {**ONE_THREAD, "XDG_CONFIG_HOME": folder, **(variables or {})}
        started = time.perf_counter()
        with subprocess.Popen(
            command, cwd=folder, env=own, stdout=subprocess.PIPE, stderr=errors, text=True
        ) as process:
            output = process.stdout.read() if process.stdout else ""
            _, status, usage = os.wait4(process.pid, 0)
        wall, cpu = time.perf_counter() - started, usage.ru_utime + usage.ru_stime
        if status:
            errors.seek(0)
            sys.exit(f"{' '.join(command)} failed:\n{output[-2000:]}{errors.read()[-2000:]}")
        timing = Timing(wall, cpu, usage.ru_maxrss / 1024, output)
        return replace(timing, gap_mha=gap(output, Path(folder))) if gap else timing


def median(command: Sequence[str], gap: ReadGap | None = None) -> Timing:
    timings = [time_once(command, gap)]
    while len(timings) < MOST_REPEATS and sum(t.wall for t in timings) < REPEAT_SECONDS:
        timings.append(time_once(command, gap))
    return sorted(timings, key=lambda timing: timing.wall)[(len(timings) - 1) // 2]


def flags(molecule: str, ansatz: str) -> list[str]:
    orbitals = "casscf" if ansatz == "adapt" else "hf"
    chosen = f"--molecule {molecule} --mapping jw --ansatz-type {ansatz} --orbital-opt {orbitals}"
    return ["run", *chosen.split()]


@cache
def qencode(molecule: str, ansatz: str) -> Timing:
    def gap(output: str, folder: Path) -> float:
        (entry,) = (folder / "out").glob("[!.]*.json")
        return 1000 * float(
            json.loads(entry.read_text())["results"]["quality"]["abs_vqe_exact_gap"]
        )

    program = PEER / "bin" / "qencode"
    if not program.exists():
        subprocess.run([sys.executable, "-m", "venv", PEER], check=True)
        install = ["-m", "pip", "install", "--quiet", "qencode-benchmark==4.5.0"]
        subprocess.run([PEER / "bin" / "python", *install], check=True)
    overrides = ["--out-dir", "out", "--allow-dirty", "--allow-env-drift"]
    return median([str(program), *flags(molecule, ansatz), *overrides], gap)


def versus(molecule: str, ansatz: str, target: int) -> list[str]:
    def gap(output: str, folder: Path) -> float:
        return float(json.loads(output)["entries"][0]["gap_mha"])

    ours = median([*LEDGER, *flags(molecule, ansatz), "--format", "json"], gap)
    theirs = qencode(molecule, ansatz)
    no_worse = (ours.gap_mha or 0) <= (theirs.gap_mha or 0)
    met = theirs.wall >= target * ours.wall and no_worse
    return row(f"{molecule} {ansatz.upper()}", ours, ("QEncode", theirs), f"{target}×", met)


def optimiser_alone() -> list[str]:
    with tempfile.NamedTemporaryFile("w") as integrals:
        print(time_once([sys.executable, "-c", WRITE_H10]).output, file=integrals, flush=True)
        command = [sys.executable, "-c", OPTIMISE_H10, integrals.name]
        ours = median(command, lambda output, folder: float(output))
    theirs = median([sys.executable, "-c", PYSCF_H10])
    met = ours.wall <= 2 * theirs.wall and ours.megabytes < 2000 and (ours.gap_mha or 0) < 1.6
    return row("H10 ADAPT, optimiser alone", ours, ("PySCF CASSCF", theirs), "0.5×, 2 GB", met)


def verify(snapshot: Path) -> list[str]:
    ours = median([*LEDGER, "verify", str(snapshot), "--full", "--jobs", "1"])
    theirs = qencode("LiH", "uccsd")
    met = ours.wall < theirs.wall and ours.megabytes < 2000
    return row("`verify --full`, one core", ours, ("QEncode LiH UCCSD", theirs), "1×, 2 GB", met)


def reproduce(snapshot: Path) -> list[str]:
    ours = median([*LEDGER, "reproduce", "--release-dir", str(snapshot)])
    return row("`reproduce`", ours, None, "1 s", ours.wall < 1)


def first_run() -> list[str]:
    command = [*LEDGER, *flags("N2", "adapt")]
    with tempfile.TemporaryDirectory() as empty:
        cold = time_once(command, variables={"NUMBA_CACHE_DIR": empty})
    compiling = f"of which {cold.wall - median(command).wall:.1f} s compiling"
    return ["N2 ADAPT, first run", f"{cold}, {compiling}", "", "", "", ""]


def row(
    work: str, ours: Timing, peer: tuple[str, Timing] | None, target: str, met: bool
) -> list[str]:
    beside = ["", ""]
    if peer:
        name, theirs = peer
        ratios = f"{theirs.wall / ours.wall:.1f}× ({theirs.cpu / ours.cpu:.1f}× CPU)"
        beside = [f"{name}: {theirs}", ratios]
    return [work, str(ours), *beside, target, "yes" if met else "no"]


def main() -> None:
    rows: dict[str, Callable[[], list[str]]] = {
        "h2": partial(versus, "H2", "uccsd", 2),
        "lih": partial(versus, "LiH", "uccsd", 15),
        "n2": partial(versus, "N2", "adapt", 50),
        "h8": partial(versus, "H8", "adapt", 100),
        "h10": optimiser_alone,
        "verify": lambda: verify(arguments.snapshot.resolve()),
        "reproduce": lambda: reproduce(arguments.snapshot.resolve()),
        "compile": first_run,
    }
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("rows", nargs="*", metavar="ROW", help=", ".join(rows))
    parser.add_argument("--snapshot", type=Path, help="for the rows verify and reproduce")
    arguments = parser.parse_args()
    possible = [name for name in rows if arguments.snapshot or name not in ("verify", "reproduce")]
    if impossible := set(arguments.rows) - set(possible):
        parser.error(f"unknown, or in need of --snapshot: {', '.join(impossible)}")

    time_once([*LEDGER, "doctor"])  # Fills Numba's cache and Python's.
    table = []
    for name in arguments.rows or possible:
        table.append(rows[name]())
        print(" | ".join(table[-1]), file=sys.stderr)
    print(tabulate(table, ["Work", "ledger", "Peer", "Speed-up", "Target", "Met"], "github"))
    machine = environment.describe()
    print(f"\n{machine['cpu']}, {os.cpu_count()} cores, Python {machine['python']}.")


if __name__ == "__main__":
    main()
