"""The checks of an energy that was estimated from counts.

`checks.py` lists them. `estimates.py` recomputes the estimate, `ideal.py` holds it against the
circuit without noise, and `regularity.py` asks whether the counts scatter as samples do.
"""
