"""The leaderboards of upper bounds: the lowest for each problem, and energy against size.

Bounds and VQE entries solve the same problem if their integrals are the same numbers.
"""

import math
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from functools import cache

from ledger.errors import LedgerError
from ledger.formats.chemistry.ids import basis_label
from ledger.kinds import Read
from ledger.results import Row

BOUND_RULES = {
    "bounds": "Upper bounds, lowest first, with any VQE entry on the same integrals.",
    "determinants": "Upper bounds by the size of their state. No smaller state beats one marked *.",
}
_COLUMNS = (
    *("id", "molecule", "basis", "orbitals", "method", "energy_ha", "determinants", "spin_squared"),
    *("reference_ha", "gap_mha", "tier", "published_ha", "control_of", "entry_sha256"),
)
_DECIMALS = 9  # The verifier holds an energy to 1e-9 Ha and no closer.
_SAME_HA = 1e-6


def rank_bounds(
    bounds: Iterable[Row], vqe_places: Sequence[Row], read: Read, *, every_entry: bool = False
) -> list[Row]:
    """Return the places on both boards. `vqe_places` are those that `ranks.rank` gave."""
    problems: dict[str, dict[str, Row]] = defaultdict(dict)
    for row in bounds:
        problems[row["problem_sha256"]][row["entry_sha256"]] = row
    circuits = _circuits(vqe_places, problems, read) if problems else {}
    rivals: dict[str, list[Row]] = defaultdict(list)
    for digest, label in _labels(problems, circuits, vqe_places).items():
        rivals[label] += [*problems[digest].values(), *circuits.get(digest, {}).values()]
    places = [
        {"board": board, "problem": label, **{name: row.get(name) for name in _COLUMNS}, **standing}
        for label in sorted(rivals, key=str.casefold)
        for board, row, standing in _boards(rivals[label], every_entry)
    ]
    return sorted(places, key=lambda place: place["board"])


def in_brief(place: Row) -> Row:
    """Return a place as a person reads it."""
    size = "" if place["determinants"] is None else f"{place['determinants']:,}"
    published = place["published_ha"]
    return {
        "problem": place["problem"],
        "rank": place["rank"],
        "method": place["method"],
        "upper bound/Ha": f"{place['energy_ha']:.9f}" + (" *" if place.get("on_front") else ""),
        "determinants": size,
        **({} if place["gap_mha"] is None else {"gap/mHa": f"{place['gap_mha']:.6f}"}),
        **({} if published is None else {"published (not checked)": published}),
        "entry": place["entry_sha256"][:12],
    }


def _energy(row: Row) -> float:
    return round(float(row["energy_ha"]), _DECIMALS)


def _boards(rivals: Sequence[Row], every_entry: bool) -> Iterator[tuple[str, Row, Row]]:
    ordered = sorted(
        rivals, key=lambda row: (_energy(row), row.get("determinants") or 0, row["id"])
    )
    best: dict[str, Row] = {}
    for row in ordered:
        is_own_method = every_entry or row["method"].endswith("submitted")
        best.setdefault(row["id"] if is_own_method else row["method"], row)
    energies = list(map(_energy, best.values()))
    for row in best.values():
        yield "bounds", row, {"rank": energies.index(_energy(row)) + 1}

    states = [row for row in ordered if row.get("determinants")]
    energies, lowest = list(map(_energy, states)), math.inf
    for row in sorted(states, key=lambda row: row["determinants"]):
        rank = energies.index(_energy(row)) + 1
        yield "determinants", row, {"rank": rank, "on_front": _energy(row) < lowest}
        lowest = min(lowest, _energy(row))


def _circuits(
    places: Sequence[Row], problems: Mapping[str, Mapping[str, Row]], read: Read
) -> dict[str, dict[str, Row]]:
    """Return this ledger's VQE entries by the digest of their problem, each with a true bound.

    An entry on an excited state is no rival. One that rotated an FCIDUMP's orbitals still is.
    """
    from ledger.formats.chemistry import codec
    from ledger.formats.chemistry.documents import Molecule
    from ledger.formats.chemistry.state.integrals import load_integrals, problem_sha256

    @cache
    def file_of(molecule_sha256: str) -> str | None:
        with suppress(LedgerError):
            return codec.load(Molecule, read(molecule_sha256)).fcidump_sha256
        return None

    @cache
    def problem_of(integrals_sha256: str) -> str:
        return problem_sha256(load_integrals(integrals_sha256, read))

    by_file = {
        file: digest
        for digest, rows in sorted(problems.items())
        for row in rows.values()
        if (file := file_of(row["molecule_sha256"]))
    }
    found: dict[str, dict[str, Row]] = defaultdict(dict)
    for place in places:
        projected = place.get("projected_energy_ha")
        is_ranked = place["origin"] == "ledger" and place["board"] != "unranked"
        if not is_ranked or projected is None or place["excited_state"]:
            continue
        with suppress(LedgerError):  # Withheld integrals cannot be compared.
            digest = problem_of(place["integrals_sha256"])
            if digest not in problems:
                digest = by_file.get(file_of(place["molecule_sha256"]) or "", digest)
            # A circuit may leak into other electron numbers, but its projection cannot.
            energy = max(place["energy_ha"], projected)
            row = {**place, "method": f"vqe {place['ansatz']}", "energy_ha": energy}
            found[digest][place["entry_sha256"]] = row
    return found


def _labels(
    problems: Mapping[str, Mapping[str, Row]],
    circuits: Mapping[str, Mapping[str, Row]],
    vqe_places: Sequence[Row],
) -> dict[str, str]:
    """Name each problem as its VQE entries do. Others that would read alike get their digest.

    An entry's label names a spin. It does not fit the bounds if another spin lies lower.
    """
    labels, own = {}, {}
    for digest, rows in problems.items():
        row = min(rows.values(), key=lambda row: (row["geometry"] is None, row["molecule"]))
        lowest = -math.inf if row["reference_ha"] is None else row["reference_ha"]
        entries = circuits.get(digest, {}).values()
        if fitting := [e["problem"] for e in entries if e["reference_ha"] - lowest < _SAME_HA]:
            labels[digest] = min(fitting)
            continue
        space = f"({row['active_electrons']},{row['active_orbitals']})"
        own[digest] = f"{row['molecule']} {basis_label(row['basis'])} {space} {row['orbitals']}"
    taken = [*own.values(), *{place["problem"] for place in vqe_places}]
    for digest, label in own.items():
        labels[digest] = label if taken.count(label) == 1 else f"{label} {digest[:8]}"
    return labels
