"""Times `ledger` beside QEncode and PySCF, as whole one-thread processes, and prints a table.

    python benchmarks/vqe.py --snapshot snapshots/NAME     # every row; QEncode takes half an hour
    python benchmarks/vqe.py h2 lih h10                    # chosen rows

QEncode is installed into benchmarks/.peers/qencode at first need.
"""

import argparse
import json
import re
import sys
import tempfile
from collections.abc import Callable, Sequence
from functools import cache, partial
from pathlib import Path

from timing import LEDGER, Timing, median, once, peer, print_table

ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")

WRITE_H10 = """
import sys
from ledger.formats.chemistry import catalogue, codec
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


def afresh(command: Sequence[str | Path], **variables: str) -> Timing:
    """Time a command once in an empty folder, which has no ledger and no key."""
    with tempfile.TemporaryDirectory() as home:
        (Path(home) / "work").mkdir()
        return once(command, Path(home) / "work", ONE_THREAD | variables)


def timed(command: Sequence[str | Path]) -> Timing:
    return median(lambda: afresh(command))


def flags(molecule: str, ansatz: str) -> list[str]:
    orbitals = "casscf" if ansatz == "adapt" else "hf"
    chosen = f"--molecule {molecule} --mapping jw --ansatz-type {ansatz} --orbital-opt {orbitals}"
    return ["run", *chosen.split()]


@cache
def qencode(molecule: str, ansatz: str) -> Timing:
    program = peer("qencode-benchmark==4.5.0", "qencode")
    overrides = ["--out-dir", "out", "--allow-dirty", "--allow-env-drift", "--no-colour"]
    return timed([program, *flags(molecule, ansatz), *overrides])


def versus(molecule: str, ansatz: str, target: int) -> list[str]:
    ours = timed([*LEDGER, *flags(molecule, ansatz), "--format", "json"])
    theirs = qencode(molecule, ansatz)
    our_gap = json.loads(ours.output)["entries"][0]["gap_mha"]
    their_gap = 1000 * float(re.findall(r"CASCI\| gap: +(\S+) Ha", theirs.output)[-1])
    return [
        f"{molecule} {ansatz.upper()}",
        f"{ours}, gap {our_gap:.2g} mHa",
        f"QEncode: {theirs}, gap {their_gap:.2g} mHa",
        *judged(
            ours, theirs, f"{target}×", theirs.wall >= target * ours.wall and our_gap <= their_gap
        ),
    ]


def optimiser_alone() -> list[str]:
    with tempfile.NamedTemporaryFile("w") as integrals:
        print(afresh([sys.executable, "-c", WRITE_H10]).output, file=integrals, flush=True)
        ours = timed([sys.executable, "-c", OPTIMISE_H10, integrals.name])
    theirs, gap = timed([sys.executable, "-c", PYSCF_H10]), float(ours.output)
    met = ours.wall <= 2 * theirs.wall and ours.megabytes < 2000 and gap < 1.6
    return [
        "H10 ADAPT, optimiser alone",
        f"{ours}, gap {gap:.3g} mHa",
        f"PySCF's CASSCF: {theirs}",
        *judged(ours, theirs, "0.5×, 2 GB", met),
    ]


def verify(snapshot: Path) -> list[str]:
    ours = timed([*LEDGER, "verify", snapshot, "--full", "--jobs", "1"])
    theirs = qencode("LiH", "uccsd")
    met = ours.wall < theirs.wall and ours.megabytes < 2000
    work = "`verify --full`, one core"
    return [
        work,
        str(ours),
        f"QEncode's LiH UCCSD: {theirs}",
        *judged(ours, theirs, "1×, 2 GB", met),
    ]


def reproduce(snapshot: Path) -> list[str]:
    ours = timed([*LEDGER, "reproduce", "--release-dir", snapshot])
    return ["`reproduce`", str(ours), "", *judged(ours, None, "1 s", ours.wall < 1)]


def first_run() -> list[str]:
    command = [*LEDGER, *flags("N2", "adapt")]
    with tempfile.TemporaryDirectory() as empty:
        cold = afresh(command, NUMBA_CACHE_DIR=empty)
    compiling = f"{cold.cpu - timed(command).cpu:.1f} CPU s of it compiling"
    return ["N2 ADAPT, first run", f"{cold}; {compiling}", "", "", "", ""]


def judged(ours: Timing, theirs: Timing | None, target: str, met: bool) -> list[str]:
    ratios = f"{theirs.wall / ours.wall:.1f}× ({theirs.cpu / ours.cpu:.1f}× CPU)" if theirs else ""
    return [ratios, target, "met" if met else "MISSED"]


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
    parser.add_argument("--snapshot", type=Path, help="the snapshot to verify and to reproduce")
    arguments = parser.parse_args()
    possible = [name for name in rows if arguments.snapshot or name not in ("verify", "reproduce")]
    if impossible := set(arguments.rows) - set(possible):
        parser.error(f"these rows are unknown, or need --snapshot: {', '.join(impossible)}")

    afresh([*LEDGER, "doctor"])  # This fills Numba's cache and Python's.
    table = []
    for name in arguments.rows or possible:
        table.append(rows[name]())
        print(" | ".join(table[-1]), file=sys.stderr)
    print_table(table, ["Work", "ledger", "Peer", "Speed-up", "Target", "Result"])


if __name__ == "__main__":
    main()
