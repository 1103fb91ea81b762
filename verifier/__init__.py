"""Every rule that can make a check pass or fail. It shares no arithmetic with the producers.

Read it in this order. Only the last step knows any science.

1. `engine/verdict.py` runs a verification from start to end; `engine/paths.py` sorts its input.
2. `integrity/inspection.py` checks the bytes, with `listing.py` (files), `history.py` (the log),
   `snapshot.py` and `archive.py`. `demands.py` and `trust.py` say whose signatures count.
3. `engine/examining.py` adds the level `full`: `judging.py` checks lineage and schemas and asks
   each kind of evidence, and `tabulating.py` and `recomputing.py` derive the tables and numbers.
4. `engine/links.py` turns checks into a standing, `standing.py` carries it along the lineage, and
   `inheriting.py` on to the numbers. `premises.py` finds edited and retracted inputs.
5. `chemistry/`, `programs/` and `command/` each check the results of one kind.

The verifier is handed the installed kinds (see `ledger/kinds.py`) and, for a replay, the producers.
"""
