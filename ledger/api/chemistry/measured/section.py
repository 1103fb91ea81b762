"""The report's section on measured energies: each with its error bar, and a table of them all."""

from collections.abc import Mapping
from pathlib import Path

from ledger.api.chemistry import estimates
from ledger.api.chemistry.leaderboard.measured import rank_measured
from ledger.api.chemistry.leaderboard.problems import identified
from ledger.api.sources import Source
from ledger.kinds import ReportSection
from verifier.chemistry.measured import policy

_TEMPLATES = Path(__file__).parent / "templates"
_SHOWN = (
    *("id", "problem", "rank", "ansatz", "two_qubit_gates", "energy_ha", "gap_mha", "error_mha"),
    *("largest_gap_mha", "shots", "agrees_with_ideal"),
)


def section(source: Source, verdicts: Mapping[str, str]) -> ReportSection | None:
    """An estimate that failed its check is listed as failed, and is neither ranked nor charted."""
    rows = {row["id"]: row for row in source.query("select * from measurements order by record")}
    if not rows:
        return None
    circuits = [identified(row, source.read) for row in source.query("select * from entries")]
    sound = [row for name, row in rows.items() if verdicts.get(name) != "failed"]
    places = {place["id"]: place for place in rank_measured(sound, circuits)}
    failed = {n: {**row, "problem": row["molecule"]} for n, row in rows.items() if n not in places}
    entries = [
        {key: place.get(key) for key in _SHOWN}
        | {
            "ideal_gap_mha": 1000 * (place["ideal_energy_ha"] - place["reference_ha"]),
            "source": estimates.source(place),
            "corrections": estimates.corrections(place),
            "flags": ", ".join(estimates.flags(place)),
            "verdict": verdicts.get(name, "unchecked"),
        }
        for name, place in (places | failed).items()
    ]
    data = {"entries": entries, "interval_sigmas": policy.INTERVAL_SIGMAS}
    template, script = _TEMPLATES / "measured.html", _TEMPLATES / "measured.js"
    return ReportSection("measured", "Measured", template, data, script)
