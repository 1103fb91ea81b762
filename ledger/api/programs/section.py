"""The programs section of the report: for each model, how many cells earned each verdict."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from ledger.api.programs.benchmarks import Benchmark, benchmark, benchmark_in
from ledger.api.sources import Source
from ledger.formats.programs.cells import COMPONENTS, VERDICTS, Cell
from ledger.kinds import ReportSection
from ledger.results import Row

_TEMPLATE = Path(__file__).parent / "templates" / "programs.html"
_REPEATS = ("provider_errors", "signature_rates", "signature_range_pp", "signature_gwet_ac1")


def of_source(source: Source, standings: Mapping[str, str]) -> ReportSection | None:
    return _section(benchmark_in(source))


def of_folder(folder: Path, manifest: Path | None) -> ReportSection | None:
    return _section(benchmark(folder, manifest=manifest))


def _section(found: Benchmark | None) -> ReportSection | None:
    if not found or not found.cells:
        return None
    script = _TEMPLATE.with_suffix(".js")
    return ReportSection("programs", "Programs", _TEMPLATE, gather(found), script)


def gather(found: Benchmark) -> Row:
    by_model = defaultdict(list)
    for cell in found.cells:
        by_model[cell.model].append(cell)
    repeats = {row["model"]: {key: row[key] for key in _REPEATS} for row in found.repeatability}
    models: list[dict[str, Any]] = [
        _counts(cells) | {"model": model, "repeats": repeats.get(model)}
        for model, cells in by_model.items()
    ]
    unknown = [model for model in models if model["ordered"] is None]
    stated = bool(unknown) and all(model["model"] in found.stated for model in unknown)
    if stated:  # The page marks these as not recounted.
        for model in unknown:
            counts = found.stated[model["model"]]
            model |= {"ordered": counts["ordered_count"], "parameter": counts["parameter_count"]}
    return {
        "models": sorted(models, key=lambda m: (-m["signature"] / m["cells"], m["model"])),
        "prompts": len({cell.prompt_id for cell in found.cells}),
        "stated": stated,
        "repeated": bool(repeats),
    }


def _counts(cells: Sequence[Cell]) -> dict[str, Any]:
    """A count is None, never 0, where a verdict was not recorded."""
    counts: dict[str, Any] = {"provider": cells[0].provider or "unknown", "cells": len(cells)}
    for name in (*VERDICTS, *COMPONENTS):
        flags = [getattr(cell, name) for cell in cells]
        counts[name] = None if None in flags else sum(flags)
    return counts
