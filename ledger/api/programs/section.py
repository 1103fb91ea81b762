"""The programs section of the report: for each model, how many cells earned each verdict."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any

from ledger.api.programs.benchmarks import Benchmark
from ledger.formats.programs.cells import COMPONENTS, VERDICTS, Cell

_REPEATS = ("provider_errors", "signature_rates", "signature_range_pp", "signature_gwet_ac1")


def gather(found: Benchmark) -> dict[str, Any]:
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
    for model in unknown if stated else ():  # The page marks these as not recounted.
        model |= {v: found.stated[model["model"]][f"{v}_count"] for v in ("ordered", "parameter")}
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
