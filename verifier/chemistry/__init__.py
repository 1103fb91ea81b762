"""Checks VQE entries from their documents, by another route than the one that made them.

Read policy.py for the tolerances, tiers.py for what an energy earns, and then problem/checks.py
and circuit/checks.py, which list every check. judge.py shares that work among processes.
audit.py is what `verify` calls. It adds lineage.py, which holds the signed records against the
documents, and on request replay.py and cross_check.py. qencode/ checks QEncode's own files.
Importing this package loads no NumPy.
"""

from verifier.chemistry.judge import Verifier

__all__ = ["Verifier"]
