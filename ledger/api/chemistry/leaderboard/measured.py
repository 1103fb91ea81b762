"""The leaderboard of measured energies.

An estimate is no bound, and few shots can land near the exact energy by luck. So each is ranked by
the far end of its 95% interval, and one that the verifier flags has no rank.
"""

from collections import defaultdict
from collections.abc import Iterable, Sequence

from ledger.api.chemistry import estimates
from ledger.api.chemistry.leaderboard.problems import problems
from ledger.results import Row
from verifier.chemistry.measured import policy

MEASURED_RULES = {
    "measured": "Energies from counts, ± one standard error, by the far end of the 95% interval. "
    "Their source is recorded, and not proven."
}


def rank_measured(measurements: Iterable[Row], entries: Sequence[Row]) -> list[Row]:
    """Return the place of each measurement of one of these entries. Simulations rank apart."""
    labels = {row["entry_sha256"]: label for label, rivals in problems(entries) for row in rivals}
    boards: dict[str, dict[str, Row]] = defaultdict(dict)
    for row in measurements:
        if label := labels.get(row["entry_sha256"]):
            if row["source"] == "simulated":
                label += f", {estimates.source(row)}"
            error = max(row["error_ha"], row["ideal_error_ha"])
            far = 1000 * policy.largest_gap_ha(row["energy_ha"], error, row["reference_ha"])
            boards[label][row["id"]] = {**row, "largest_gap_mha": far}
    places: list[Row] = []
    for label in sorted(boards, key=str.casefold):
        rivals = sorted(
            boards[label].values(),
            key=lambda row: (bool(estimates.flags(row)), row["largest_gap_mha"], row["id"]),
        )
        gaps = [row["largest_gap_mha"] for row in rivals]
        for row in rivals:
            rank = None if estimates.flags(row) else gaps.index(row["largest_gap_mha"]) + 1
            own = {column: value for column, value in row.items() if column != "record"}
            places.append({"board": "measured", "problem": label, "rank": rank, **own})
    return places


def in_brief(place: Row) -> Row:
    """Return a place as a person reads it."""
    remarks = {
        "device": place["device"] and estimates.source(place),
        "corrections": estimates.corrections(place),
        "flags": ", ".join(estimates.flags(place)),
    }
    return {
        "problem": place["problem"],
        "rank": place["rank"],
        "ansatz": place["ansatz"],
        "two-qubit": place["two_qubit_gates"],
        "gap/mHa": estimates.gap(place),
        "shots": f"{place['shots']:,}",
        "as ideal": "yes" if place["agrees_with_ideal"] else "no",
        "entry": place["estimate_sha256"][:12],
        **{heading: text for heading, text in remarks.items() if text},
    }
