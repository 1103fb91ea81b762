"""Where PQID-Bench keeps each part of a release."""

import re
from collections.abc import Collection
from pathlib import Path

SPLITS = ("train", "validation", "test")
CITATION = "CITATION.cff"

_ANALYSIS = "artifacts/analysis_*/pqid_bench_"
_REPEATS = "artifacts/stochastic_repeatability_*x*/consolidated/analysis/pqid_bench_stochastic_"
PLACES = {
    "prompts": "artifacts/test_split_*/pqid_bench_external_generation_prompts_*.jsonl",
    "split-manifest": "artifacts/test_split_*/pqid_bench_split_*_manifest.json",
    "assembly-audit": _ANALYSIS + "operational_assembly_layer_audit.json",
    "ordered-validation": _ANALYSIS + "ordered_operand_validation.json",
    "identifiability": _ANALYSIS + "prompt_identifiability_sensitivity.json",
    "cell-audit": _ANALYSIS + "ordered_operand_cell_audit.jsonl",
    "repeats": _REPEATS + "repeatability_cell_outcomes.csv",
    "repeat-summary": _REPEATS + "repeatability_model_summary.csv",
    **{split: f"data/splits/{split}.jsonl" for split in SPLITS},
}
"""In these paths, `*` stands for a number. A JSON part follows the schema `programs-<part>`."""


def is_checkout(folder: Path) -> bool:
    """Say whether a folder has this layout. A damaged release counts, so that it is checked."""
    marks = ("artifacts/test_split_[0-9]*/pqid_bench_*", "artifacts/analysis_[0-9]*/pqid_bench_*")
    return any(any(folder.glob(mark)) for mark in marks)


def find(names: Collection[str], part: str) -> list[str]:
    pattern = re.compile(re.escape(PLACES[part]).replace(r"\*", "[0-9]+"))
    return sorted(filter(pattern.fullmatch, names))


def from_artifacts(path: str) -> str:
    """Strip from a recorded path the folder that held the release on its author's machine."""
    path = path.replace("\\", "/")
    return path[max(path.find("artifacts/"), 0) :]
