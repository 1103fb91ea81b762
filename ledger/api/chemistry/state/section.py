"""The report's section on upper bounds: energy against size, the controls, and every bound."""

from collections.abc import Mapping
from pathlib import Path

from ledger.api.chemistry.leaderboard.bounds import rank_bounds
from ledger.api.chemistry.leaderboard.ranks import rank
from ledger.api.chemistry.state.describing import METHODS
from ledger.api.chemistry.state.report import compare
from ledger.api.sources import Source
from ledger.kinds import ReportSection

_TEMPLATES = Path(__file__).parent / "templates"
_SHOWN = (
    *("id", "method", "energy_ha", "determinants", "spin_squared", "reference_ha", "gap_mha"),
    *("tier", "published_ha", "published_source", "alpha_electrons", "beta_electrons"),
)


def section(source: Source, verdicts: Mapping[str, str]) -> ReportSection | None:
    """A bound that failed its check is listed as failed, and is neither ranked nor charted."""
    rows = {row["id"]: row for row in source.query("select * from bounds order by record")}
    if not rows:
        return None
    sound = [row for row in rows.values() if verdicts.get(row["id"]) != "failed"]
    circuits = [
        e for e in source.query("select * from entries") if verdicts.get(e["id"]) != "failed"
    ]
    places = rank_bounds(sound, rank(circuits), source.read, every_entry=True)
    ranked = {place["id"]: place for place in places if place["board"] == "bounds"}
    failed = {
        name: {"problem": row["molecule"], "rank": None}
        for name, row in rows.items()
        if name not in ranked
    }
    entries = [
        {key: {**rows.get(name, {}), **place}.get(key) for key in (*_SHOWN, "problem", "rank")}
        | {"verdict": verdicts.get(name, "unchecked")}
        for name, place in (ranked | failed).items()
    ]
    comparisons = [
        {"problem": ranked[row["id"]]["problem"], "text": text}
        for row in sound
        if (text := compare(row, sound))
    ]
    data = {"entries": entries, "comparisons": comparisons, "methods": METHODS}
    return ReportSection(
        "bounds", "Bounds", _TEMPLATES / "bounds.html", data, _TEMPLATES / "bounds.js"
    )
