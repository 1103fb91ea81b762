"""The old place of `ledger.api.chemistry.leaderboard.bounds`."""

from ledger.api.chemistry.leaderboard.bounds import BOUND_RULES, in_brief, rank_bounds

__all__ = ["BOUND_RULES", "in_brief", "rank_bounds"]
