"""Ranks for the report. Equal scores share a rank."""

from collections import Counter
from collections.abc import Callable, Sequence
from typing import Any

from ledger.results import Row


def with_ranks(rows: Sequence[Row], score: Callable[[Row], float]) -> list[dict[str, Any]]:
    """Sort models from the highest score down, and say of each its `rank` and if it is `tied`."""
    scores = [round(score(row), 12) for row in rows]
    shared = Counter(scores)
    ranked = [
        {**row, "rank": 1 + sum(other > own for other in scores), "tied": shared[own] > 1}
        for row, own in zip(rows, scores, strict=True)
    ]
    return sorted(ranked, key=lambda row: (row["rank"], row["model"]))
