"""Checks upper bounds: the energy of any state is at least the lowest one of its electron numbers.

checks.py lists every check of a bound. energy.py and densities.py find a state's energy in plain
NumPy and SciPy. audit.py is what `verify` calls; it adds lineage.py and, on request, a replay.
"""
