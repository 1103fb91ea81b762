"""Audits the entry files of the QEncode Benchmark Suite (schemas 3 and 4) from what they hold.

Start at `audit.py`, which lists the checks of `entry.py` (hash, id, signature) and `physics.py`.
"""
