"""Reads and writes the files of a benchmark of generated programs. It reaches no verdict."""
