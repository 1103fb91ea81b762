"""The numbers that a release states, each under the name of the metric that must give it.

A name is a key of the summary, such as `execution_count`, or has a model before it, such as
`<model>.execution_count`. No expected value is built in.
"""

import math
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import reduce
from typing import Any

from ledger.errors import LedgerError
from ledger.formats.programs import frozen
from ledger.formats.programs.cells import COMPONENTS
from ledger.formats.programs.layout import SPLITS
from ledger.formats.programs.release import Release

ROUNDING = 1e-12
"""Two orders of summing doubles may differ by this much. A count must be exact."""

_ASSEMBLY = {
    "models": "panel.models",
    "prompts": "panel.prompts",
    "cells": "panel.cells",
    "execution_count": "counts.E",
    "execution_rate": "rates.E",
    "assembly_count": "counts.A",
    "assembly_rate": "rates.A",
    "signature_count": "counts.M_sig",
    "signature_rate": "rates.M_sig",
    "es_gap_count": "gaps.ES_signature_count counts.E_without_M_sig",
    "es_gap_rate": "gaps.ES_signature_rate",
    "execution_to_assembly_attrition_count": "gaps.E_minus_A_count counts.E_without_A",
    "execution_to_assembly_attrition_rate": "gaps.E_minus_A_rate",
    "as_gap_count": "gaps.AS_signature_count",
    "as_gap_rate": "gaps.AS_signature_rate",
    "as_gap_share_of_es_gap": "gaps.AS_share_of_ES_signature_gap",
    "assembly_without_signature_count": "counts.A_without_M_sig",
    "signature_without_assembly_count": "counts.M_sig_without_A",
}
_ORDERED = {
    "models": "design.model_count",
    "prompts": "design.prompt_count",
    "cells": "design.cell_count",
    "target_signatures": "design.target_signature_count",
    "execution_count": "overall.report_executable",
    "signature_count": "overall.report_signature_matches",
    "ordered_count": "overall.ordered_wire_tape_given_signature.count",
    "parameter_count": "overall.parameter_aware_tape_given_signature.count",
}
_ORDERED_MODEL = {
    "execution_count": "executable",
    "signature_count": "signature_matches",
    "ordered_count": "ordered_wire_tape_matches",
    "parameter_count": "parameter_aware_tape_matches",
}
_ALL_PROMPTS = {
    "cells": "n",
    "execution_count": "execution_count",
    "execution_rate": "execution_rate",
    "signature_count": "structural_count",
    "signature_rate": "structural_rate",
    "es_gap_count": "execution_structure_gap_count",
    "executable_signature_disagreement_rate": "signature_wrong_given_execution",
}
_IDENTIFIABLE = {
    "identifiable_cells": "n",
    "identifiable_execution_count": "execution_count",
    "identifiable_execution_rate": "execution_rate",
    "identifiable_signature_count": "structural_count",
    "identifiable_signature_rate": "structural_rate",
    "identifiable_disagreement_count": "execution_structure_gap_count",
    "structural_hallucination_rate": "signature_wrong_given_execution",
}
_REPORT = {
    "cells": "rows",
    "execution_count": "execution_success",
    "assembly_count": "qasm3_export_success",
    "signature_count": "structural_all_match",
    **{f"{name}_count": name for name in COMPONENTS},
}
_AT_MOST = {"ordered_count": "signature_count", "parameter_count": "ordered_count"}
_SPLIT = {"rows": "rows", "groups": "groups", "signatures": "unique_target_signatures"}
_COHORTS = {f"{name}_prompts": f"{name}_prompt_count" for name in ("pilot", "extension")}
_REPEATS = ("mean_signature_rate", "signature_range_pp", "signature_gwet_ac1")


@dataclass(frozen=True)
class Claim:
    model: str
    """This is empty for a number about the whole release."""
    metric: str
    value: float | None
    stated_in: str

    @property
    def name(self) -> str:
        """Return the metric's name, after the model's if the number is about one model."""
        return f"{self.model}.{self.metric}" if self.model else self.metric

    def holds(self, recomputed: float | None) -> bool:
        """Check that a count is equal, or that |stated − recomputed| ≤ ROUNDING for a rate."""
        if self.value is None or recomputed is None:
            return self.value is recomputed
        if isinstance(recomputed, int):
            return self.value == recomputed
        return recomputed - ROUNDING <= self.value <= recomputed + ROUNDING


def stated(release: Release) -> Iterator[Claim]:
    """Yield every number that the release's reports, audits and manifests state."""
    place = release.place("assembly-audit")
    yield from _take(release.document("assembly-audit"), _ASSEMBLY, place)

    document, place = release.document("ordered-validation"), release.place("ordered-validation")
    yield from _take(document, _ORDERED, place)
    for row in _one_a_model(release, document["by_model"], place):
        yield from _take(row, _ORDERED_MODEL, place, row["model"])

    document, place = release.document("identifiability"), release.place("identifiability")
    yield Claim("", "identifiable_prompts", document["identifiable_prompt_count"], place)
    yield from _take(document["primary"], _ALL_PROMPTS, place)
    yield from _take(document["identifiable_sensitivity"], _IDENTIFIABLE, place)
    for row in _one_a_model(release, document["by_model"], place):
        yield from _take(row["full"], _ALL_PROMPTS, place, row["model"])
        yield from _take(row["identifiable"], _IDENTIFIABLE, place, row["model"])

    document, place = release.document("split-manifest"), release.place("split-manifest")
    yield from _take(document, {k: v for k, v in _COHORTS.items() if v in document}, place)
    for split in SPLITS:
        names = {f"{split}_{name}": key for name, key in _SPLIT.items()}
        yield from _take(document["split_counts"][split], names, place)

    for model, panel in release.panels.items():
        yield from _take(frozen.report(release, model)["summary"], _REPORT, panel.report, model)
    if release.has("repeats") or release.has("repeat-summary"):
        yield from _repeatability(release)


def impossible(
    unchecked: Sequence[Claim], recomputed: Mapping[tuple[str, str], float | None]
) -> Iterator[str]:
    """Check 0 ≤ parameter ≤ ordered ≤ signature, and total = Σ models, of counts taken on trust."""
    known = {**recomputed, **{(claim.model, claim.metric): claim.value for claim in unchecked}}
    for claim in unchecked:
        said = f"{claim.stated_in} gives {claim.name} as {claim.value}"
        most = known.get((claim.model, _AT_MOST[claim.metric]))
        if claim.value is None or most is None or not 0 <= claim.value <= most or claim.value % 1:
            yield f"{said}, which is impossible: {_AT_MOST[claim.metric]} is {most}"
        elif not claim.model:
            own = [v for (model, name), v in known.items() if model and name == claim.metric]
            if claim.value != (total := sum(value or 0 for value in own)):
                yield f"{said}, which is impossible: the models' counts add up to {total}"


def _repeatability(release: Release) -> Iterator[Claim]:
    """Yield the study's numbers. Its folder's name states its size, as models x prompts."""
    folder = release.place("repeats").split("/")[1]
    models, prompts = map(int, folder.rpartition("_")[2].split("x"))
    yield Claim("", "repeat_models", models, folder)
    yield Claim("", "repeat_prompts", prompts, folder)
    place = release.place("repeat-summary")
    rows = [row for _, row in frozen.table(release, "repeat-summary", ("model", *_REPEATS))]
    for row in _one_a_model(release, rows, place):
        rates = [key for key in row if key and key.startswith("run_") and "signature" in key]
        for metric in (*_REPEATS, *rates):
            yield Claim(row["model"], metric, _number(row[metric], place), place)
    if rates:
        yield Claim("", "repeat_runs", len(rates), place)
        yield Claim("", "repeat_rows", len(rates) * models * prompts, place)


def _number(text: str, place: str) -> float:
    with suppress(ValueError):
        if math.isfinite(value := float(text)):
            return value
    raise LedgerError(f"{place} has {text[:40]!r} where a number belongs")


def _take(document: Any, paths: Mapping[str, str], place: str, model: str = "") -> Iterator[Claim]:
    for metric, alternatives in paths.items():
        for path in alternatives.split():
            value = reduce(lambda inner, key: inner[key], path.split("."), document)
            yield Claim(model, metric, value, place)


def _one_a_model(release: Release, rows: list[Any], place: str) -> list[Any]:
    if sorted(row["model"] for row in rows) != sorted(release.panels):
        raise LedgerError(f"{place} does not have one row for each model of the roster")
    return rows
