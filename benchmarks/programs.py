"""Checking a benchmark of programs, beside pqid-bench: python benchmarks/programs.py [DATA].

DATA holds release/ and SUBSET_MANIFEST.tsv, and derived/ with the cell audit as a .gz file.
pqid-bench cannot work without that audit, so it is timed on a copy that has one.
"""

import gzip
import json
import os
import random
import shutil
import sys
import tempfile
from pathlib import Path

from timing import LEDGER, median, once, peer, print_table

from ledger.release import manifest

AUDIT = "artifacts/analysis_154/pqid_bench_ordered_operand_cell_audit.jsonl"
FLAGS = ("execution", "assembly", "signature", "ordered_match", "parameter_match")


def with_cell_audit(data: Path, copy: Path) -> None:
    for name in manifest.survey(data / "release"):
        (copy / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(data / "release" / name, copy / name)
    (copy / AUDIT).write_bytes(gzip.decompress(next(data.glob("derived/*.gz")).read_bytes()))
    manifest.write(copy)


def write_cells(path: Path, models: int, prompts: int) -> None:
    chance = random.Random(0)
    with path.open("w") as file:
        for index in range(models * prompts):
            passed = chance.randrange(len(FLAGS) + 1)
            cell = {"model": f"model-{index // prompts}", "prompt_id": f"prompt-{index % prompts}"}
            print(json.dumps(cell | {f: n < passed for n, f in enumerate(FLAGS)}), file=file)


def main(data: Path, folder: Path) -> None:
    with_cell_audit(data, folder / "whole")
    write_cells(folder / "cells.jsonl", models=1000, prompts=1000)
    upstream, subset = peer("pqid-bench==1.2.1", "pqid-bench"), data / "release"
    listed = ["--manifest", data / "SUBSET_MANIFEST.tsv"]
    tasks = [
        ("`verify --full`, subset", ["verify", subset, "--full", *listed], False),
        ("`reproduce`, subset", ["reproduce", "--release-dir", subset, *listed], False),
        ("`verify --full`, with the cell audit", ["verify", "whole", "--full"], True),
        ("`reproduce`, with the cell audit", ["reproduce", "--release-dir", "whole"], True),
        ("`evaluate`, a million cells", ["evaluate", "--evaluations", "cells.jsonl"], True),
    ]
    rows = []
    for label, words, shared in tasks:
        ours = median(lambda w=words: once([*LEDGER, *w, "--format", "json"], folder))
        if not shared:
            rows.append([label, ours, "cannot run", ""])
            continue
        theirs = median(lambda w=words: once([upstream, *w], folder))
        reports = [json.loads(timing.output) for timing in (ours, theirs)]
        summaries = [report.get("summary", report) for report in reports]
        for key, value in summaries[1].items():
            if key.endswith(("_count", "_rate")) and summaries[0][key] != value:
                sys.exit(f"{label}: the two tools differ on {key}")
        rows.append([label, ours, theirs, f"{ours.cpu / theirs.cpu:.2f}"])
    print_table(rows, ["Task", "ledger", "pqid-bench 1.2.1", "Ratio of CPU times"])


if __name__ == "__main__":
    default = Path(os.environ.get("LEDGER_REFERENCE_DATA", Path(__file__).parents[2] / "shared"))
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(sys.argv[1] if sys.argv[1:] else default / "pqid").resolve(), Path(scratch))
