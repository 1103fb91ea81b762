"""Times freezing and reproducing a CSV file of a million rows, beside DuckDB's own query of it.

Start-up is taken out of each by subtracting the same command on a file of ten rows.
Run: python benchmarks/tables.py
"""

import random
import shutil
import sys
import tempfile
from pathlib import Path

import timing

ROWS = 1_000_000
TRIALS = 5
QUERY = "select site, count(id), avg(x), max(y) from {} group by site order by site"
SUITE = f"""
[[table]]
name = "t"
file = "t.csv"
columns = {{ id = "BIGINT", site = "VARCHAR", x = "DOUBLE", y = "DOUBLE" }}
[[number]]
name = "by_site"
sql = "{QUERY.format("t")}"
table = true
"""
PEER = "import duckdb, sys; duckdb.connect(config={'threads': 1}).sql(sys.argv[1]).fetchall()"
COMMANDS = {
    "DuckDB": (sys.executable, "-c", PEER, QUERY.format("'t.csv'")),
    "freeze": (*timing.LEDGER, "freeze", "paper.toml", "--out", "release"),
    "reproduce": (*timing.LEDGER, "reproduce", "--release-dir", "release"),
}


def cpu_seconds(folder: Path, rows: int) -> dict[str, float]:
    """Give the least CPU time that each command took, with its child processes."""
    folder.mkdir()
    draw = random.Random(18).random
    with (folder / "t.csv").open("w") as file:
        file.write("id,site,x,y\n")
        file.writelines(f"{i},site{i % 50},{draw() * 100:.4f},{draw()}\n" for i in range(rows))
    (folder / "paper.toml").write_text(SUITE)
    timing.once([*timing.LEDGER, "add", "t.csv"], folder)
    times: dict[str, list[float]] = {name: [] for name in COMMANDS}
    for _ in range(TRIALS):
        shutil.rmtree(folder / "release", ignore_errors=True)
        for name, command in COMMANDS.items():
            times[name].append(timing.once(command, folder).cpu)
    return {name: min(found) for name, found in times.items()}


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        small = cpu_seconds(Path(scratch, "small"), 10)
        large = cpu_seconds(Path(scratch, "large"), ROWS)
    net = {name: large[name] - small[name] for name in COMMANDS}
    rows = [
        [name, f"{large[name]:.2f}", f"{net[name]:.2f}", f"{net[name] / net['DuckDB']:.1f}"]
        for name in COMMANDS
    ]
    timing.print_table(rows, ["Command", "CPU s", "Less start-up", "Ratio"])


if __name__ == "__main__":
    main()
