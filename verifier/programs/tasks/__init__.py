"""Judges the answers to a benchmark that is one file of tasks.

`scoring` says what must run and what follows from it, `rates` defines pass@k, and `kind` checks a
recorded replay.
"""
