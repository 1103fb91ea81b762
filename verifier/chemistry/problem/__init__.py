"""Checks a problem: its orbitals, its integrals and its reference energy."""
