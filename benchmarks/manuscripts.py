"""Measures how often the check of a manuscript cries wolf, and how often it finds a stale number.

Each folder of `papers/` has an invented paper and the frozen numbers that it prints, all written
out and not through macros. Each paper is checked as source, and as pdfLaTeX, Pandoc or Typst
compiles it. Run: python benchmarks/manuscripts.py [--list]
"""

import random
import shutil
import subprocess
import sys
import tempfile
import tomllib
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from tabulate import tabulate

from ledger.release import macros
from ledger.release.manuscripts import reading
from ledger.release.manuscripts.contents import Manuscript
from ledger.results import Row
from verifier.numbers import manuscripts
from verifier.numbers.typed_numbers import Finding, Item

PAPERS = Path(__file__).parent / "papers"
HISTORIES = 100
MOVES = 5


def forms(source: Path) -> Iterator[Path]:
    """Give a paper's source, and each form into which it is compiled."""
    yield source
    if source.suffix == ".typ":
        import typst

        typst.compile(source, output=source.with_suffix(".pdf"))
    elif source.suffix == ".tex":
        for _ in range(2):
            _run("pdflatex", "-interaction=nonstopmode", "-halt-on-error", source)
    else:
        _run("pandoc", "-o", "paper.docx", source)
    yield source.with_suffix(".docx" if source.suffix == ".md" else ".pdf")


def moved(value: Any, chance: random.Random) -> Any:
    """Change a value as a revised analysis might: up or down by 0.3% to 30%."""
    if isinstance(value, dict):
        return value | {"rows": [[moved(cell, chance) for cell in row] for row in value["rows"]]}
    if isinstance(value, str):
        return value
    new = value * (1 + chance.choice([-0.3, 0.3]) * 100 ** -chance.random())
    return round(new) if isinstance(value, int) else new


def judge(paper: Manuscript, rows: Sequence[Row], earlier: Mapping[str, Any]) -> list[Item]:
    return manuscripts.check([paper], manuscripts.Claims(rows, [earlier]))[1]


def measure(paper: Manuscript, rows: Sequence[Row]) -> list[object]:
    chance, plain = random.Random(13), judge(paper, rows, {})
    counts = Counter(item.status for item in plain)
    # The paper is right, and an earlier freeze gave another value for every one of its numbers.
    histories = ({r["name"]: moved(r["frozen"], chance) for r in rows} for _ in range(HISTORIES))
    alarms = [
        [i for i in judge(paper, rows, old) if i.status is Finding.STALE] for old in histories
    ]
    # One number has moved since the paper was typed, far enough to change its printed digits.
    outcomes = Counter[str]()
    for row in [*rows] * MOVES:
        now = [{**r, "frozen": moved(r["frozen"], chance)} if r is row else r for r in rows]
        name = row["name"]
        if macros.write(now, "latex") != macros.write(rows, "latex"):
            found = {i.status for i in judge(paper, now, {name: row["frozen"]}) if i.number == name}
            outcomes["stale" if Finding.STALE in found else name] += 1
    if "--list" in sys.argv:
        print(
            paper.path,
            [(i.text, i.number) for i in plain if i.status is not Finding.AGREES],
            sep="\n",
        )
        print("False alarms:", Counter((i.text, i.number) for found in alarms for i in found))
        print("Missed:", {name: n for name, n in outcomes.items() if name != "stale"}, end="\n\n")
    return [
        f"{len(rows) - counts[Finding.NOT_PRINTED]} of {len(rows)}",
        counts[Finding.NEAR_MISS],
        counts[Finding.NO_EVIDENCE],
        f"{sum(map(bool, alarms))} of {HISTORIES}",
        f"{outcomes['stale']} of {outcomes.total()}",
    ]


def main() -> None:
    table = []
    with tempfile.TemporaryDirectory() as scratch:
        for folder in sorted(Path(shutil.copytree(PAPERS, f"{scratch}/papers")).iterdir()):
            rows = tomllib.loads((folder / "numbers.toml").read_text("utf-8"))["number"]
            for path in forms(next(folder.glob("paper.*"))):
                table.append([folder.name, path.suffix, *measure(reading.read(path), rows)])
    headings = ["Paper", "Form", "Found", "Near misses", "No evidence", "False alarms", "Caught"]
    print(tabulate(table, headings, tablefmt="github"))


def _run(*command: str | Path) -> None:
    subprocess.run(command, cwd=Path(command[-1]).parent, check=True, capture_output=True)


if __name__ == "__main__":
    main()
