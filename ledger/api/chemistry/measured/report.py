"""The report that `submit` and `run` return for measured energies."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from ledger.api.chemistry.estimates import facts, flags, gap
from ledger.api.chemistry.run.report import RunReport
from ledger.output.text import count
from ledger.results import Row, Section
from ledger.versions import Versions
from verifier.chemistry.measured import policy


@dataclass(frozen=True, kw_only=True)
class MeasuredReport(RunReport):
    """Its `entries` are what was asked for: circuits for `run`, and estimates for `submit`."""

    measurements: Sequence[Row]
    """These are rows of the table `measurements`."""

    def data(self) -> dict[str, Any]:
        return super().data() | {"measurements": [dict(row) for row in self.measurements]}

    def rows(self) -> Sequence[Row]:
        return self.measurements

    def versions(self) -> Versions:
        if self.entries != self.measurements:
            return super().versions()
        return Versions("measured", evaluator_version=policy.VERSION)

    def sections(self) -> Sequence[Section]:
        circuits = super().sections() if self.entries != self.measurements else []
        if len(self.measurements) == 1:
            shown = Section(lines=[self.measurements[0]["id"], *facts(self.measurements[0])])
        else:
            shown = Section(rows=list(map(_in_brief, self.measurements)))
        energies = count(len(self.measurements), "measured energy", "measured energies")
        closing = f"The ledger holds {energies}, recomputed from the counts."
        return [*circuits, shown, Section(lines=[closing])]


def _in_brief(row: Row) -> Row:
    return {
        "circuit": row["entry_id"],
        "two-qubit gates": row["two_qubit_gates"],
        "measured gap/mHa": gap(row),
        "as ideal": "yes" if row["agrees_with_ideal"] else "no",
        "flags": ", ".join(flags(row)),
        "entry": row["estimate_sha256"][:12],
    }
