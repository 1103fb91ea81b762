"""`leaderboard` ranks the entries of a ledger or a snapshot within each problem."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from ledger.api.chemistry.leaderboard import measured
from ledger.api.chemistry.leaderboard.bounds import BOUND_RULES, in_brief, rank_bounds
from ledger.api.chemistry.leaderboard.pools import with_pools
from ledger.api.chemistry.leaderboard.problems import identified, problems
from ledger.api.chemistry.leaderboard.ranks import BOARD_RULES, BOARDS, rank
from ledger.api.chemistry.run.settings import one_or_many, spelled
from ledger.api.sources import open_source
from ledger.errors import UsageError
from ledger.formats.chemistry.ids import MAPPING_CODES, basis_label
from ledger.release.location import PathLike
from ledger.results import Result, Row, Section
from ledger.versions import Versions
from verifier.chemistry import policy

Choice = str | Sequence[str]

_RULES = BOARD_RULES | BOUND_RULES | measured.MEASURED_RULES
_COLUMNS = (
    *("board", "problem", "rank", "id", "origin", "verdict", "tier", "molecule", "basis"),
    *("orbitals", "mapping", "ansatz", "tapered", "energy_ha", "reference_ha", "gap_mha"),
    *("chemical_accuracy", "correlation_share", "beats_hartree_fock", "qubits", "two_qubit_gates"),
    *("depth", "t_estimate", "balance", "entry_sha256", "spin", "excited_state", "ansatz_name"),
    *("conventions", "used_exact_state", "tied_to_molecule", "pool"),
)


@dataclass(frozen=True)
class Leaderboard(Result):
    boards: Mapping[str, Sequence[Row]]
    """Each board's name maps to its places, problem by problem."""
    release: str | None = None

    def data(self) -> dict[str, Any]:
        return {"boards": {name: list(map(dict, rows)) for name, rows in self.boards.items()}}

    def rows(self) -> Sequence[Row]:
        return [row for rows in self.boards.values() for row in rows]

    def versions(self) -> Versions:
        return Versions("vqe", benchmark_release=self.release, evaluator_version=policy.VERSION)

    def sections(self) -> Sequence[Section]:
        filled = [
            Section(name.capitalize(), [_RULES[name], *_remarks(rows)], list(map(_in_brief, rows)))
            for name, rows in self.boards.items()
            if rows
        ]
        return filled or [Section(lines=["No entries."])]


def leaderboard(
    board: Choice = BOARDS,
    *,
    molecule: Choice = (),
    basis: Choice = (),
    orbitals: Choice = (),
    mapping: Choice = (),
    ansatz: Choice = (),
    origin: Choice = (),
    top: int | None = None,
    every_entry: bool = False,
    release_dir: PathLike | None = None,
    ledger: PathLike | None = None,
) -> Leaderboard:
    """Rank the entries that pass the filters. It reads what was recorded, and checks no proof.

    Only the best entry of each origin, mapping, ansatz and pool competes, unless `every_entry`.
    """
    names = [_one_of("board", name, [*_RULES]) for name in one_or_many(board)]
    names = [] if board is BOARDS else names
    if top is not None and top < 1:
        raise UsageError(f"top must be at least 1, not {top}")
    filters: list[tuple[str, Choice, Callable[[str], str]]] = [
        ("basis", basis, lambda name: basis_label(name.strip().lower())),
        ("orbitals", orbitals, lambda name: _one_of("orbitals", name, ("hf", "casscf", "given"))),
        ("mapping", mapping, lambda name: spelled("mapping", name)),
        ("ansatz", ansatz, _ansatz),
        ("origin", origin, lambda name: _one_of("origin", name, ("ledger", "qencode"))),
    ]
    with open_source(release_dir, ledger) as source:
        entries = [identified(row, source.read) for row in source.query("select * from entries")]
        entries = with_pools(entries, source.log.records())
        bounds = source.query("select * from bounds")
        release = source.snapshot.release if source.snapshot else None
        if asked := {name.strip().casefold() for name in one_or_many(molecule)}:
            bounds = [row for row in bounds if row["molecule"].casefold() in asked]
            entries = _on_problems_named(asked, entries)
        for column, choice, plain in filters:
            if wanted := set(map(plain, one_or_many(choice))):
                entries = [row for row in entries if row[column] and plain(row[column]) in wanted]
                stated = ((row, {"origin": "ledger", **row}.get(column)) for row in bounds)
                bounds = [row for row, value in stated if value and plain(value) in wanted]
        circuits = rank(entries, every_entry=True) if bounds else []
        places = rank_bounds(bounds, circuits, source.read, every_entry=every_entry)
        estimates = measured.rank_measured(source.query("select * from measurements"), entries)
    places += estimates
    places += [{c: row[c] for c in _COLUMNS} for row in rank(entries, every_entry=every_entry)]

    # Unless boards are named, those of bounds and of measurements appear only if there are any.
    filled = {*BOARDS, *(place["board"] for place in places)}
    usual = [name for name in _RULES if name in filled]
    boards: dict[str, list[Row]] = {name: [] for name in names or usual}
    for place in places:
        if place["board"] in boards and (top is None or (place["rank"] or 0) <= top):
            boards[place["board"]].append(place)
    return Leaderboard(boards, release)


def _on_problems_named(names: set[str], entries: Sequence[Row]) -> list[Row]:
    """Return every entry on a problem that any of its entries calls by one of these names."""
    return [
        row
        for _, rivals in problems(entries)
        if any((rival["molecule"] or "").casefold() in names for rival in rivals)
        for row in rivals
    ]


def _one_of(what: str, typed: str, known: Sequence[str]) -> str:
    if typed.strip().lower() not in known:
        raise UsageError(f"unknown {what} {typed!r}; choose from {', '.join(known)}")
    return typed.strip().lower()


def _ansatz(typed: str) -> str:
    return "submitted" if typed.strip().lower() == "submitted" else spelled("ansatz", typed)


def _remarks(rows: Sequence[Row]) -> list[str]:
    remarks = {
        "ansatz_name": "A name in quotes is the submitter's word, and was not checked.",
        "used_exact_state": "A search from the exact state could not be run on a quantum computer.",
    }
    return [remark for column, remark in remarks.items() if any(row.get(column) for row in rows)]


def _in_brief(row: Row) -> Row:
    if row["board"] in BOUND_RULES:
        return in_brief(row)
    if row["board"] in measured.MEASURED_RULES:
        return measured.in_brief(row)
    method = f"{MAPPING_CODES[row['mapping']]} {row['ansatz']}"
    if row["pool"]:
        method += f" ({row['pool']} pool)"
    if row["ansatz_name"]:
        method += f' as "{row["ansatz_name"]}"'
    if row["used_exact_state"]:
        method += " (from the exact state)"
    shown = {"method": method, "origin": row["origin"], "gap/mHa": f"{row['gap_mha']:.6f}"}
    digest = {"entry": row["entry_sha256"][:12]}
    if row["rank"] is None:
        return {"problem": row["problem"], **shown, "audit": row["verdict"], **digest}
    beats, share = row["beats_hartree_fock"], row["correlation_share"]
    shown |= {
        "correlation": f"{share:.2%}" if beats and share is not None else "none",
        "two-qubit": row["two_qubit_gates"],
        "depth": row["depth"],
    }
    if row["balance"] is not None:
        shown["balance"] = f"{row['balance']:.3f}"
    return {"problem": row["problem"], "rank": row["rank"], **shown, **digest}
