"""The report that `submit` and `run` return for bounds."""

from collections.abc import Sequence
from dataclasses import dataclass

from ledger.api.chemistry.run.report import RunReport
from ledger.api.chemistry.state.describing import METHODS, facts
from ledger.output.text import count
from ledger.results import Row, Section
from ledger.versions import Versions
from verifier.chemistry.state import policy

_NOTICEABLE_MHA = 0.001


@dataclass(frozen=True, kw_only=True)
class BoundReport(RunReport):
    """Its entries are rows of the table `bounds`. An SQD entry comes before its controls."""

    def versions(self) -> Versions:
        return Versions("bound", evaluator_version=policy.VERSION)

    def sections(self) -> Sequence[Section]:
        if self.planned:
            return super().sections()
        if len(self.entries) == 1:
            shown = Section(lines=[self.entries[0]["id"], *facts(self.entries[0])])
        else:
            shown = Section(rows=[_in_brief(entry) for entry in self.entries])
        new = len(self.entries) - self.reused
        lines = list(filter(None, (compare(entry, self.entries) for entry in self.entries)))
        if new:
            lines.append(f"Verified and recorded {count(new, 'upper bound')}.")
        if self.reused:
            lines.append(f"Reused {count(self.reused, 'recorded upper bound')}.")
        return [shown, Section(lines=[*lines, *(f"Wrote {path}." for path in self.files)])]


def compare(sampled: Row, rows: Sequence[Row]) -> str:
    """Say how an SQD bound fares against its controls among `rows`. Without any, say nothing."""
    controls = [
        row
        for row in rows
        if row["control_of"] == sampled["entry_sha256"]
        and row["problem_sha256"] == sampled["problem_sha256"]
        and (sampled["method"], row["method"]) in (("sqd", "uniform"), ("sqd", "sci"))
    ]
    verdicts = []
    for control in controls:
        gain = 1000 * (control["energy_ha"] - sampled["energy_ha"])
        side = f"{abs(gain):.3f} mHa {'below' if gain > 0 else 'above'}"
        name = "uniform random samples" if control["method"] == "uniform" else "selected CI"
        if control["determinants"] != sampled["determinants"]:
            name += f" (which reached {count(control['determinants'], 'determinant')})"
        verdicts.append(f"{side if abs(gain) >= _NOTICEABLE_MHA else 'level with'} {name}")
    if not controls:
        return ""
    size = count(sampled["determinants"], "determinant")
    return f"With {size}, the samples' bound is {', and '.join(verdicts)}."


def _in_brief(entry: Row) -> Row:
    gap = {} if entry["gap_mha"] is None else {"gap/mHa": f"{entry['gap_mha']:.4f}"}
    return {
        "molecule": entry["molecule"],
        "method": METHODS[entry["method"]],
        "upper bound/Ha": f"{entry['energy_ha']:.9f}",
        **gap,
        "determinants": f"{entry['determinants']:,}",
        "<S^2>": f"{entry['spin_squared']:.6f}",
        "entry": entry["entry_sha256"][:12],
    }
