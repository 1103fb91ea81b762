"""Times `ledger run` on each simulator, as whole processes, and verifies every entry.

Name the simulators: python benchmarks/backends.py portable lightning.qubit lightning.gpu
"""

import json
import subprocess
import sys
import tempfile
from pathlib import Path

from timing import LEDGER, once, print_table

CASES = {
    "LiH, UCCSD": "--molecule LiH --ansatz uccsd",
    "N2, UCCSD": "--molecule N2 --ansatz uccsd",
    "H10, 2 ladders, 5 iterations": (
        "--molecule H10 --ansatz hea --reps 2 --multistart 1 --max-iter 5 --no-classical"
    ),
}


def measure(flags: str, backend: str) -> str:
    chosen = [] if backend == "portable" else ["--backend", backend]
    with tempfile.TemporaryDirectory() as home:
        work = Path(home) / "work"
        work.mkdir()
        timing = once([*LEDGER, "run", *flags.split(), *chosen, "--format", "json"], work, {})
        subprocess.run([*LEDGER, "verify", "--full"], cwd=work, capture_output=True, check=True)
    [entry] = json.loads(timing.output)["entries"]
    return f"{timing.wall:.1f} s, gap {entry['gap_mha']:.6g} mHa"


if __name__ == "__main__":
    backends = sys.argv[1:] or ["portable", "lightning.qubit"]
    rows = [[name, *(measure(flags, b) for b in backends)] for name, flags in CASES.items()]
    print_table(rows, ["Case", *backends])
