"""Audits the entry files of the QEncode Benchmark Suite (schemas 3 and 4) from what they hold.

    entry.py      reads a file, and checks its hash, id and signature
    physics.py    checks its energies, with spectrum.py
    audit.py      lists every check, and shares out the work

Importing this package loads no NumPy.
"""
