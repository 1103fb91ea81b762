"""Turns stopwatch readings into periods, and leaves out the trials that have no reading."""

import csv
from pathlib import Path

lines = ["length_m,period_s"]
for row in csv.DictReader(Path("data/timings.csv").read_text().splitlines()):
    if row["seconds"] != "NA":
        period = float(row["seconds"]) / int(row["swings"])
        lines.append(f"{float(row['length_cm']) / 100},{period:.5f}")
Path("build/periods.csv").write_text("\n".join(lines) + "\n")
