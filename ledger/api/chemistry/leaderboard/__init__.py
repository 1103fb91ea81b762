"""Ranking the entries of each problem."""
