"""Reads, finds and prices states that are lists of determinants, for up to 64 orbitals."""
