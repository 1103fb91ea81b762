"""The rules of the leaderboards, as pure functions on rows of the table `entries`.

Each problem has its own boards. Equal keys share a rank, and the next rank is skipped: 1, 1, 3.
"""

from bisect import bisect_left
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any

from ledger.api.chemistry.leaderboard.problems import problems
from ledger.results import Row

BOARD_RULES = {
    "accuracy": "Certified entries, by gap.",
    "cost": "Certified entries that beat Hartree–Fock, by two-qubit gates and then depth.",
    "balanced": "The entries of the cost board, by their mean place: 0 is best, 1 is worst.",
    "research": "Entries that are proven but not certified, by gap.",
    "unranked": "Imported entries that failed the audit or could not be checked. Gaps as claimed.",
}
BOARDS = tuple(BOARD_RULES)

_PROVEN = ("verified", "consistent")
_NOT_TIED = ", on a Hamiltonian not tied to the molecule"
_GAP_DECIMALS = 6  # In mHa: the verifier holds an energy to 1e-9 Ha and no closer.


def rank(entries: Iterable[Row], *, every_entry: bool = False) -> list[Row]:
    """Return each place on each board: the entry's row, with board, problem, rank and balance."""
    distinct = {entry["entry_sha256"]: entry for entry in entries}
    places = [
        {"problem": problem + suffix, "balance": None, **place}
        for problem, rivals in problems(distinct.values())
        for suffix, apart in (("", False), (_NOT_TIED, True))
        for place in _boards([each for each in rivals if _is_apart(each) == apart], every_entry)
    ]
    return sorted(places, key=lambda place: BOARDS.index(place["board"]))


def _is_apart(entry: Row) -> bool:
    """Tell whether an imported entry holds only on a Hamiltonian of its own."""
    return entry["verdict"] == "consistent" and not entry["tied_to_molecule"]


def _boards(rivals: Sequence[Row], every_entry: bool) -> Iterator[Row]:
    proven = [entry for entry in rivals if entry["verdict"] in _PROVEN]
    standing = proven if every_entry else _best_of_each_method(proven)
    certified = [entry for entry in standing if entry["tier"] == "certified"]
    # Otherwise the empty circuit would win wherever Hartree–Fock is within the threshold.
    # An excited state has no Hartree–Fock energy of its own to beat.
    priced = [e for e in certified if e["beats_hartree_fock"] or e.get("excited_state")]
    places = zip(priced, _ranks(priced, _gap), _ranks(priced, _cost), strict=True)
    span = 2 * max(len(priced) - 1, 1)
    balanced = [{**entry, "balance": (gap + cost - 2) / span} for entry, gap, cost in places]

    yield from _board("accuracy", certified, _gap)
    yield from _board("cost", priced, _cost)
    yield from _board("balanced", balanced, lambda entry: entry["balance"])
    yield from _board("research", [e for e in standing if e["tier"] != "certified"], _gap)
    for entry in sorted(rivals, key=lambda entry: entry["id"]):
        if entry["verdict"] not in _PROVEN:
            yield {**entry, "board": "unranked", "rank": None, "tier": None}


def _board(name: str, entries: Sequence[Row], key: Callable[[Row], Any]) -> list[Row]:
    places = zip(entries, _ranks(entries, key), strict=True)
    rows: list[Row] = [{**entry, "board": name, "rank": rank} for entry, rank in places]
    return sorted(rows, key=lambda row: (row["rank"], _gap(row), row["id"]))


def _ranks(entries: Sequence[Row], key: Callable[[Row], Any]) -> list[int]:
    ascending = sorted(map(key, entries))
    return [bisect_left(ascending, key(entry)) + 1 for entry in entries]


def _gap(entry: Row) -> float:
    return round(float(entry["gap_mha"]), _GAP_DECIMALS)


def _cost(entry: Row) -> tuple[int, int]:
    return entry["two_qubit_gates"], entry["depth"]


def _best_of_each_method(entries: Sequence[Row]) -> list[Row]:
    """Keep the best entry of each method. Each submitted circuit is a method of its own."""
    best: dict[tuple[str, ...], Row] = {}
    ordered = sorted(entries, key=lambda e: (e["tier"] != "certified", _gap(e), _cost(e), e["id"]))
    for entry in ordered:
        ansatz = entry["entry_sha256"] if entry["ansatz"] == "submitted" else entry["ansatz"]
        best.setdefault((entry["origin"], entry["mapping"], ansatz, entry.get("pool") or ""), entry)
    return list(best.values())
