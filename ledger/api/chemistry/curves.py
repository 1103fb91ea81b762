"""The curves of the report: each scan's energies and their errors along its coordinate."""

from collections import defaultdict
from collections.abc import Iterable

from ledger.formats.chemistry.identity import problem_key, state_label
from ledger.results import Row

_PLOTTED = ("id", "ansatz", "coordinate", "energy_ha", "reference_ha", "hf_ha", "gap_mha")


def curves(entries: Iterable[Row]) -> list[Row]:
    """Group rows of `entries` into curves of two or more points. Failed entries are left out."""
    grouped = defaultdict(list)
    for row in entries:
        if row["coordinate"] is not None and row["verdict"] == "verified":
            either_state = problem_key({**row, "excited_state": False})
            grouped[row["curve"], either_state, row["irrep"], row["root"]].append(row)
    return [
        _curve(sorted(rows, key=lambda row: (row["coordinate"], row["gap_mha"])))
        for rows in grouped.values()
        if len({row["coordinate"] for row in rows}) > 1
    ]


def _curve(rows: list[Row]) -> Row:
    first = rows[0]
    shared = set.intersection(*(set(row["coordinates"].split(", ")) for row in rows))
    state = state_label({**first, "excited_state": all(row["excited_state"] for row in rows)})
    space = f"({first['active_electrons']},{first['active_orbitals']}) {first['orbitals']}"
    return {
        "title": ", ".join([first["curve"], first["basis"], space, state, *sorted(shared)]),
        "variable": first["coordinate_name"],
        "points": [{key: row[key] for key in (*_PLOTTED, "excited_state")} for row in rows],
    }
