"""`leaderboard` ranks the entries of a ledger or a snapshot within each problem."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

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

_COLUMNS = (
    *("board", "problem", "rank", "id", "origin", "verdict", "tier", "molecule", "basis"),
    *("orbitals", "mapping", "ansatz", "tapered", "energy_ha", "reference_ha", "gap_mha"),
    *("chemical_accuracy", "correlation_share", "beats_hartree_fock", "qubits", "two_qubit_gates"),
    *("depth", "t_estimate", "balance", "entry_sha256"),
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
            Section(name.capitalize(), [BOARD_RULES[name]], list(map(_in_brief, rows)))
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

    Only the best entry of each origin, mapping and ansatz competes, unless `every_entry`.
    """
    names = [_one_of("board", name, BOARDS) for name in one_or_many(board) or BOARDS]
    if top is not None and top < 1:
        raise UsageError(f"top must be at least 1, not {top}")
    filters: list[tuple[str, Choice, Callable[[str], str]]] = [
        ("molecule", molecule, lambda name: name.strip().casefold()),
        ("basis", basis, lambda name: basis_label(name.strip().lower())),
        ("orbitals", orbitals, lambda name: _one_of("orbitals", name, ("hf", "casscf", "given"))),
        ("mapping", mapping, lambda name: spelled("mapping", name)),
        ("ansatz", ansatz, _ansatz),
        ("origin", origin, lambda name: _one_of("origin", name, ("ledger", "qencode"))),
    ]
    with open_source(release_dir, ledger) as source:
        entries = source.query("select * from entries")
        release = source.snapshot.release if source.snapshot else None
    for column, choice, plain in filters:
        if wanted := set(map(plain, one_or_many(choice))):
            entries = [row for row in entries if row[column] and plain(row[column]) in wanted]

    boards: dict[str, list[Row]] = {name: [] for name in names}
    for place in rank(entries, every_entry=every_entry):
        if place["board"] in boards and (top is None or (place["rank"] or 0) <= top):
            boards[place["board"]].append({column: place[column] for column in _COLUMNS})
    return Leaderboard(boards, release)


def _one_of(what: str, typed: str, known: Sequence[str]) -> str:
    if typed.strip().lower() not in known:
        raise UsageError(f"unknown {what} {typed!r}; choose from {', '.join(known)}")
    return typed.strip().lower()


def _ansatz(typed: str) -> str:
    return "submitted" if typed.strip().lower() == "submitted" else spelled("ansatz", typed)


def _in_brief(row: Row) -> Row:
    method = f"{MAPPING_CODES[row['mapping']]} {row['ansatz']}"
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
